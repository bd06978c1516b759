CREATE TABLE snoozes (
        owner TEXT, repo TEXT COLLATE NOCASE, number INTEGER,
        until TEXT, state TEXT, heard_at TEXT, heard TEXT,
        PRIMARY KEY (owner, repo, number));
INSERT INTO "snoozes" VALUES('local:sample acme/beacon','acme/atlas',2,NULL,'open a75b4d4980fe1428','2026-12-25T14:28:28+00:00','0c2ccf5032bd7678');
PRAGMA user_version = 1;
