-- Times are microseconds since 1970.

-- +goose Up
CREATE TABLE events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    stream   TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    type     TEXT    NOT NULL,
    version  INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    meta     TEXT    NOT NULL,
    data     TEXT    NOT NULL,
    sealed   BLOB,
    UNIQUE (stream, revision)
);

CREATE TABLE user_keys (
    user_id TEXT PRIMARY KEY,
    wrapped BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE call_streams (
    stream TEXT PRIMARY KEY,
    day    TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE offers (
    id         TEXT    PRIMARY KEY,
    user_id    TEXT    NOT NULL,
    keep_until INTEGER NOT NULL,
    data       TEXT    NOT NULL
);
CREATE INDEX offers_by_age ON offers (keep_until);

CREATE TABLE checkpoints (
    name       TEXT    PRIMARY KEY,
    position   TEXT    NOT NULL,
    holder     TEXT    NOT NULL DEFAULT '',
    held_until INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE trips (
    user_id    TEXT    NOT NULL,
    started_at INTEGER NOT NULL,
    id         TEXT    NOT NULL,
    summary    TEXT    NOT NULL,
    words      TEXT    NOT NULL,
    first_day  TEXT    NOT NULL,
    last_day   TEXT    NOT NULL,
    booking_id TEXT    NOT NULL,
    PRIMARY KEY (user_id, started_at, id)
) WITHOUT ROWID;

CREATE TABLE bookings (
    id         TEXT PRIMARY KEY,
    trip_id    TEXT    NOT NULL,
    user_id    TEXT    NOT NULL,
    revision   INTEGER NOT NULL,
    status     TEXT    NOT NULL,
    reference  TEXT    NOT NULL,
    due_at     INTEGER,
    poll_at    INTEGER,
    attention  TEXT,
    flagged_at INTEGER
) WITHOUT ROWID;
CREATE INDEX bookings_due ON bookings (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX bookings_to_poll ON bookings (poll_at) WHERE poll_at IS NOT NULL;
CREATE INDEX bookings_flagged ON bookings (flagged_at, id) WHERE flagged_at IS NOT NULL;

-- The data folder that `waybill migrate` copied, or is copying, into this database.
CREATE TABLE copies (
    fingerprint TEXT    PRIMARY KEY,
    verified    INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
