-- +goose Up
-- The keys that were destroyed on purpose, which tells an erasure from a lost key.
CREATE TABLE erasures (
    user_id TEXT NOT NULL,
    key_id  TEXT NOT NULL,
    PRIMARY KEY (user_id, key_id)
) WITHOUT ROWID;

-- Checkouts that the processor had after a restore and the log did not.
CREATE TABLE unknown_payments (
    checkout_id TEXT PRIMARY KEY,
    booking_id  TEXT NOT NULL,
    state       TEXT NOT NULL,
    amount      TEXT NOT NULL
) WITHOUT ROWID;

-- The planner's statistics are samples of the values, and would outlive an erased key.
-- Only PostgreSQL: ALTER TABLE user_keys ALTER wrapped SET STATISTICS 0;
