"""`shortlist inspect` tells what a model holds."""

from pathlib import Path

import numpy as np
import pytest

from shortlist import Hashed, Learner, Ledger


def test_labels_are_listed_from_both_ends_with_their_counts(command):
    learner = Learner(7, 0, size=2)
    for label, shows in enumerate([3, 0, 9, 1, 5, 4, 2]):
        for show in range(shows):
            learner.update([], [label], rewards=[show % 2])
    learner.save("m")
    got = command("inspect m --top 2 --json").json
    listed = [(e["label"], e["shows"], e["clicks"]) for e in got["most_shown"] + got["least_shown"]]
    assert listed == [(2, 9, 4), (4, 5, 2), (3, 1, 0), (1, 0, 0)]
    assert (got["rounds"], got["never_shown"], got["options"]) == (24, 1, learner.options)
    assert got["file_bytes"] == len(learner.to_bytes())
    assert len(command("inspect m --json").json["least_shown"]) == 2
    assert command("inspect m --label 5 --json").json["chosen"][0]["shows"] == 4
    assert ["2", "9", "4", "0.444"] in [
        line.split() for line in command("inspect m").out.split("\n")
    ]


@pytest.mark.parametrize(
    "build",
    [
        lambda *shape: Learner(*shape, size=1, scaling="none", covariance="full"),
        lambda *shape: Learner(*shape, size=1, scaling="none", covariance="diagonal"),
        lambda *shape: Learner.paper(*shape, size=1, alpha=1, radius=2),
    ],
)
def test_the_strongest_weights_are_those_that_move_the_margin_most(command, build):
    learner = build(["a", "b"], {"region": ["north", "south"], "age": float, "noise": float})
    rng = np.random.default_rng(0)
    for x in rng.uniform(-0.5, 0.5, (200, 4)):
        learner.update(x, ["b"], rewards=[x[1] - 2 * x[2] > 0])
    learner.save("m")
    slopes = (learner.margins(np.eye(4) / 1000) - learner.margins(np.zeros(4)))[:, 1] * 1000
    assert command("inspect m --label b --weights 2 --json").json["chosen"][0]["weights"] == [
        {"feature": "age", "weight": pytest.approx(slopes[2])},
        {"feature": "region=south", "weight": pytest.approx(slopes[1])},
    ]


def test_names_cannot_act_on_the_terminal_or_flood_it(command):
    names = ["\x1b]0;title\x07", "two\nlines", "\u202eabc", "x" * 100_000]
    learner = Learner(names, names, size=1)
    learner.update([1, 2, 3, 4], names, clicked=names[:1])
    learner.save("m")
    lines = command("inspect m --weights 4").out.split("\n")
    assert all(line.isprintable() and len(line) < 120 for line in lines)
    assert any(line.startswith(r"two\nlines") for line in lines)
    assert [entry["label"] for entry in command("inspect m --json").json["most_shown"]] == names


@pytest.mark.parametrize("labels", [0, 300_000])
def test_an_empty_or_a_huge_model_takes_a_screen(command, labels):
    Learner(
        labels, Hashed(2**26), miss_cost=0.5, max_size=99, position_costs=lambda j, s: 1 / j
    ).save("m")
    status, out, _ = command("inspect m")
    assert status == 0
    assert f"{labels:,}, of which {labels:,} were never shown" in out
    assert len(out) < 1200


def test_a_saved_ledger_shows_its_learner(command):
    Ledger(Learner(7, 0, size=2)).save("m")
    assert command("inspect m --json").json["labels"] == 7


def test_what_cannot_be_inspected_gets_one_line(command):
    Path("notes.txt").write_text("no model")
    Learner(3, 0, size=1).save("m")
    assert "notes.txt" in command("inspect notes.txt").error
    assert "No such file" in command("inspect absent").error
    assert "'news' is not one of the model's labels" in command("inspect m --label news").error
