BEGIN;
PRAGMA user_version = 1;
CREATE TABLE snoozes (
        owner TEXT, repo TEXT COLLATE NOCASE, number INTEGER,
        until TEXT, state TEXT, heard_at TEXT, heard TEXT,
        PRIMARY KEY (owner, repo, number));
INSERT INTO snoozes (rowid, "owner", "repo", "number", "until", "state", "heard_at", "heard") VALUES (1, 'github.com acme/beacon', 'acme/atlas', 4, NULL, 'open 937294ba3ea18976', '2026-03-12T07:00:00+00:00', '867d717f52a56899');
COMMIT;
