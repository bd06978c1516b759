"""Recording and announcing what people did on the forge itself.

`melange event` reads its event (`triggers`), selects from the thread's history what that calls
for (`responses`), and then writes and announces (`workflow`). `melange reconcile` is `reconcile`.

Both go by pure rules: `fixes` (whether pull requests resolve a thread) and `repairs` (what to
write so that its labels say what happened).
"""
