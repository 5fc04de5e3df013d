"""What `shortlist simulate` prints: a table for people, or one object for programs."""

import json
from typing import Any

from .._report._run import written_off
from .._report._study import Series, Study
from .._report._table import captions, cells, write_offs
from ._console import say, table


def print_table(study: Study) -> None:
    say(f"{study.title}: {study.facts[0]}", bold=True)
    for fact in study.facts[1:]:
        say(fact)
    say()
    table(cells(study))
    say()
    if lines := write_offs(study, 4):
        for line in [*lines, ""]:
            say(line)
    for line in captions(study):
        say(line)


def print_json(study: Study, about: dict[str, Any]) -> None:
    """The first setting's figures are at the top, so that a sweep only adds to the object."""
    entries = [_entry(study, series) for series in study.learners]
    pairs = zip(study.learners, entries, strict=True)
    sweep = [series.setting | entry for series, entry in pairs if series.setting]
    print(json.dumps(entries[0] | about | {"sweep": sweep}, indent=2))


def _entry(study: Study, learner: Series) -> dict[str, Any]:
    rivals = {
        series.kind: series.summary()
        for series in study.series
        if series.kind != "learner" and series.setting.items() <= learner.setting.items()
    }
    missed = [study.first.labels[at] for at in written_off(learner.reports)]
    return learner.summary() | {"compare": rivals, "written_off": missed}
