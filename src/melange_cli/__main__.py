"""The `melange` process: its start and its end."""

import atexit
import gc
import sys
from typing import NoReturn


def main() -> NoReturn:
    # A command leaves few cycles, and looking for them, at exit above all, is a tenth of its time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A thread that talks to the forge would wait 5 ms at each step for one that loads or stores.
    sys.setswitchinterval(0.001)
    try:
        # Imported here, so that an early Ctrl-C gives no traceback either.
        from .main import run
        from .terminal import prepare_streams

        prepare_streams()
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Cancelled.")


if __name__ == "__main__":
    main()
