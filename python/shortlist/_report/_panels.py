"""Each plot of a study, drawn on the axes that it is given."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from ._label_panel import shows_and_clicks
from ._study import Series, Study
from ._styles import GREY, styled
from ._sweep_panel import sweep
from ._tally import Floats, ratio

Panel: TypeAlias = Callable[[Axes, Study], None]

_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "loss": "Loss per round",
    "regret": "Regret so far",
    "mean_size": "Slate length",
}
# With fewer rounds a point on a curve is mostly noise, and so is a bin with fewer labels shown.
_LEAST_ROUNDS, _LEAST_SHOWN = 80, 20


def panels(study: Study) -> list[Panel]:
    """Always six. Loss and recall give way to regret and to a sweep."""
    first: list[Panel] = [sweep] if study.swept else []
    known = [] if study.first.regret is None else ["regret"]
    # Losses under different costs cannot be compared.
    loss = [] if "miss_cost" in study.swept else ["loss"]
    names = ["precision", *known, *loss, "recall"][: 3 - len(first)]
    curves = [partial(_over_time, name=name) for name in [*names, "mean_size"]]
    return [*first, *curves, _calibration, shows_and_clicks]


def fill(axes: Axes, panel: Panel, study: Study) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelsize=9)
    axes.grid(color="#ececec")
    axes.set_axisbelow(True)
    panel(axes, study)
    axes.title.set(fontsize=11, fontweight="bold")


def _over_time(axes: Axes, study: Study, name: str) -> None:
    for series, style in styled(study):
        rounds, runs = _curves(series, name)
        counts = np.isfinite(runs).sum(axis=0).astype(float)
        mean = np.where(counts > 0, ratio(np.nansum(runs, axis=0), counts), np.nan)
        # A point between two gaps has no line to show it.
        gaps = np.pad(np.isnan(mean), 1, constant_values=True)
        alone = np.flatnonzero(gaps[:-2] & gaps[2:] & ~gaps[1:-1]).tolist()
        axes.plot(rounds, mean, marker="." if alone else "", markevery=alone or None, **style)
        if len(runs) > 1:
            spread = np.sqrt(ratio(np.nansum((runs - mean) ** 2, axis=0), counts - 1))
            band = {"color": style["color"], "alpha": 0.15, "linewidth": 0}
            axes.fill_between(rounds, mean - spread, mean + spread, **band)
    axes.set(title=_TITLES[name], xlabel="round", xlim=(0, study.first.rounds or 1))
    top = max(axes.dataLim.y1, 0) * 1.08 or 1
    if name == "loss":
        # Much of a loss may be beyond any slate's reach, so 0 is no landmark.
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
    else:
        axes.set_ylim(0, min(top, 1.02) if name in ("precision", "recall") else top)
    if name == "mean_size":
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if top >= 1000 and name != "loss":
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))


def _curves(series: Series, name: str) -> tuple[Floats, Floats]:
    """The rounds, and for each shuffle the figure there. It is NaN where it means nothing."""
    tallies = [report._tally for report in series.reports]
    if name == "regret":
        running = [tally.running() for tally in tallies]
        runs = [np.append(0, tally.figures()[name]) for tally in running]
        return np.append(0, running[0].rounds), np.array(runs)
    most = series.reports[0].rounds // _LEAST_ROUNDS
    windows = next((count for count in (50, 25, 20) if count <= most), 10)
    tallies = [tally.merged(windows) for tally in tallies]
    values = np.array([tally.figures()[name] for tally in tallies])
    if name == "precision":
        values[np.array([tally.shown == 0 for tally in tallies])] = np.nan
    return np.cumsum(tallies[0].rounds) - tallies[0].rounds / 2, values


def _calibration(axes: Axes, study: Study) -> None:
    axes.plot([0, 1], [0, 1], color="#c8c8c8", linewidth=1)
    for series, style in styled(study):
        bins = np.sum([report._calibration for report in series.reports], axis=0)
        if series.kind != "learner" or not bins.any():
            continue
        if bins[:, 0].sum() < 500 * _LEAST_SHOWN * len(series.reports):
            bins = bins[::2] + bins[1::2]
        shown, estimates, clicks = bins[bins[:, 0] >= min(_LEAST_SHOWN, bins[:, 0].max())].T
        axes.plot(estimates / shown, clicks / shown, marker="o", markersize=3.5, **style)
    axes.set(title="Calibration of shown labels", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.set(xlabel="estimated chance of a click", ylabel="share clicked")
