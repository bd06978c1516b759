BEGIN;
PRAGMA user_version = 1;
CREATE TABLE plans (
    id TEXT PRIMARY KEY, owner TEXT, request TEXT, state TEXT, plan TEXT,
    proposed_by TEXT, proposed_at TEXT,
    approved_digest TEXT, approved_how TEXT, approved_by TEXT, approved_at TEXT);
CREATE TABLE steps (
    plan TEXT, step INTEGER, state TEXT, sent_at TEXT, forge_time TEXT, created TEXT,
    PRIMARY KEY (plan, step));
CREATE TABLE verdicts (
    plan TEXT, change INTEGER, outcome TEXT, reason TEXT, PRIMARY KEY (plan, change));
CREATE TABLE repeats (plan TEXT, change INTEGER, earlier TEXT, earlier_change INTEGER);
CREATE TABLE writes (account TEXT, at REAL, creations INTEGER);
CREATE TABLE rejections_v1 (plan TEXT PRIMARY KEY, reason TEXT, at TEXT);
CREATE TABLE outbox_v1 (
    id INTEGER PRIMARY KEY, owner TEXT, forge TEXT, holder TEXT, plan TEXT, seen_as TEXT,
    plugin TEXT, channel TEXT, thread TEXT, event TEXT, queued_at REAL,
    state TEXT DEFAULT 'waiting', due_at REAL DEFAULT 0, reason TEXT DEFAULT '',
    UNIQUE (seen_as, owner, plugin, channel));
INSERT INTO plans (rowid, "id", "owner", "request", "state", "plan", "proposed_by", "proposed_at", "approved_digest", "approved_how", "approved_by", "approved_at") VALUES (1, '44f57e8d5589', 'acme/beacon', 'cfe0d2786357d5a561a7d699ddbb8221f8dbdd5183d297743c1d7caa70df8ba0', 'pending', '{"changes":[{"assumes":{"status":"open","text_hash":"f3717416d7227108","to":"beacon"},"leaves":{"status":"declined","text_hash":"f3717416d7227108","to":"beacon"},"move":{"action":"decline","text":"As designed."},"ref":"acme/atlas#3","steps":[{"color":"6A737D","description":"The receiver will not act on it","kind":"create_label","name":"status:declined","repo":"acme/atlas"},{"issue":"acme/atlas#3","kind":"add_labels","labels":["status:declined"]},{"issue":"acme/atlas#3","kind":"remove_labels","labels":["status:open","status:blocked"]},{"body":"**Declined.** As designed.","issue":"acme/atlas#3","kind":"comment"},{"issue":"acme/atlas#3","kind":"close","reason":"not_planned"}],"title":"Slow search"}],"construct":"beacon","forge":"github.com","id":"44f57e8d5589","login":"tomas"}', 'an agent', '2026-03-12T07:20:00Z', NULL, NULL, NULL, NULL);
CREATE INDEX plans_by_state ON plans (owner, state);
CREATE INDEX outbox_v1_by_state ON outbox_v1 (state, queued_at)
;
COMMIT;
