-- +goose Up
CREATE TABLE saved_cards (
    customer TEXT NOT NULL,
    id       TEXT NOT NULL,
    number   TEXT NOT NULL, -- one of the test cards
    PRIMARY KEY (customer, id)
) WITHOUT ROWID;
