"""The format of `state.sqlite3`. Add to the end, and never change a released migration."""

MIGRATIONS = [
    """
    CREATE TABLE owners (id TEXT PRIMARY KEY, org TEXT, construct TEXT, UNIQUE (org, construct));
    CREATE TABLE projects (
        folder BLOB, construct TEXT, forge TEXT, org TEXT, owner TEXT,
        PRIMARY KEY (folder, construct, forge));
    CREATE TABLE renames (forge TEXT, old TEXT, name TEXT, PRIMARY KEY (forge, old));
    CREATE TABLE plans (
        id TEXT PRIMARY KEY, owner TEXT, request TEXT, state TEXT, plan TEXT,
        proposed_by TEXT, proposed_at TEXT,
        approved_digest TEXT, approved_how TEXT, approved_by TEXT, approved_at TEXT,
        rejected_at TEXT, reason TEXT DEFAULT '');
    CREATE INDEX plans_by_state ON plans (owner, state);
    CREATE TABLE steps (
        plan TEXT, step INTEGER, state TEXT, sent_at TEXT, forge_time TEXT, created TEXT,
        PRIMARY KEY (plan, step));
    CREATE TABLE verdicts (
        plan TEXT, change INTEGER, outcome TEXT, reason TEXT, PRIMARY KEY (plan, change));
    CREATE TABLE repeats (plan TEXT, change INTEGER, earlier TEXT, earlier_change INTEGER);
    CREATE TABLE writes (account TEXT, at REAL, creations INTEGER);
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY, owner TEXT, forge TEXT, holder TEXT, plan TEXT, seen_as TEXT,
        plugin TEXT, channel TEXT, digest TEXT DEFAULT '', thread TEXT, event TEXT, queued_at REAL,
        state TEXT DEFAULT 'waiting', due_at REAL DEFAULT 0, reason TEXT DEFAULT '',
        UNIQUE (seen_as, owner, plugin, digest));
    CREATE INDEX outbox_by_state ON outbox (state, queued_at);
    CREATE TABLE reminded (
        forge TEXT, org TEXT, construct TEXT, plugin TEXT, channel TEXT, at REAL,
        PRIMARY KEY (forge, org, construct, plugin, channel));
    CREATE TABLE snoozes (
        owner TEXT, forge TEXT, thread TEXT COLLATE NOCASE,
        until TEXT, state TEXT, heard_at TEXT, heard INTEGER, PRIMARY KEY (owner, forge, thread));
    CREATE TABLE focus (
        owner TEXT, forge TEXT, thread TEXT, used_at REAL, PRIMARY KEY (owner, forge));
    CREATE TABLE watchers (
        owner TEXT, forge TEXT, watcher TEXT, feed TEXT, PRIMARY KEY (owner, forge, watcher));
    CREATE TABLE marks (
        owner TEXT, forge TEXT, watcher TEXT, thread TEXT COLLATE NOCASE,
        mark TEXT, first_seen TEXT, PRIMARY KEY (owner, forge, watcher, thread));
    CREATE TABLE failures (drafter TEXT, at REAL);
    CREATE TABLE imported (digest TEXT PRIMARY KEY)
    """
]
#: The tables whose rows name a thread. Each has an `owner` and a `forge` too.
ABOUT_THREADS = ("outbox", "snoozes", "focus", "marks")
OWNED = (*ABOUT_THREADS, "projects", "plans", "watchers")
