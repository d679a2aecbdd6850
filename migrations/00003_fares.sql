-- +goose Up
-- An imported table is read at one generation while the next is being loaded.
CREATE TABLE datasets (
    name       TEXT    PRIMARY KEY,
    generation INTEGER NOT NULL DEFAULT 0,
    loading    INTEGER NOT NULL DEFAULT 0,
    as_of      TEXT    NOT NULL DEFAULT ''
) WITHOUT ROWID;

-- Generation 0 comes from live searches. A market is currency, cabin and trip type. Dates are
-- days since 1970, and returns is 0 one way. Times are seconds since 1970. cost and stops are
-- those of the cheapest of the options.
CREATE TABLE fares (
    generation  INTEGER NOT NULL,
    origin      TEXT    NOT NULL,
    market      TEXT    NOT NULL,
    destination TEXT    NOT NULL,
    departs     INTEGER NOT NULL,
    returns     INTEGER NOT NULL,
    line        INTEGER NOT NULL,
    cost        INTEGER NOT NULL,
    stops       INTEGER NOT NULL,
    priced_at   INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    options     TEXT    NOT NULL,
    PRIMARY KEY (generation, origin, market, destination, departs, returns, line)
) WITHOUT ROWID;
CREATE INDEX fares_by_cost ON fares (generation, origin, market, destination, cost, departs, returns, stops, expires_at);
CREATE INDEX live_fares_by_age ON fares (expires_at) WHERE generation = 0;

-- The live searches behind the fares, those that found nothing too. A place is its airports' codes.
CREATE TABLE fare_searches (
    origin      TEXT    NOT NULL,
    market      TEXT    NOT NULL,
    destination TEXT    NOT NULL,
    departs     INTEGER NOT NULL,
    returns     INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    PRIMARY KEY (origin, market, destination, departs, returns)
) WITHOUT ROWID;
CREATE INDEX fare_searches_by_age ON fare_searches (expires_at);
