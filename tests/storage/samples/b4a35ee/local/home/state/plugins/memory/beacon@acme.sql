BEGIN;
PRAGMA user_version = 1;
CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL,
        url TEXT UNIQUE, thread TEXT, title TEXT, outcome TEXT, pinned INTEGER NOT NULL DEFAULT 0,
        weight REAL NOT NULL DEFAULT 1, created_at REAL NOT NULL, used_at REAL NOT NULL);
CREATE VIRTUAL TABLE search USING fts5(subject, rest, tokenize = 'porter unicode61');
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (1, 'On it.', 'local://forge/acme/atlas/issues/1', 'atlas#1', 'Export stops early', 'accepted', 0, 1.0, 1772468400.0, 1772468400.0);
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (2, 'As intended.', 'local://forge/acme/atlas/issues/2', 'atlas#2', 'Totals drift', 'declined', 0, 1.0, 1772470800.0, 1772470800.0);
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (3, 'Resolved via acme/beacon#7

Indexed.', 'local://forge/acme/atlas/issues/3', 'atlas#3', 'Slow search', 'resolved', 0, 1.0, 1772473200.0, 1772473200.0);
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (4, 'Duplicate of acme/atlas#1', 'local://forge/acme/ledger-api/issues/1', 'ledger-api#1', 'Exports lack rows', 'declined', 0, 1.0, 1772475600.0, 1772475600.0);
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (5, 'Fixed.', 'local://forge/acme/atlas/issues/8', 'atlas#8', 'Café prices are rounded', 'resolved', 0, 1.0, 1773306000.0, 1773306000.0);
INSERT INTO entries ("id", "text", "url", "thread", "title", "outcome", "pinned", "weight", "created_at", "used_at") VALUES (6, 'We never ship CSV.', NULL, NULL, NULL, NULL, 0, 1.0, 1773315360.0, 1773315360.0);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence (rowid, "name", "seq") VALUES (1, 'entries', 6);
DELETE FROM search_data;
INSERT INTO search_data ("id", "block") VALUES (1, X'06101A');
INSERT INTO search_data ("id", "block") VALUES (10, X'000000000106060006010101020101030101040101050101060101');
INSERT INTO search_data ("id", "block") VALUES (137438953473, X'000000400230310106010103010661636365707401060101040203746C61010601010201056561726C69010204020578706F7274010202010473746F7001020304080D0A0A0A');
INSERT INTO search_data ("id", "block") VALUES (274877906945, X'000000440230320206010103010461746C61020601010201066465636C696E02060101040204726966740202030106696E74656E6402060101050105746F74616C02020204080B0D090D');
INSERT INTO search_data ("id", "block") VALUES (412316860417, X'0000006B02303303060101030101370306010108010361636D03060101060203746C6103060101020106626561636F6E03060101070105696E646578030601010901067265736F6C760306010104010673656172636803020302036C6F77030202010376696103060101050408080A0A0D0C0D0B08');
INSERT INTO search_data ("id", "block") VALUES (549755813889, X'0000006A0230310406010104010361636D04060101070202706904060101030203746C61040601010801066465636C696E0406010105020575706C6963040601010601066578706F727404020201046C61636B0402030205656467657204060101020103726F7704020404080A090A0D0C0B090C');
INSERT INTO search_data ("id", "block") VALUES (687194767361, X'0000004A0230380506010103010461746C610506010102010463616665050202010366697805060101050105707269636505020301067265736F6C76050601010402046F756E6405020404080B090A0A0D');
INSERT INTO search_data ("id", "block") VALUES (824633720833, X'0000001F043063737606020401056E6576657206020201047368697006020304080A');
DELETE FROM search_idx;
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (1, X'', 2);
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (2, X'', 2);
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (3, X'', 2);
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (4, X'', 2);
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (5, X'', 2);
INSERT INTO search_idx ("segid", "term", "pgno") VALUES (6, X'', 2);
DELETE FROM search_content;
INSERT INTO search_content ("id", "c0", "c1") VALUES (1, 'export stops early', 'atlas 1 accepted');
INSERT INTO search_content ("id", "c0", "c1") VALUES (2, 'totals drift', 'atlas 2 declined intended');
INSERT INTO search_content ("id", "c0", "c1") VALUES (3, 'slow search', 'atlas 3 resolved via acme beacon 7 indexed');
INSERT INTO search_content ("id", "c0", "c1") VALUES (4, 'exports lack rows', 'ledger api 1 declined duplicate acme atlas');
INSERT INTO search_content ("id", "c0", "c1") VALUES (5, 'café prices rounded', 'atlas 8 resolved fixed');
INSERT INTO search_content ("id", "c0", "c1") VALUES (6, 'never ship csv', '');
DELETE FROM search_docsize;
INSERT INTO search_docsize ("id", "sz") VALUES (1, X'0303');
INSERT INTO search_docsize ("id", "sz") VALUES (2, X'0204');
INSERT INTO search_docsize ("id", "sz") VALUES (3, X'0208');
INSERT INTO search_docsize ("id", "sz") VALUES (4, X'0307');
INSERT INTO search_docsize ("id", "sz") VALUES (5, X'0304');
INSERT INTO search_docsize ("id", "sz") VALUES (6, X'0300');
DELETE FROM search_config;
INSERT INTO search_config ("k", "v") VALUES ('version', 4);
COMMIT;
