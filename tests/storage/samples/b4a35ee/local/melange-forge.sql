BEGIN;
PRAGMA user_version = 1;
CREATE TABLE labels (
        repo TEXT COLLATE NOCASE, name TEXT COLLATE NOCASE, color TEXT, description TEXT,
        PRIMARY KEY (repo, name));
CREATE TABLE issues (
        id INTEGER PRIMARY KEY, repo TEXT COLLATE NOCASE, number INTEGER, title TEXT,
        body TEXT, author TEXT, created_at REAL, updated_at REAL, closed_at REAL,
        state_reason TEXT, UNIQUE (repo, number));
CREATE TABLE labelled (issue INTEGER, name TEXT COLLATE NOCASE, at REAL, UNIQUE (issue, name));
CREATE TABLE comments (
        issue INTEGER, position INTEGER, author TEXT, body TEXT, at REAL,
        PRIMARY KEY (issue, position));
CREATE TABLE unlabelled_v1 (
        issue INTEGER, name TEXT COLLATE NOCASE, added_at REAL, UNIQUE (issue, name));
CREATE TABLE reopened_v1 (issue INTEGER PRIMARY KEY, at REAL);
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (1, 'acme/atlas', 'melange', '7B68EE', 'Feedback between constructs');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (2, 'acme/atlas', 'status:open', '0E8A16', 'Waiting for the receiver to comment /accept, /decline or /resolve');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (3, 'acme/atlas', 'to:beacon', '0052CC', 'The receiving construct');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (4, 'acme/atlas', 'from:atlas', 'C5DEF5', 'The sending construct');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (5, 'acme/atlas', 'impact:important', 'FBCA04', 'Significant friction');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (6, 'acme/atlas', 'intent:request', 'D4C5F9', 'A change');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (7, 'acme/atlas', 'status:blocked', 'FBCA04', 'The sender is waiting');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (8, 'acme/ledger-api', 'melange', '7B68EE', 'Feedback between constructs');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (9, 'acme/ledger-api', 'status:open', '0E8A16', 'Waiting for the receiver to comment /accept, /decline or /resolve');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (10, 'acme/ledger-api', 'to:beacon', '0052CC', 'The receiving construct');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (11, 'acme/ledger-api', 'from:ledger-api', 'C5DEF5', 'The sending construct');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (12, 'acme/ledger-api', 'impact:important', 'FBCA04', 'Significant friction');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (13, 'acme/ledger-api', 'intent:request', 'D4C5F9', 'A change');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (14, 'acme/atlas', 'status:accepted', '0E8A16', 'The receiver will act on it');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (15, 'acme/atlas', 'status:declined', '6A737D', 'The receiver will not act on it');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (16, 'acme/atlas', 'status:resolved', '6A737D', 'Fixed or answered');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (17, 'acme/atlas', 'resolution:PR#7', '6A737D', 'A pull request that resolves it');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (18, 'acme/atlas', 'status:verified', '0E8A16', 'The sender confirmed the fix');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (19, 'acme/ledger-api', 'status:declined', '6A737D', 'The receiver will not act on it');
INSERT INTO labels (rowid, "repo", "name", "color", "description") VALUES (20, 'acme/atlas', 'impact:game-changing', 'B60205', 'Blocks core workflow');
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (1, 'acme/atlas', 1, '[Melange] Request: Export stops early', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Export stops early

### Evidence

Three runs ended early.

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=3a010eff339e_block step=7 by=atlas -->', 'mira', 1772452800.0, 1773303600.0, NULL, NULL);
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (2, 'acme/atlas', 2, '[Melange] Request: Totals drift', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Totals drift

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=e1ef6c63eba2 step=0 by=atlas -->', 'mira', 1772454000.0, 1772472000.0, NULL, 'reopened');
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (3, 'acme/atlas', 3, '[Melange] Request: Slow search', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Slow search

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=aed3c0bf04ff step=0 by=atlas -->', 'mira', 1772455200.0, 1772474400.0, 1772473200.0, 'completed');
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (4, 'acme/atlas', 4, '[Melange] Request: A dark theme', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

A dark theme

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=767d223bb19b step=0 by=atlas -->', 'mira', 1772456400.0, 1772456400.0, NULL, NULL);
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (5, 'acme/atlas', 5, '[Melange] Request: Shorter names', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Shorter names

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=8748f0fc7634 step=0 by=atlas -->', 'mira', 1772457600.0, 1772478000.0, NULL, NULL);
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (6, 'acme/atlas', 6, '[Melange] Request: Wrong currency', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Wrong currency

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=15979a996b94 step=0 by=atlas -->', 'mira', 1772458800.0, 1773315120.0, NULL, NULL);
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (7, 'acme/atlas', 7, '[Melange] Request: Import hangs', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Import hangs

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=37e710be1047 step=0 by=atlas -->', 'mira', 1772460000.0, 1773315180.0, NULL, NULL);
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (8, 'acme/atlas', 8, '[Melange] Request: Café prices are rounded', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Café prices are rounded

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=37747b10ed28 step=0 by=atlas -->', 'mira', 1772461200.0, 1773306000.0, 1773306000.0, 'completed');
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (9, 'acme/atlas', 9, '[Melange] Request: Stale avatars', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

important

### What are you experiencing?

Stale avatars

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=fcc8e013403b step=0 by=atlas -->', 'mira', 1772462400.0, 1772480400.0, 1772480400.0, 'completed');
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (10, 'acme/ledger-api', 1, '[Melange] Request: Exports lack rows', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

yuki@ledger-api

### Intent

request

### Impact

important

### What are you experiencing?

Exports lack rows

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=fd9c1371388b step=6 by=ledger-api -->', 'yuki', 1772463600.0, 1773315240.0, 1772475600.0, 'not_planned');
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (11, 'acme/ledger-api', 2, '[Melange] Request: Webhooks arrive twice', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

yuki@ledger-api

### Intent

request

### Impact

important

### What are you experiencing?

Webhooks arrive twice

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=121c8de095e1 step=0 by=ledger-api -->', 'yuki', 1772464800.0, 1773315240.0, NULL, NULL);
INSERT INTO issues ("id", "repo", "number", "title", "body", "author", "created_at", "updated_at", "closed_at", "state_reason") VALUES (12, 'acme/atlas', 10, '[Melange] Request: Search is down', 'To answer, comment `/accept`, `/decline REASON` or `/resolve`.

### To (Receiving Construct)

beacon

### From (Your Construct + Operator)

mira@atlas

### Intent

request

### Impact

game-changing

### What are you experiencing?

Search is down

### Evidence

_No response_

### What would help?

_No response_

### Why this impact level?

_No response_

<!-- melange:v1 plan=b3c24ec7dc3e step=1 by=atlas -->', 'mira', 1773315300.0, 1773315300.0, NULL, NULL);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (1, 1, 'melange', 1772452800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (3, 1, 'to:beacon', 1772452800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (4, 1, 'from:atlas', 1772452800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (5, 1, 'impact:important', 1772452800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (6, 1, 'intent:request', 1772452800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (8, 2, 'melange', 1772454000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (10, 2, 'to:beacon', 1772454000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (11, 2, 'from:atlas', 1772454000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (12, 2, 'impact:important', 1772454000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (13, 2, 'intent:request', 1772454000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (14, 3, 'melange', 1772455200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (16, 3, 'to:beacon', 1772455200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (17, 3, 'from:atlas', 1772455200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (18, 3, 'impact:important', 1772455200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (19, 3, 'intent:request', 1772455200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (20, 4, 'melange', 1772456400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (21, 4, 'status:open', 1772456400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (22, 4, 'to:beacon', 1772456400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (23, 4, 'from:atlas', 1772456400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (24, 4, 'impact:important', 1772456400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (25, 4, 'intent:request', 1772456400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (26, 5, 'melange', 1772457600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (27, 5, 'status:open', 1772457600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (28, 5, 'to:beacon', 1772457600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (29, 5, 'from:atlas', 1772457600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (30, 5, 'impact:important', 1772457600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (31, 5, 'intent:request', 1772457600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (32, 6, 'melange', 1772458800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (34, 6, 'to:beacon', 1772458800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (35, 6, 'from:atlas', 1772458800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (36, 6, 'impact:important', 1772458800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (37, 6, 'intent:request', 1772458800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (38, 7, 'melange', 1772460000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (40, 7, 'to:beacon', 1772460000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (41, 7, 'from:atlas', 1772460000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (42, 7, 'impact:important', 1772460000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (43, 7, 'intent:request', 1772460000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (44, 8, 'melange', 1772461200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (46, 8, 'to:beacon', 1772461200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (47, 8, 'from:atlas', 1772461200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (48, 8, 'impact:important', 1772461200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (49, 8, 'intent:request', 1772461200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (50, 9, 'melange', 1772462400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (51, 9, 'status:open', 1772462400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (52, 9, 'to:beacon', 1772462400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (53, 9, 'from:atlas', 1772462400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (54, 9, 'impact:important', 1772462400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (55, 9, 'intent:request', 1772462400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (56, 10, 'melange', 1772463600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (58, 10, 'to:beacon', 1772463600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (59, 10, 'from:ledger-api', 1772463600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (60, 10, 'impact:important', 1772463600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (61, 10, 'intent:request', 1772463600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (62, 11, 'melange', 1772464800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (63, 11, 'status:open', 1772464800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (64, 11, 'to:beacon', 1772464800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (65, 11, 'from:ledger-api', 1772464800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (66, 11, 'impact:important', 1772464800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (67, 11, 'intent:request', 1772464800.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (68, 1, 'status:accepted', 1772468400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (70, 2, 'status:open', 1772472000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (72, 3, 'resolution:PR#7', 1772473200.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (73, 3, 'status:verified', 1772474400.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (74, 10, 'status:declined', 1772475600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (76, 1, 'status:blocked', 1773303600.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (77, 8, 'status:resolved', 1773306000.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (78, 6, 'status:accepted', 1773315120.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (79, 7, 'status:accepted', 1773315180.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (80, 12, 'melange', 1773315300.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (81, 12, 'status:open', 1773315300.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (82, 12, 'to:beacon', 1773315300.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (83, 12, 'from:atlas', 1773315300.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (84, 12, 'impact:game-changing', 1773315300.0);
INSERT INTO labelled (rowid, "issue", "name", "at") VALUES (85, 12, 'intent:request', 1773315300.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (1, 1, 0, 'tomas', 'Which table?

<!-- melange:v1 plan=bbc2facb80be_comment step=0 by=beacon -->', 1772466000.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (2, 1, 1, 'mira', 'Orders.

<!-- melange:v1 plan=52324803e08e_comment step=0 by=atlas -->', 1772467200.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (3, 1, 2, 'tomas', '**Accepted.** On it.

<!-- melange:v1 plan=d5a72bc2d7da_accept step=3 by=beacon -->', 1772468400.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (4, 1, 3, 'mira', '**Unblocked.**

<!-- melange:v1 plan=ef857ff92879_unblock step=1 by=atlas -->', 1772469600.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (5, 2, 0, 'tomas', '**Declined.** As intended.

<!-- melange:v1 plan=d71356e2c8dc_decline step=3 by=beacon -->', 1772470800.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (6, 2, 1, 'mira', '**Reopened.** By a whole euro.

<!-- melange:v1 plan=eac3e110fe73_reopen step=2 by=atlas -->', 1772472000.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (7, 3, 0, 'tomas', 'Resolved via acme/beacon#7

Indexed.

<!-- melange:v1 plan=99ccf0e24017_resolve step=4 by=beacon -->', 1772473200.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (8, 3, 1, 'mira', '**Verified.**

<!-- melange:v1 plan=bf3f8124049f_verify step=3 by=atlas -->', 1772474400.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (9, 10, 0, 'tomas', '**Declined.** Duplicate of acme/atlas#1

<!-- melange:v1 plan=06783eed0611_duplicate step=3 by=beacon -->', 1772475600.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (10, 1, 4, 'tomas', 'Found it.

<!-- melange:v1 plan=fe96fbd6a2be_comment step=0 by=beacon -->', 1773302400.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (11, 1, 5, 'mira', '**Blocked.** We cannot ship.

<!-- melange:v1 plan=684830a05b29_block step=1 by=atlas -->', 1773303600.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (12, 8, 0, 'tomas', 'Which café?

<!-- melange:v1 plan=ed45f3a9f067_comment step=0 by=beacon -->', 1773304800.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (13, 8, 1, 'tomas', '**Resolved.** Fixed.

<!-- melange:v1 plan=66fce65620b9_resolve step=2 by=beacon -->', 1773306000.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (14, 6, 0, 'tomas', '**Accepted.** On it.

<!-- melange:v1 plan=2454fa72ad92_accept step=2 by=beacon -->', 1773315120.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (15, 10, 1, 'yuki', 'Any news?

<!-- melange:v1 plan=409eeb25aac2_comment step=0 by=ledger-api -->', 1773315240.0);
INSERT INTO comments (rowid, "issue", "position", "author", "body", "at") VALUES (16, 11, 0, 'yuki', 'Any news?

<!-- melange:v1 plan=409eeb25aac2_comment step=1 by=ledger-api -->', 1773315240.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (1, 1, 'status:open', 1772452800.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (2, 1, 'status:blocked', 1772452800.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (3, 2, 'status:open', 1772454000.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (4, 2, 'status:declined', 1772470800.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (5, 3, 'status:open', 1772455200.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (6, 3, 'status:resolved', 1772473200.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (7, 10, 'status:open', 1772463600.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (8, 5, 'status:blocked', 1772476800.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (9, 8, 'status:open', 1772461200.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (10, 8, 'status:accepted', 1772479200.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (11, 6, 'status:open', 1772458800.0);
INSERT INTO unlabelled_v1 (rowid, "issue", "name", "added_at") VALUES (12, 7, 'status:open', 1772460000.0);
INSERT INTO reopened_v1 ("issue", "at") VALUES (2, 1772472000.0);
CREATE TRIGGER label_removed AFTER DELETE ON labelled BEGIN
        INSERT OR REPLACE INTO unlabelled_v1 VALUES (old.issue, old.name, old.at);
    END;
COMMIT;
