"""Windows neither replaces nor removes a file that is open, as others let one do."""

import sys
import time
from collections.abc import Callable

IS_WINDOWS = sys.platform == "win32"
PATIENCE_SECONDS, PAUSE_SECONDS = 2.0, 0.02


def once_closed(action: Callable[[], object]) -> None:
    """Waits for a reader that has the file only for a moment, such as a virus scanner."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            action()
            return
        except PermissionError as error:
            if not IS_WINDOWS:
                raise
            if time.monotonic() > deadline:
                cause = "it is open in another program, or is read-only"
                raise PermissionError(error.errno, cause) from None
        time.sleep(PAUSE_SECONDS)
