"""`shortlist simulate` gives the figures of the same calls from Python."""

import math
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from shortlist import Learner, simulate
from shortlist.datasets import synthetic

DATA = synthetic(400, 6, 3, seed=2, intercept_mean=-1)


@pytest.fixture(autouse=True)
def _data_file(command):
    np.savez("data.npz", X=DATA.X, Y=DATA.Y, labels=DATA.label_names)


def precision(*, shuffle=0, how=None, rule=Learner, **options):
    return simulate(
        rule(DATA.label_names, 3, **options), DATA.X, DATA.Y, shuffle=shuffle, **how or {}
    ).precision


def rows(out):
    """The table's cells after each row's name."""
    lines = out.split("\n\n")[1].splitlines()[1:]
    return {line[:16].strip(): line[16:].split() for line in lines}


def test_with_no_file_it_learns_a_synthetic_world(command):
    status, out, err = command("simulate")
    assert (status, err) == (0, "")
    assert "\x1b" not in out
    late = {name: float(cells[1]) for name, cells in rows(out).items()}
    assert late["learner"] > 1.3 * float(rows(out)["learner"][0])
    assert late["learner"] > 2 * late["best fixed slate"] > 2 * late["random slate"]


def test_by_default_it_shuffles_with_seed_0_and_shows_as_many_as_a_row_has(command):
    size = math.ceil(DATA.Y.sum(axis=1).mean())
    report = simulate(Learner(6, 3, size=size), DATA.X, DATA.Y, shuffle=0)
    got = command("simulate data.npz --json").json
    wanted = report.to_dict() | {"labels": 6, "features": 3, "seconds": got["seconds"]}
    assert {name: got[name] for name in wanted} == wanted
    assert got["early"]["precision"] == pytest.approx(report.curves["precision"][9])
    assert got["late"]["precision"] == pytest.approx(report.curves["recent_precision"][90:].mean())


@pytest.mark.parametrize(
    ("flags", "same"),
    [
        ("--size 1 --seed 4", {"size": 1, "shuffle": 4}),
        ("--size 1 --no-shuffle --delay 9", {"size": 1, "shuffle": None, "how": {"delay": 9}}),
        ("--size 1 --explore sample", {"size": 1, "how": {"explore": "sample", "seed": 0}}),
        ("--miss-cost 0.6 --max-size 2", {"miss_cost": 0.6, "max_size": 2}),
        (
            "--size 2 --exploration 3 --base-rate .1",
            {"size": 2, "exploration": 3, "base_rate": 0.1},
        ),
        (
            "--size 2 --rule paper --alpha 0.25",
            {"size": 2, "rule": Learner.paper, "alpha": 0.25, "scaling": "unit"},
        ),
    ],
)
def test_flags_are_the_options_of_the_same_name(command, flags, same):
    assert command(f"simulate --json {flags} data.npz").json["precision"] == precision(**same)


def test_the_same_command_prints_the_same_table(command):
    line = "simulate data.npz --explore sample --compare"
    assert command(line) == command(line) != command(f"{line} --seed 1")


def test_repeats_give_the_mean_and_spread_of_every_rival(command):
    line = "simulate data.npz --size 2 --compare --repeats 3 --seed 5"
    got, table = command(f"{line} --json").json, rows(command(line).out)
    for figures, name, how in [
        (got, "learner", {}),
        (got["compare"]["no_exploration"], "no exploration", {"explore": "none"}),
        (
            got["compare"]["full_feedback"],
            "full feedback",
            {"explore": "none", "full_feedback": True},
        ),
    ]:
        runs = [precision(size=2, shuffle=seed, how=how) for seed in (5, 6, 7)]
        mean, spread = np.mean(runs), np.std(runs, ddof=1)
        assert (figures["precision"], figures["spread"]["precision"]) == pytest.approx(
            (mean, spread)
        )
        assert table[name][2:4] == [f"{mean:.3f}", f"±{spread:.3f}"]
    best = np.sort(DATA.Y.mean(axis=0))[-2:].mean()
    assert got["compare"]["best_fixed"]["precision"] == pytest.approx(best)


@pytest.mark.parametrize("values", ["0.4 0.8", "0.4,0.8", "0.4, 0.8", "0.4 --miss-cost 0.8 0.4"])
def test_several_costs_are_each_run_beside_their_own_rivals(command, values):
    low, high = command(f"simulate --miss-cost {values} data.npz --compare --json").json["sweep"]
    assert (low["miss_cost"], low["precision"]) == (0.4, precision(miss_cost=0.4))
    assert (high["miss_cost"], high["precision"]) == (0.8, precision(miss_cost=0.8))
    assert set(low["compare"]) == {"random", "best_fixed", "full_feedback"}
    assert low["compare"]["random"]["mean_size"] < high["compare"]["random"]["mean_size"]


@pytest.mark.parametrize(
    ("flags", "title"),
    [
        ("--miss-cost 0 0.8 --exploration 0.5 1 --compare", "Precision against recall"),
        ("--exploration 0 1 --repeats 2", "Precision by exploration"),
    ],
)
def test_a_sweep_is_drawn_as_a_curve(command, flags, title):
    assert command(f"simulate data.npz {flags} --plot p.svg --html p.html").status == 0
    assert title in Path("p.svg").read_text("utf-8")
    assert title in Path("p.html").read_text("utf-8")


def test_a_table_is_read_as_told_and_the_saved_model_keeps_its_names(command):
    text = "id;возраст;read\n1;1,250;news|sport\n2;?;music\n3;2,500;sport\n"
    Path("visits.csv").write_text(text, "cp1251")
    flags = "--tags read --ignore id --decimal , --encoding cp1251 --save m --repeats 2 --json"
    ran = command(f"simulate visits.csv {flags}")
    assert (ran.json["rounds"], ran.json["labels"], ran.json["features"]) == (3, 3, 1)
    assert "read as" in ran.err
    assert "shortlist: warning: visits.csv" in ran.err
    saved = Learner.load("m")
    assert (saved.labels, saved.features, saved.rounds) == (
        ["music", "news", "sport"],
        ["возраст"],
        3,
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("absent.arff", "absent.arff: No such file"),
        ("--labels last:2", "--labels says how to read a FILE"),
        ("data.npz --size two", "'two' is not a whole number"),
        ("data.npz --size 2 --miss-cost 0.5", "exactly one of --size"),
        ("data.npz --miss-cost 0.5 1.5", "--miss-cost is 1.5"),
        ("data.npz --max-size 2", "--max-size has no effect"),
        ("data.npz --alpha 1", "--alpha goes with --rule paper"),
        ("data.npz --rule paper --exploration 1", "--exploration goes with --rule default"),
        ("data.npz --explore none --exploration 1", "no effect"),
        ("data.npz --repeats 0", "at least 1"),
        ("data.npz --repeats 2 --no-shuffle", "--no-shuffle"),
        ("data.npz --miss-cost 0.5 0.6 --save m", "--save keeps one learner"),
        ("data.npz --save ./data.npz", "is also the input"),
        ("data.npz --save m --html m", "is also the file of --save"),
        ("data.npz --save m --html absent/page.html", "its folder does not exist"),
        ("data.npz --save .", "not a regular file"),
        ("data.npz --save m --plot p.txt", "must end in one of .png"),
        ("data.npz --colour", "unrecognized arguments: --colour"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_is_read_or_written(command, flags, message):
    before = Path("data.npz").read_bytes()
    assert message in command(f"simulate {flags}").error
    assert (os.listdir(), Path("data.npz").read_bytes()) == (["data.npz"], before)


@pytest.mark.parametrize("flag", ["--plot p.png", "--html p.html"])
def test_a_missing_extra_gets_the_install_command(command, monkeypatch, flag):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install 'shortlist[plot]'" in command(f"simulate data.npz {flag}").error


def test_running_out_of_memory_gets_one_line(command, monkeypatch):
    monkeypatch.setattr("shortlist._cli.simulate.load", lambda path: np.empty(2**59))
    assert "out of memory" in command("simulate data.npz").error


def test_a_real_file_is_learned_better_than_by_any_fixed_slate(real_data, command):
    got = command("simulate --size 3 --json", real_data / "formats/mulan/yeast.arff").json
    assert (got["rounds"], got["features"], got["labels"]) == (2417, 103, 14)
    assert got["compare"]["best_fixed"]["precision"] == pytest.approx(0.642, abs=0.001)
    assert got["precision"] > 0.66
