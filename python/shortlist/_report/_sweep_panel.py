"""The plot that compares an option's values."""

from typing import Any

from matplotlib.axes import Axes

from ._study import Series, Study
from ._styles import BY_KIND, GREY, styled


def sweep(axes: Axes, study: Study) -> None:
    if "miss_cost" in study.swept:
        _precision_against_recall(axes, study)
    else:
        _by_exploration(axes, study)
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
    if len(axes.get_legend_handles_labels()[0]) > 1:
        axes.legend(fontsize=8, frameon=False)


def _precision_against_recall(axes: Axes, study: Study) -> None:
    colours = {id(series): style["color"] for series, style in styled(study)}
    curves: dict[tuple[str, float | None], list[Series]] = {}
    for series in sorted(study.series, key=lambda series: series.setting["miss_cost"]):
        curves.setdefault((series.kind, series.setting.get("exploration")), []).append(series)
    for at, ((kind, _), members) in enumerate(curves.items()):
        # A slate that is always empty has no precision.
        points = [(each, summary) for each in members if (summary := each.summary())["mean_size"]]
        places = [(summary["recall"], summary["precision"]) for _, summary in points]
        style: dict[str, Any] = BY_KIND[kind] | {"linewidth": 1.3, "marker": "."}
        named = kind != "learner" or at == 0
        if places:
            axes.plot(*zip(*places, strict=True), label=members[0].kind_name * named, **style)
        for (series, _), place in zip(points, places, strict=True):
            if kind == "learner":
                axes.plot(*place, "o", color=colours[id(series)], zorder=4)
            if at == 0:
                text = f"{series.setting['miss_cost']:g}"
                paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
                axes.annotate(text, place, (6, 6), textcoords="offset points", size=9, bbox=paper)
    axes.margins(0.12)
    axes.set_xlim(left=max(axes.get_xlim()[0], 0))
    axes.set(title="Precision against recall, by miss_cost", xlabel="recall", ylabel="precision")


def _by_exploration(axes: Axes, study: Study) -> None:
    learners = sorted(study.learners, key=lambda series: series.setting["exploration"])
    values = [series.setting["exploration"] for series in learners]
    summaries: list[dict[str, Any]] = [series.summary() for series in learners]
    # Where the length varies, precision alone would reward showing little.
    name = "precision" if len({each["mean_size"] for each in summaries}) == 1 else "loss"
    whole, late = [each[name] for each in summaries], [each["late"][name] for each in summaries]
    spread = [each["spread"][name] for each in summaries] if summaries[0]["spread"] else None
    axes.errorbar(values, whole, spread, marker="o", label="all rounds", **BY_KIND["learner"])
    axes.plot(values, late, marker="o", markersize=4, color=GREY, label="last tenth")
    axes.margins(y=0.15)
    axes.set(title=f"{name.capitalize()} by exploration", xlabel="exploration")
