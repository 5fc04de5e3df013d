"""A comparison as HTML."""

from .._report._extra import require_matplotlib
from .._report._html import document, inline, section, table, text
from .._textio import counted
from ._words import CAPTION, Comparison

_ASSUMED = (
    "The estimates assume that the logged propensities are right, and that a click depends on the "
    "request, the label and its position, and not on the rest of the slate."
)


def page(comparison: Comparison) -> str:
    return document(comparison.title, fragment(comparison))


def fragment(comparison: Comparison) -> str:
    def paragraphs(*lines: str) -> str:
        return "\n".join(f"<p>{text(line, 1000)}</p>" for line in lines)

    parts = [
        paragraphs(counted(comparison.first.requests, "request")),
        table(comparison.verdicts(), "scroll"),
        paragraphs(*comparison.sentences()),
        _picture(comparison),
        "<h2>What it rests on</h2>",
        table(comparison.grounds(), "scroll"),
        paragraphs(*comparison.remarks, CAPTION, _ASSUMED),
    ]
    return section(comparison.title, parts)


def _picture(comparison: Comparison) -> str:
    try:
        require_matplotlib()
    except ImportError as error:
        return f"<p>The {text(error)}</p>"
    from .._report._figure import rendered
    from ._plot import draw

    picture = inline(rendered(draw(comparison), "svg").decode(), "Clicks and lift, with intervals")
    return f'<div style="margin-top: 20px">{picture}</div>'
