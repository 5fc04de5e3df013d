"""The parts of a page that has no script and nothing to fetch."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from ._study import shortened

# Every rule is scoped, since a notebook's page is shared. Its theme may be dark, and plots are not.
_STYLE = """
.shortlist {font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;
  max-width: 1200px; margin: 0 auto; padding: 8px 20px 20px; overflow-wrap: anywhere}
.shortlist h1 {font-size: 24px; margin: 12px 0 4px}
.shortlist h2 {font-size: 18px; margin: 28px 0 8px}
.shortlist p {margin: 2px 0; color: #555}
.shortlist .scroll {overflow: auto; width: fit-content; max-width: 100%; margin: 14px 0 8px}
.shortlist .long {max-height: 420px}
.shortlist table {border-collapse: collapse; font-size: 14px; color: #222; margin: 0;
  font-variant-numeric: tabular-nums}
.shortlist th, .shortlist td {padding: 4px 14px; text-align: right; white-space: nowrap;
  background: #fff; border-bottom: 1px solid #e4e4e4}
.shortlist th {position: sticky; top: 0; background: #f3f5f7}
.shortlist tr > :first-child {text-align: left; unicode-bidi: isolate}
.shortlist .legend {display: flex; flex-wrap: wrap; gap: 2px 22px; margin: 24px 0 10px}
.shortlist .legend i {display: inline-block; width: 26px; margin-right: 7px; vertical-align: middle}
.shortlist .plots {display: grid; gap: 12px;
  grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr))}
.shortlist svg {width: 100%; height: auto}
"""


def document(title: str, content: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{text(title)} - shortlist</title>\n</head>\n"
        f'<body style="margin: 0">\n{content}\n</body>\n</html>\n'
    )


def section(title: str, parts: Iterable[str]) -> str:
    """A page's content. The two last classes keep a notebook from reading `$a$` as a formula."""
    opening = f'<div class="shortlist tex2jax_ignore mathjax_ignore">\n<style>{_STYLE}</style>'
    return "\n".join([opening, f"<h1>{text(title)}</h1>", *parts, "</div>"])


def text(words: object, most: int = 200) -> str:
    return escape(shortened(words, most))


def table(rows: Sequence[Sequence[object]], classes: str) -> str:
    head = "".join(f"<th>{text(cell)}</th>" for cell in rows[0])
    body = "\n".join(
        f"<tr>{''.join(f'<td>{text(cell, 100)}</td>' for cell in row)}</tr>" for row in rows[1:]
    )
    table = f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    return f'<div class="{classes}">{table}</div>'


def inline(svg: str, title: str) -> str:
    """An SVG file as an element: without its prologue, its size, or its rule for the whole page."""
    opening = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', svg)
    assert opening is not None
    content = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg[opening.end() :], flags=re.DOTALL)
    content = re.sub(r'<g id="[^"]*"', "<g", content)
    return f'<svg {opening[1]} aria-label="{text(title)}" stroke-linejoin="round">{content}'
