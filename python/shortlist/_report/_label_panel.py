"""The plot of shows and clicks by label."""

from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from ._study import Study, shortened
from ._styles import BLUE, PALE_BLUE

_MOST_BARS, _MOST_POINTS = 20, 1000
# Matplotlib's own font lacks Chinese, Japanese and Korean.
_WIDER_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "WenQuanYi Zen Hei")


def as_text() -> dict[str, Any]:
    """The properties with which Matplotlib takes a user's words for nothing but words."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [*rcParams["font.family"], *(font for font in _WIDER_FONTS if font in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


def shows_and_clicks(axes: Axes, study: Study) -> None:
    order, shows, clicks = study.by_label()
    names = [shortened(study.first.labels[position], 20) for position in order[:_MOST_BARS]]
    if len(order) <= _MOST_BARS:
        places = np.arange(len(order))
        axes.barh(places, shows, color=PALE_BLUE, label="shows")
        axes.barh(places, clicks, color=BLUE, label="clicks")
        axes.set_yticks(places, names, fontsize=9 if len(order) <= 12 else 7, **as_text())
        axes.set(ylim=(max(len(order), 1) - 0.4, -0.6), xlim=(0, 1.03 * shows.max(initial=1)))
        axes.grid(visible=False, axis="y")
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=2, fontsize=9, frameon=False
        )
    else:
        _by_rank(axes, shows, clicks)
        leaders = "\n".join(f"{rank}. {name}" for rank, name in enumerate(names[:3], 1))
        corner: dict[str, Any] = {"transform": axes.transAxes, "va": "top", "fontsize": 8}
        axes.text(0.02, 0.99, leaders, **corner, **as_text()).set_in_layout(False)
        axes.legend(loc="upper right", fontsize=9, frameon=False, borderaxespad=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    whose = f"\n{study.series[0].name}" if study.swept else ""
    axes.set_title(f"Shows and clicks by label{whose}")


def _by_rank(axes: Axes, shows: Any, clicks: Any) -> None:
    """Too many labels to name. A few often take most shows, so both scales are logarithmic."""
    count = len(shows)
    ranks = np.arange(1, count + 1)
    if count > _MOST_POINTS:
        ranks = np.unique(np.geomspace(1, count, _MOST_POINTS).round().astype(int))
    edges = np.append(ranks, count + 1) - 0.5
    axes.stairs(shows[ranks - 1], edges, fill=True, color=PALE_BLUE, label="shows")
    axes.plot(
        ranks, clicks[ranks - 1], ".", color=BLUE, label="clicks", markersize=4, clip_on=False
    )
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    # The room above the data is for the names and the legend.
    axes.set(xscale="log", xlim=(0.8, count + 0.5), ylim=(0, 2 * max(shows[0], 10) ** 1.3))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()
    never = int((shows == 0).sum())
    unseen = f" ({never:,} never shown)" if never else ""
    axes.set_xlabel(f"{count:,} labels, most shown first{unseen}")
