"""A study's figures as cells of text, for the terminal and for the page."""

from typing import Any

from .._textio import counted
from ._run import written_off
from ._study import Study, shortened

_FORMATS = {
    "precision": ".3f",
    "recall": ".3f",
    "loss": ".3f",
    "mean_size": ".2f",
    "regret": ",.0f",
}


def cells(study: Study) -> list[list[str]]:
    """A row of headings, then a row for each series."""
    summaries = [series.summary() for series in study.series]
    formats = dict(_FORMATS)
    if study.first.regret is None:
        del formats["regret"]
    elif max(summary["regret"] for summary in summaries) < 100:
        formats["regret"] = ".2f"
    if max(summary["loss"] for summary in summaries) >= 10:
        formats["loss"] = ",.1f"
    if len({summary["mean_size"] for summary in summaries}) == 1 and (
        summaries[0]["mean_size"].is_integer() and "miss_cost" not in study.swept
    ):
        del formats["mean_size"]

    rows = [["", *study.swept, "early", "late", *(name.removeprefix("mean_") for name in formats)]]
    for series, summary in zip(study.series, summaries, strict=True):
        setting = [series.setting.get(name) for name in study.swept]
        rows.append(
            [
                series.kind_name,
                *("" if value is None else f"{value:g}" for value in setting),
                *(_cell(summary[part], "precision", ".3f") for part in ("early", "late")),
                *(_cell(summary, name, form) for name, form in formats.items()),
            ]
        )
    return rows


def _cell(figures: dict[str, Any], name: str, form: str) -> str:
    if name == "precision" and figures["mean_size"] == 0:
        return "-"
    spread = figures.get("spread") if name != "mean_size" else None
    return f"{figures[name]:{form}}" + (f" ±{spread[name]:{form}}" if spread else "")


def captions(study: Study) -> list[str]:
    """What a newcomer needs in order to read the table."""
    lines = [
        "Precision is the share of shown labels that were relevant. Early and late are",
        "the precision in the first and the last tenth of the rounds.",
    ]
    if (repeats := len(study.series[0].reports)) > 1:
        lines.append(f"Figures are means over {repeats} shuffles, ± one standard deviation.")
    if "miss_cost" in study.swept:
        lines.append("Each miss_cost has its own loss, so compare them by precision and recall.")
    return lines


def write_offs(study: Study, most: int) -> list[str]:
    """Two lines on the labels that the first series never got a hit for, if there are any."""
    reports, labels, relevant = study.series[0].reports, study.first.labels, study.first.relevant
    if not (found := written_off(reports)):
        return []
    when = " in half the shuffles or more" if len(reports) > 1 else ""
    when += f" at {study.series[0].name}" if study.swept else ""
    names = ", ".join(f"{shortened(labels[at], 24)} ({relevant[at]:,})" for at in found[:most])
    more = f" and {len(found) - most:,} more" if len(found) > most else ""
    return [
        f"Written off, with relevant rows and no hit{when}: {counted(len(found), 'label')}.",
        f"By their relevant rows: {names}{more}.",
    ]
