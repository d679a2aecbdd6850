-- +goose Up
-- days is 0 when the table states no limit.
CREATE TABLE visas (
    generation  INTEGER NOT NULL,
    passport    TEXT    NOT NULL,
    destination TEXT    NOT NULL,
    requirement TEXT    NOT NULL,
    days        INTEGER NOT NULL,
    PRIMARY KEY (generation, passport, destination)
) WITHOUT ROWID;
