-- +goose Up
CREATE TABLE payment_sessions (
    id          TEXT NOT NULL UNIQUE, -- sorts by time of creation
    booking_id  TEXT NOT NULL,
    request_key TEXT,                 -- NULL from the Stripe door, which has payment_replies
    version     INTEGER NOT NULL,
    session     BLOB NOT NULL,        -- JSON
    UNIQUE (booking_id, request_key)
);

-- What the Stripe door answered to each idempotency key.
CREATE TABLE payment_replies (
    idempotency_key TEXT PRIMARY KEY,
    request_hash    BLOB NOT NULL,
    created_at      INTEGER NOT NULL, -- Unix seconds
    status          INTEGER NOT NULL,
    body            BLOB NOT NULL
);
CREATE INDEX payment_replies_by_age ON payment_replies (created_at);
