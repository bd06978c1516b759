BEGIN;
PRAGMA user_version = 1;
CREATE TABLE reminded (
    scope TEXT, construct TEXT, plugin TEXT, channel TEXT, at REAL,
    PRIMARY KEY (scope, construct, plugin, channel));
INSERT INTO reminded (rowid, "scope", "construct", "plugin", "channel", "at") VALUES (1, 'local:sample acme', 'beacon', 'nagger', '', 1773315000.0);
COMMIT;
