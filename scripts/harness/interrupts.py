"""Ending a program that holds servers and processes in `with` blocks."""

import signal
import sys

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def exit_cleanly_on_signals() -> None:
    """The first signal unwinds the stack. Later ones are ignored, so that they cannot cut the clean-up short."""

    def unwind(number: int, _frame: object) -> None:
        for other in _SIGNALS:
            signal.signal(other, signal.SIG_IGN)
        sys.exit(128 + number)

    for number in _SIGNALS:
        signal.signal(number, unwind)
