BEGIN;
PRAGMA user_version = 1;
CREATE TABLE snoozes (
        owner TEXT, repo TEXT COLLATE NOCASE, number INTEGER,
        until TEXT, state TEXT, heard_at TEXT, heard TEXT,
        PRIMARY KEY (owner, repo, number));
INSERT INTO snoozes (rowid, "owner", "repo", "number", "until", "state", "heard_at", "heard") VALUES (1, 'local:sample acme/beacon', 'acme/atlas', 5, '2026-03-15T11:36:00+00:00', 'open c10f46545aae8ff8', '2026-03-02T19:00:00+00:00', 'ba62f18e1dd60af6');
INSERT INTO snoozes (rowid, "owner", "repo", "number", "until", "state", "heard_at", "heard") VALUES (2, 'local:sample acme/beacon', 'acme/ledger-api', 2, NULL, 'open 5335033172ef198b', '2026-03-12T11:34:00+00:00', '96c6738f7e96ade9');
COMMIT;
