"""The `template`, `local` and `claude` drafters, and memory.

Every plugin is imported on every write, so these reach `melange.drafting` only when they run.
"""
