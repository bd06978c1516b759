BEGIN;
PRAGMA user_version = 1;
CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL,
        url TEXT UNIQUE, thread TEXT, title TEXT, outcome TEXT, pinned INTEGER NOT NULL DEFAULT 0,
        weight REAL NOT NULL DEFAULT 1, created_at REAL NOT NULL, used_at REAL NOT NULL);
CREATE VIRTUAL TABLE search USING fts5(subject, rest, tokenize = 'porter unicode61');
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (1, '', 'local://forge/acme/ledger-api/issues/1', 'ledger-api#1', 'Exports lack rows', 'open', 0, 1.0, 1772463600.0, 1772463600.0);
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (2, '', 'local://forge/acme/ledger-api/issues/2', 'ledger-api#2', 'Webhooks arrive twice', 'open', 0, 1.0, 1772464800.0, 1772464800.0);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence (rowid, "name", "seq") VALUES (1, 'entries', 2);
DELETE FROM search_data;
INSERT INTO search_data ("id", "block") VALUES (1, X'020608');
INSERT INTO search_data ("id", "block") VALUES (10, X'000000000102020002010101020101');
INSERT INTO search_data ("id", "block") VALUES (137438953473, X'0000004902303101060101040103617069010601010301066578706F727401020201046C61636B01020302056564676572010601010201046F70656E01060101050103726F7701020404080A0B090C0B');
INSERT INTO search_data ("id", "block") VALUES (274877906945, X'0000004D02303202060101040103617069020601010302047272697602020301066C6564676572020601010201046F70656E0206010105010574776963650202040107776562686F6F6B02020204080A090D0B0A');
DELETE FROM search_idx;
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (1, X'', 2);
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (2, X'', 2);
DELETE FROM search_content;
INSERT INTO search_content ("id", "c0", "c1") VALUES (1, 'exports lack rows', 'ledger api 1 open');
INSERT INTO search_content ("id", "c0", "c1") VALUES (2, 'webhooks arrive twice', 'ledger api 2 open');
DELETE FROM search_docsize;
INSERT INTO search_docsize ("id", "sz") VALUES (1, X'0304');
INSERT INTO search_docsize ("id", "sz") VALUES (2, X'0304');
DELETE FROM search_config;
INSERT INTO search_config ("k", "v") VALUES ('version', 4);
COMMIT;
