"""What mypy makes of a user's program."""

import re

import pytest

from shortlist import Learner, Ledger, Slate, Slates

PROGRAM = """
from collections.abc import Sequence
from typing import assert_type

import numpy as np

from shortlist import Learner, Ledger, Slate, Text

SCHEMA = {"age": float, "region": ["north", "south"], "query": Text()}
learner = Learner(["a", "b"], SCHEMA, size=1)
slate = learner.select({"age": 3}, eligible={"a"}, exclude=(id for id in "b"), pin={0: "a"})
assert_type(slate, Slate[str])
assert_type(slate.labels, list[str])
assert_type(learner.select_many([[1]])[0][0], str)
assert_type(Learner(5, 2, size=1).select([1, 2])[0], int)
assert_type(Learner.paper(5, 2, size=1).labels, list[int])
assert_type(Learner({"a": [1.0]}, 2, label_features=1, size=1).labels, list[str])
assert_type(Ledger(learner).select([], id=1).labels, list[str])
learner.update([], slate, clicked=["a"])
learner.update([], slate.labels, clicked=[])
Learner(5, 2, size=1).update([], np.arange(2), clicked=range(1))
learner.update([], slate, clicked="a")  # wrong
learner.update([], slate, clicked=[1])  # wrong
learner.add_labels("c")  # wrong
Ledger(learner).click(1, 2)  # wrong
learner.add_categories("region", "east")  # wrong
assert_type(Ledger.open("saved", learner), Ledger[str])
Learner(np.arange(5, dtype=np.int64), 2, size=1)
shown: Sequence[str] = slate


class Own(Learner):
    pass


def serve(any_learner: Learner, ledger: Ledger) -> Slate:
    return any_learner.select([], eligible=[1])


assert_type(Own.paper(["a"], 1, size=1), Own)
serve(learner, Ledger(Learner.load("model")))
"""


def test_mypy_knows_a_learners_ids_and_takes_a_schema_in_a_constant(tmp_path):
    api = pytest.importorskip("mypy.api")
    report, _, _ = api.run(["--strict", "--config-file=", f"--cache-dir={tmp_path}", "-c", PROGRAM])
    wrong = [i for i, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")]
    assert [int(i) for i in re.findall(r"^<string>:(\d+): error", report, re.M)] == wrong, report


@pytest.mark.parametrize("generic", [Learner, Ledger, Slate, Slates])
def test_the_classes_take_a_type_of_id_at_run_time(generic):
    assert generic[str].__origin__ is generic
