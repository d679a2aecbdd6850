-- +goose Up
CREATE TABLE approvals (
    id           TEXT PRIMARY KEY,
    user_id      TEXT    NOT NULL,
    requested_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX approvals_by_user ON approvals (user_id, requested_at);
CREATE INDEX approvals_by_time ON approvals (requested_at);
