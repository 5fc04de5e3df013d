"""tqdm's bar on standard error. tqdm is not imported where no bar can be drawn."""

import shutil
import sys
from typing import Any, Self

_QUIET_SECONDS = 0.25


def on_terminal() -> bool:
    """Whether standard error is a terminal. It may also be closed, or absent."""
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):
        return False


class Bar:
    """Call it with the amount done so far. It is wiped when its `with` block ends.

    Unless `always`, it is drawn only on a terminal, and only once the work has taken a moment.
    """

    def __init__(self, total: int | None, unit: str = " rounds", *, always: bool = False) -> None:
        self._options = {"total": total, "unit": unit}
        self._always, self._wanted = always, always or on_terminal()
        self._bar: Any = None

    def __call__(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._wanted:
            self._bar = _start(initial=done, **self._options)
            # It is drawn only once it is here to be wiped.
            if self._always:
                self._bar.delay = 0
                self._bar.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        if self._bar is not None:
            self._bar.close()


def _start(**options: Any) -> Any:
    from tqdm import tqdm

    class Owned(tqdm):  # type: ignore[type-arg]
        def __del__(self) -> None:
            """Its `Bar` closes it. tqdm's own prints a traceback if Ctrl-C left it half built."""

    # tqdm draws nothing on a terminal that reports no size. The margin is for the echo of Ctrl-C.
    columns, rows = shutil.get_terminal_size()
    size: dict[str, Any] = {"ncols": min(columns, 100) - 4, "nrows": rows}
    return Owned(unit_scale=True, leave=False, miniters=1, delay=_QUIET_SECONDS, **size | options)
