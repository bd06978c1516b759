BEGIN;
PRAGMA user_version = 1;
CREATE TABLE failures (drafter TEXT NOT NULL, at REAL NOT NULL);
INSERT INTO failures (rowid, "drafter", "at") VALUES (1, 'small', 1773315360.0);
COMMIT;
