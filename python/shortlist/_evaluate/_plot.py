"""The intervals of a comparison, drawn. pyplot is never used."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._report._figure import NotebookFigure
from .._report._label_panel import as_text
from .._report._study import shortened
from .._report._styles import BLUE, GREY, PALE_BLUE
from ._figures import Estimate
from ._words import Comparison

_COLOURS = {"better": "#009e73", "worse": "#d55e00", "cannot tell": GREY}


def draw(comparison: Comparison) -> Figure:
    """Clicks by each estimator on the left, and on the right each policy's lift."""
    logged = comparison.first.logged
    names, clicks, lifts = ["as logged"], [(0, logged, GREY)], []
    for name, it in comparison.policies.items():
        lifts.append((len(names), it.lift, _COLOURS[it.verdict]))
        clicks.append((len(names), it.clicks, BLUE))
        names.append(shortened(name, 32))
        for estimator in ("snips", "ips"):
            clicks.append((len(names), it.estimates[estimator], PALE_BLUE))
            names.append(f"by {estimator}")

    figure = NotebookFigure(figsize=(11, min(1.3 + 0.32 * len(names), 60)), layout="constrained")
    left = figure.add_subplot(1, 2, 1)
    right = figure.add_subplot(1, 2, 2, sharey=left)
    _intervals(left, f"Clicks for each request, with {comparison.level} intervals", clicks)
    _intervals(right, "Lift over the logged policy", lifts)
    left.axvline(logged.value, color=GREY, linestyle="dotted", linewidth=1)
    right.axvline(0, color=GREY, linestyle="dotted", linewidth=1)
    for (at, lift, _), it in zip(lifts, comparison.policies.values(), strict=True):
        place = ((lift.low + lift.high) / 2, at)
        right.annotate(it.verdict, place, (0, 7), textcoords="offset points", ha="center")
    left.set_yticks(range(len(names)), names, **as_text())
    for at, label in enumerate(left.get_yticklabels()):
        label.set_color(GREY if names[at] in ("by snips", "by ips") else "black")
    left.set_ylim(len(names) - 0.5, -0.5)
    right.tick_params(labelleft=False)
    return figure


def _intervals(axes: Axes, title: str, rows: Sequence[tuple[int, Estimate, str]]) -> None:
    for at, estimate, colour in rows:
        axes.plot([estimate.low, estimate.high], [at, at], "|-", color=colour, linewidth=2, mew=2)
        axes.plot([estimate.value], [at], "o", color=colour)
    axes.set_title(title, fontsize=11)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
