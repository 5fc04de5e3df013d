"""A study as HTML, with no script and nothing to fetch."""

import re
from collections.abc import Sequence
from html import escape

from ._extra import require_matplotlib
from ._study import Study, shortened
from ._table import captions, cells, write_offs

_MOST_LABELS = 1000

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


def page(study: Study) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_text(study.title)} - shortlist</title>\n</head>\n"
        f'<body style="margin: 0">\n{fragment(study)}\n</body>\n</html>\n'
    )


def fragment(study: Study) -> str:
    """The page's content. The two last classes keep a notebook from reading `$a$` as a formula."""
    parts = [
        f'<div class="shortlist tex2jax_ignore mathjax_ignore">\n<style>{_STYLE}</style>',
        f"<h1>{_text(study.title)}</h1>",
        *(f"<p>{_text(fact, 1000)}</p>" for fact in study.facts),
        _table(cells(study), "scroll"),
        f"<p>{_text(' '.join(captions(study)), 1000)}</p>",
        _plots(study),
        _labels(study),
        "</div>",
    ]
    return "\n".join(parts)


def _text(text: object, most: int = 200) -> str:
    return escape(shortened(text, most))


def _table(rows: Sequence[Sequence[object]], classes: str) -> str:
    head = "".join(f"<th>{_text(cell)}</th>" for cell in rows[0])
    body = "\n".join(
        f"<tr>{''.join(f'<td>{_text(cell, 100)}</td>' for cell in row)}</tr>" for row in rows[1:]
    )
    table = f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    return f'<div class="{classes}">{table}</div>'


def _plots(study: Study) -> str:
    try:
        require_matplotlib()
    except ImportError as error:
        return f"<p>The {_text(error)}</p>"
    from matplotlib.figure import Figure

    from ._figure import rendered
    from ._panels import fill, panels
    from ._styles import styled

    keys = "".join(
        f'<span><i style="border-top: 3px {style["linestyle"]} {style["color"]}"></i>'
        f"{_text(series.name)}</span>"
        for series, style in styled(study)
    )
    pictures = []
    for panel in panels(study):
        figure = Figure(figsize=(4.2, 3.3), layout="constrained")
        fill(figure.add_subplot(), panel, study)
        pictures.append(_inline(rendered(figure, "svg").decode(), figure.axes[0].get_title()))
    return f'<div class="legend">{keys}</div>\n<div class="plots">\n{"".join(pictures)}</div>'


def _inline(svg: str, title: str) -> str:
    """An SVG file as an element: without its prologue, its size, or its rule for the whole page."""
    opening = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', svg)
    assert opening is not None
    content = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg[opening.end() :], flags=re.DOTALL)
    content = re.sub(r'<g id="[^"]*"', "<g", content)
    return f'<svg {opening[1]} aria-label="{_text(title)}" stroke-linejoin="round">{content}'


def _labels(study: Study) -> str:
    order, shows, clicks = (column[:_MOST_LABELS] for column in study.by_label())
    labels, repeats = study.first.labels, len(study.series[0].reports)
    form = ",.0f" if repeats == 1 else ",.1f"
    rows = [
        [
            labels[at],
            f"{shown:{form}}",
            f"{hits:{form}}",
            f"{hits / shown:.3f}" if shown else "-",
            f"{relevant:,}",
            f"{hits / relevant:.3f}" if relevant else "-",
        ]
        for at, shown, hits, relevant in zip(
            order, shows, clicks, study.first.relevant[order], strict=True
        )
    ]
    caption = "Most shown first" + (f", with {study.series[0].name}" if study.swept else "")
    if len(labels) > len(rows):
        caption += f". These are the first {len(rows):,} of {len(labels):,}"
    if repeats > 1:
        caption += ". Counts are means over the shuffles"
    table = _table(
        [["label", "shows", "clicks", "click rate", "relevant", "recall"], *rows], "scroll long"
    )
    missed = "".join(f"<p>{_text(line, 2000)}</p>\n" for line in write_offs(study, 30))
    return f"<h2>Labels</h2>\n{missed}<p>{_text(caption)}.</p>\n{table}"
