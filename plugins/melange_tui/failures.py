"""Keeps a bug from ending the view."""

from collections.abc import Iterator
from contextlib import contextmanager

from melange import MelangeError


@contextmanager
def told_plainly() -> Iterator[None]:
    """Textual would end with every frame's variables on the screen, a token among them."""
    try:
        yield
    except MelangeError:
        raise
    except Exception as error:  # noqa: BLE001
        hint = "The same action on the command line shows where."
        raise MelangeError(f"Unexpected {type(error).__name__}.", hint) from None
