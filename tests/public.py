"""The modules whose `__all__` is public. The reference has a page for each."""

MODULES = [
    "melange",
    "melange.aio",
    "melange.clock",
    "melange.drafting",
    "melange.http",
    "melange.insight",
    "melange.protocol",
    "melange.setup",
    "melange.steps",
    "melange.testing",
    "melange.transport",
    "melange.words",
    "melange_champion",
    "melange_cli.api",
    "melange_drafters.memory",
]
