"""How an event reaches the notifiers, at most once and if need be later.

`outbox` stores a row for each event and destination, `channels` says what a shared channel is to
hear from this client, and `dispatcher` delivers the rows for writes, watchers and workflows alike.
`prompts` sends what cannot wait: the ping for a pending plan, and reminders.
"""
