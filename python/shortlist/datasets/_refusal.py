"""The error for one cell of a column."""

import numpy as np
from numpy.typing import NDArray

from .._tables import ITEM, Refuse
from .._textio import Messages, option, quote


def refusal(
    name: str,
    cells: list[str],
    lines: NDArray[np.int64],
    messages: Messages,
    *,
    is_feature: bool = True,
) -> Refuse:
    """Only a feature can be dropped."""
    drop = f", or drop the column with {option('ignore', name)}" if is_feature else ""

    def refuse(cell: str, problem: str) -> ValueError:
        shown = quote(cell.replace(ITEM, " ").strip() if cell.startswith(ITEM) else cell)
        return messages.error(
            f"{shown} in column {quote(name)} {problem}{drop}", int(lines[cells.index(cell)])
        )

    return refuse
