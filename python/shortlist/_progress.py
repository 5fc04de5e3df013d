"""A progress bar on standard error, which costs nothing until it is drawn."""

import os
import sys
import time
from typing import Any, Self

_QUIET_SECONDS = 0.25


def on_terminal() -> bool:
    """Whether standard error is a terminal. It may also be closed, or absent."""
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):
        return False


def _columns() -> int:
    """The bar leaves room for the echo of Ctrl-C, which would push it off the line to be wiped."""
    try:
        return min(os.get_terminal_size(sys.stderr.fileno()).columns or 80, 100) - 4
    except (AttributeError, OSError, ValueError):
        return 76


class Bar:
    """Call it with the amount done so far. It is wiped when its `with` block ends.

    Unless `always`, it is drawn only on a terminal, and only once the work has taken a moment.
    """

    def __init__(self, total: int | None, unit: str = " rounds", *, always: bool = False) -> None:
        self._total, self._unit = total, unit
        self._wanted = always or on_terminal()
        self._due = time.monotonic() + (0 if always else _QUIET_SECONDS)
        self._drawn: Any = None

    def __call__(self, done: int) -> None:
        if self._drawn is not None:
            self._drawn.update(done - self._drawn.n)
        elif self._wanted and time.monotonic() >= self._due:
            from tqdm import tqdm

            self._drawn = tqdm(
                total=self._total,
                initial=done,
                unit=self._unit,
                unit_scale=True,
                leave=False,
                ncols=_columns(),
                nrows=24,  # tqdm draws nothing on a terminal that reports no height.
                miniters=1,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        if self._drawn is not None:
            self._drawn.close()
