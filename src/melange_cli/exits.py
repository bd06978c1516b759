"""The exit codes, and which error gives which."""

from enum import IntEnum

from melange import ConfigError, InvalidInput, MelangeError, NotSignedIn


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    WAITING_FOR_APPROVAL = 3
    NOT_SIGNED_IN = 4
    TIMED_OUT = 5
    PARTIAL = 6


def exit_for(error: MelangeError) -> Exit:
    if isinstance(error, ConfigError | InvalidInput):
        return Exit.USAGE
    if isinstance(error, NotSignedIn):
        return Exit.NOT_SIGNED_IN
    by_code = {"not_asked": Exit.WAITING_FOR_APPROVAL, "timeout": Exit.TIMED_OUT}
    return by_code.get(error.code, Exit.FAILED)
