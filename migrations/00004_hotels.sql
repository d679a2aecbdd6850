-- +goose Up
-- A band is a tenth of a degree of latitude. words is the folded name; spelling is its telling
-- words in order, and mirrored the same backwards. A zero means that the supplier did not say.
CREATE TABLE hotels (
    id         TEXT    PRIMARY KEY,
    name       TEXT    NOT NULL,
    address    TEXT    NOT NULL,
    city       TEXT    NOT NULL,
    country    TEXT    NOT NULL,
    latitude   REAL    NOT NULL,
    longitude  REAL    NOT NULL,
    stars      REAL    NOT NULL,
    rating     REAL    NOT NULL,
    reviews    INTEGER NOT NULL,
    type_id    INTEGER NOT NULL,
    chain_id   INTEGER NOT NULL,
    facilities TEXT    NOT NULL,
    band       INTEGER NOT NULL,
    words      TEXT    NOT NULL,
    spelling   TEXT    NOT NULL,
    mirrored   TEXT    NOT NULL
);
CREATE INDEX hotels_by_place ON hotels (band, longitude, latitude, reviews, words, id);
CREATE INDEX hotels_by_spelling ON hotels (spelling, country);
CREATE INDEX hotels_by_mirrored ON hotels (mirrored, country);

-- How far each area, country or file has been read. fresh_until is 0 while it is unfinished.
CREATE TABLE hotel_listings (
    name        TEXT    PRIMARY KEY,
    progress    INTEGER NOT NULL,
    fresh_until INTEGER NOT NULL
) WITHOUT ROWID;
