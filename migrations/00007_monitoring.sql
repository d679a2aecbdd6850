-- A rebuild gives the indexes of these tables new names, so no later migration may name one.

-- +goose Up
ALTER TABLE bookings ADD COLUMN opened_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bookings ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE bookings ADD COLUMN reached INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bookings ADD COLUMN currency TEXT NOT NULL DEFAULT '';
ALTER TABLE bookings ADD COLUMN revenue INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bookings ADD COLUMN margin INTEGER NOT NULL DEFAULT 0;

-- Where each call record is in the log. outcome is an error's code, EMPTY, or NULL for the rest.
CREATE TABLE calls (
    at           INTEGER NOT NULL,
    revision     INTEGER NOT NULL,
    stream       TEXT    NOT NULL,
    call_id      TEXT    NOT NULL,
    tool         TEXT    NOT NULL,
    user_id      TEXT    NOT NULL,
    conversation TEXT,
    outcome      TEXT,
    duration     INTEGER NOT NULL,
    supplier     INTEGER NOT NULL,
    PRIMARY KEY (at, revision, call_id)
) WITHOUT ROWID;
CREATE INDEX calls_by_id ON calls (call_id);
CREATE INDEX calls_by_tool ON calls (tool, at);
CREATE INDEX calls_by_user ON calls (user_id, at);
CREATE INDEX calls_by_conversation ON calls (conversation, at) WHERE conversation IS NOT NULL;
CREATE INDEX calls_by_outcome ON calls (outcome, at) WHERE outcome IS NOT NULL;
CREATE INDEX calls_gone_wrong ON calls (tool, at, outcome) WHERE outcome IS NOT NULL;

CREATE TABLE call_hours (
    at    INTEGER NOT NULL,
    tool  TEXT    NOT NULL,
    stats BLOB    NOT NULL,
    PRIMARY KEY (at, tool)
);

-- Calls a day by one argument's value, by two, and with no value all of the tool's.
CREATE TABLE call_values (
    tool    TEXT    NOT NULL,
    value   TEXT    NOT NULL,
    at      INTEGER NOT NULL,
    calls   INTEGER NOT NULL,
    bad     INTEGER NOT NULL,
    example TEXT    NOT NULL,
    PRIMARY KEY (tool, value, at)
) WITHOUT ROWID;
CREATE INDEX call_values_gone_wrong ON call_values (at, bad) WHERE bad > 0;

-- How often a conversation made one search, or one failing call, in a day.
CREATE TABLE call_repeats (
    at           INTEGER NOT NULL,
    conversation TEXT    NOT NULL,
    fingerprint  TEXT    NOT NULL,
    tool         TEXT    NOT NULL,
    outcome      TEXT    NOT NULL,
    calls        INTEGER NOT NULL,
    example      TEXT    NOT NULL,
    PRIMARY KEY (at, conversation, fingerprint, tool, outcome)
) WITHOUT ROWID;
CREATE INDEX call_loops ON call_repeats (at, calls) WHERE calls >= 4;
