-- +goose Up
CREATE TABLE orders (
    id            TEXT PRIMARY KEY, -- in order of time
    booking_id    TEXT NOT NULL,
    item_id       TEXT NOT NULL,
    kind          TEXT NOT NULL,
    amount        TEXT NOT NULL,
    offer_ref     TEXT NOT NULL,
    rises         INTEGER NOT NULL, -- how often a fault had raised the offer's price
    exclusive     TEXT,             -- set by the doors, whose suppliers refuse some repeats
    cancellation  TEXT,             -- JSON
    delay_minutes INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX orders_by_booking ON orders (booking_id);
CREATE UNIQUE INDEX orders_by_exclusive ON orders (exclusive) WHERE exclusive IS NOT NULL;
