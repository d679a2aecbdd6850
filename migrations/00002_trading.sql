-- +goose Up
CREATE TABLE installation (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- Searches of which a supplier books only one offer, and has.
CREATE TABLE spent_searches (
    search TEXT PRIMARY KEY
) WITHOUT ROWID;
