"""Small HTML tables, for a notebook to show. Users' text is escaped."""

from collections.abc import Sequence
from html import escape
from typing import Any

MOST_ROWS = 20


def table(caption: str, columns: dict[str, Sequence[Any]]) -> str:
    """The first rows of some columns, in which None is an empty cell."""
    count = max(map(len, columns.values()))
    if count > MOST_ROWS:
        caption += f" (the first {MOST_ROWS} of {count:,} rows)"
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    rows = zip(*(column[:MOST_ROWS] for column in columns.values()), strict=True)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return (
        f"<table><caption>{_text(caption)}</caption><thead><tr>{head}</tr></thead>"
        f"<tbody>{body}</tbody></table>"
    )


def slate_table(slate: Any) -> str:
    columns = {
        "label": slate.labels,
        "estimate": slate.estimates,
        "width": slate.widths,
        "score": slate.scores,
        "propensity": slate.propensities,
        "exposure": slate.exposures,
    }
    return table("Slate", {name: of for name, of in columns.items() if of is not None})


def _cell(value: Any) -> str:
    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
    return f"<td>{_text(text)}</td>"


def _text(text: str) -> str:
    # Jupyter would typeset what stands between two dollar signs.
    return escape(text).replace("$", "<span>$</span>")
