import gzip
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from shortlist import Hashed, Learner, Ledger, Text

VERSION_1 = Path(__file__).with_name("version-1.jsonl")
VERSION_2 = Path(__file__).with_name("version-2.jsonl")
FIRST_DEFAULTS = {"exploration": 0.7, "prior_variance": 4.0, "base_rate": 0.5}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "clicks.jsonl"


def numbers(rng):
    return rng.uniform(-0.7, 0.7, 2)


def serve(ledger, rounds, seed, row=numbers):
    rng = np.random.default_rng(seed)
    for i in range(rounds):
        for label in ledger.select(row(rng), id=f"{seed}-{i}"):
            if rng.random() < 0.3:
                ledger.click(f"{seed}-{i}", label)


def ledger_of(log, learner=None):
    return Ledger(learner or Learner(5, 2, size=2), capacity=5, log=log)


KINDS = {
    "counted": (lambda: Learner(5, 2, size=3, examination=[1, 0.5, 0.2]), numbers),
    "paper": (lambda: Learner.paper(5, 2, size=2, alpha=0.25), numbers),
    "proven": (lambda: Learner.paper(5, 2, miss_cost=0.6, norm_bound=2), numbers),
    "unclipped": (
        lambda: Learner.paper(
            5, 2, size=2, alpha=0.25, radius=math.inf, curvature=0.1, covariance="diagonal"
        ),
        numbers,
    ),
    "costs": (
        lambda: Learner(
            5, ["p", "q"], miss_cost=0.7, max_size=3, position_costs=lambda j, s: 1 / j
        ),
        numbers,
    ),
    "schema": (
        lambda: Learner(5, {"z": float, "a": ["u", 7]}, size=2, missing="mean"),
        lambda rng: {"z": [None, rng.normal()][rng.integers(2)], "a": ["u", 7][rng.integers(2)]},
    ),
    "hashed": (lambda: Learner(5, Hashed(), size=2), lambda rng: [str(rng.integers(9)), "all"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_replay_rebuilds_the_ledgers_learner_from_the_log_alone(train, log, kind):
    build, row = KINDS[kind]
    ledger = ledger_of(log, build())
    serve(ledger, 100, 0, row)
    ledger.remove_labels([0, 3])
    ledger.add_labels([9])
    if ledger.learner.rule == "default":
        ledger.decay(0.8)
    serve(ledger, 200, 1, row)
    ledger.set_labels([9, 1, 2, 0])
    ledger.settle(math.inf)
    trained = train(log)
    assert trained.learner.to_bytes() == ledger.learner.to_bytes()
    assert (trained.figures["decisions"], trained.said) == (300, "")


def test_a_replay_goes_on_from_the_model_with_which_the_log_began(train, saved, log):
    ledger = ledger_of(None)
    serve(ledger, 40, 0)
    start = saved(ledger.learner)
    ledger.log_to(log)
    serve(ledger, 40, 1)
    trained = train(log, *start)
    assert (trained.learner.to_bytes(), trained.said) == (ledger.learner.to_bytes(), "")
    assert "at round 35, from another model" in train(log).said


@pytest.mark.parametrize("seed", range(25))
def test_a_replay_follows_a_ledger_through_any_crashes(train, log, tmp_path, seed):
    rng, ledger, state = np.random.default_rng(seed), ledger_of(log), tmp_path / "state"
    ledger.save(state)
    for step in range(30):
        match rng.integers(6):
            case 0:
                serve(ledger, rng.integers(12), step)
            case 1:
                ledger.decay(0.9)
            case 2:
                ledger.set_labels(rng.permutation(8)[:5])
            case 3:
                ledger.save(state)
            case 4:
                ledger = Ledger.load(state, log=log)
            case 5:
                with log.open("a") as file:
                    file.write('{"type":"decision","rou')
                ledger = Ledger.load(state, log=log)
    trained = train(log)
    assert trained.learner.to_bytes() == ledger.learner.to_bytes()
    assert "not a copy" not in trained.said


def test_a_new_ledger_on_a_saved_learner_is_a_restart_too(train, log):
    ledger = ledger_of(log)
    serve(ledger, 20, 0)
    kept = ledger.learner.to_bytes()
    serve(ledger, 7, 1)
    ledger = ledger_of(log, Learner.from_bytes(kept))
    serve(ledger, 10, 2)
    trained = train(log)
    assert trained.learner.to_bytes() == ledger.learner.to_bytes()
    assert "left out 7 lines" in trained.said
    assert train(log, "--every-line").learner.rounds == 15 + 7 + 5


def test_a_ledger_that_began_afresh_with_other_features_is_the_one_rebuilt(train, log):
    serve(ledger_of(log), 20, 0)
    ledger = ledger_of(log, Learner(["a", "b"], ["p", "q"], size=1))
    serve(ledger, 10, 1)
    assert train(log).learner.to_bytes() == ledger.learner.to_bytes()


def test_another_model_keeps_its_own_labels_across_a_restart(train, saved, log):
    ledger = ledger_of(log)
    serve(ledger, 20, 0)
    serve(ledger_of(log, ledger.learner), 20, 1)
    trained = train(log, *saved(Learner([77], 2, size=1)))
    assert (trained.learner.labels, trained.learner.rounds) == ([77, 0, 1, 2, 3, 4], 30)


def test_changes_made_outside_the_ledger_are_followed_or_warned_of(train, log):
    ledger = ledger_of(log, Learner(3, 2, size=3))
    serve(ledger, 10, 0)
    ledger.learner.set_labels([1, 2, 7])
    serve(ledger, 10, 1)
    assert train(log).learner.to_bytes() == ledger.learner.to_bytes()
    ledger.learner.update([0, 0], [1], clicked=[])
    ledger.settle(math.inf)
    assert "is of round 16, not 15" in train(log).said


def test_the_log_loss_is_that_of_the_model_before_each_decision(train, log):
    options = {"size": 2, "examination": [1, 0.5]}
    serve(ledger_of(log, Learner(5, 2, **options)), 55, 0)
    twin, losses = Learner(5, 2, **options), []
    for line in map(json.loads, log.read_text().splitlines()[1:]):
        x, shown, clicked = line["row"]["values"], line["shown"], line["clicked"]
        chances = twin.predict_proba(x)[shown] * [1, 0.5]
        losses.append(-np.log(np.where(np.isin(shown, clicked), chances, 1 - chances)))
        twin.update(x, shown, clicked=clicked)
    figures = train(log).figures
    assert figures["log_loss"] == pytest.approx(np.mean(losses))
    assert [each["decisions"] for each in figures["stretches"]] == [8] * 6 + [2]
    assert figures["stretches"][1]["log_loss"] == pytest.approx(np.mean(losses[8:16]))


def test_flags_override_the_options_in_the_log(train):
    options = train(VERSION_1, "--miss-cost", 0.9, "--base-rate", 0.1).learner.options
    assert (options["size"], options["miss_cost"], options["base_rate"]) == (None, 0.9, 0.1)
    assert options["examination"] == [1, 0.6]


def test_a_log_of_format_version_1_is_read(train):
    features = {"age": float, "region": ["north", "south"]}
    labels = ["news", "sport", "café"]
    options = {"missing": "mean", "examination": [1, 0.6], "unknown": "skip"}
    twin = Learner(labels, features, size=2, **options | FIRST_DEFAULTS)
    twin.update({"age": 31, "region": "north"}, ["news", "sport"], clicked=["sport"])
    twin.update({"age": None, "region": "south"}, ["music", "news"], clicked=["news"])
    twin.decay(0.9)
    twin.add_labels(["travel"])
    twin.update({"age": 54.5}, ["café"], clicked=["café"])
    learner = train(VERSION_1).learner
    assert (learner.labels, learner.rounds) == (twin.labels, 3)
    assert learner.margins({"age": 40}).tolist() == twin.margins({"age": 40}).tolist()


def test_a_last_line_cut_anywhere_is_skipped_with_a_warning(train, log):
    whole = VERSION_1.read_bytes()
    for cut in range(whole.rindex(b"\n", 0, -1) + 2, len(whole) - 1, 17):
        log.write_bytes(whole[:cut])
        trained = train(log)
        assert trained.learner.rounds == 2
        assert "skipped line 10, the last" in trained.said


def test_logs_can_be_joined_after_a_cut_line(train, log):
    first, second = VERSION_1.read_text().rsplit('{"format"', 1)
    log.write_text(first[:-30] + '{"format"' + second)
    trained = train(log)
    assert trained.learner.to_bytes() == train(VERSION_1).learner.to_bytes()
    assert "line 7 that was cut short" in trained.said


def test_a_gzip_that_is_cut_short_is_read_as_far_as_it_goes(train, log, tmp_path):
    serve(ledger_of(log), 105, 0)
    (tmp_path / "cut").write_bytes(gzip.compress(log.read_bytes())[:-300])
    trained = train(tmp_path / "cut")
    assert 80 < trained.learner.rounds < 100
    assert trained.said.count("gzip data are cut short") == 1


@pytest.mark.skipif(not os.path.exists("/dev/stdin"), reason="no name for standard input")
def test_a_log_may_come_down_a_pipe(tmp_path):
    command = [sys.executable, "-m", "shortlist", "train", "/dev/stdin", "--output", tmp_path / "m"]
    done = subprocess.run(command, input=VERSION_1.read_bytes(), capture_output=True, check=True)
    assert b"4 labels, 3 rounds" in done.stdout
    assert b"\r" not in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version":1', '"version":3', "line 1: the log is in format version 3"),
        ('{"format"', '[\n  {\n  "format"', "line 1: it is not a JSON object"),
        ('"id":"a"', '"id":a', "line 4: it is not a JSON object"),
        ('"type":"decay"', '"type":"\\u001b[2J"', r"line 6: it has the type '\x1b[2J'"),
        ('"shown":["news","sport"]', '"shown":"news"', "line 4: its 'shown' must be a list"),
        ('"clicked":["sport"]', '"clicked":["golf"]', "line 4: 'golf' is clicked but not shown"),
        ('"columns":[0,1]', '"columns":[0,99]', "line 4: x has column 99"),
        ('"columns":[0,1]', '"columns":[0,-1]', "line 4"),
        ('"columns":[0,1],', "", "line 4: it lacks 'columns'"),
        ("31.0", "1e99", "line 4: x is 1e99"),
        ('"keep":0.9', '"keep":9', "line 6: keep is 9"),
        ('"size":2', '"sighs":2', "line 1"),
    ],
)
def test_a_broken_line_is_named(refused, log, old, new, words):
    log.write_text(VERSION_1.read_text().replace(old, new, 1))
    assert words in refused(log)


def test_flags_and_models_that_do_not_fit_the_log_are_refused(refused, saved, log):
    assert "are not the model's" in refused(VERSION_1, *saved(Learner(2, 3, size=1)))
    assert "--size cannot go with --model" in refused(VERSION_1, "--size", 1, "--model", "any")
    assert "--click does not apply" in refused(VERSION_1, "--click", "bought")
    log.write_text(VERSION_1.read_text().split("\n", 1)[1])
    assert "lacks its first line" in refused(log)
    assert "is also the input" in refused(log, "--output", log)


GENRES = {"genre": ["crime", "drama", "family"], "year": float}


def test_a_log_of_format_version_2_is_read(train):
    up, coco = {"genre": "family", "year": 2009}, {"genre": "family", "year": 2017}
    labels = {"heat": {"genre": ["crime", "drama"], "year": 1995}, "up": up}
    features = {"age": float, "query": Text(16)}
    start = json.loads(VERSION_2.read_text().split("\n")[0])
    twin = Learner(
        labels, features, label_features=GENRES, pair_features=["score"], **start["options"]
    )
    twin.update({"age": 31, "query": "bank heist"}, ["heat"], rewards=[0.5], pairs=[[0.9]])
    twin.add_labels({"coco": coco})
    twin.set_label_rows({"up": {"genre": ["family", "drama"], "year": 2009}})
    twin.update({"age": 8}, ["coco"], clicked=["coco"], pairs=[[0.4]])
    twin.set_labels({"up": up, "coco": coco})
    assert train(VERSION_2).learner.to_bytes() == twin.to_bytes()


@pytest.mark.parametrize("seed", range(6))
def test_a_replay_follows_label_rows_pairs_and_rewards_through_crashes(train, log, tmp_path, seed):
    rng, state = np.random.default_rng(seed), tmp_path / "state"

    def rows(ids):
        return {int(id): {"genre": GENRES["genre"][id % 3], "year": rng.normal()} for id in ids}

    ledger = ledger_of(
        log, Learner(rows(range(5)), 2, label_features=GENRES, pair_features=1, size=2)
    )
    ledger.save(state)
    for step in range(40):
        labels = ledger.learner.labels
        match rng.integers(8):
            case 0:
                ledger.add_labels(rows([100 + step]))
            case 1:
                ledger.set_labels(rows(rng.permutation(8)[:5]))
            case 2:
                ledger.set_labels(labels[::-1])
                ledger.set_label_rows(rows(labels[:2]))
            case 3:
                ledger.save(state)
            case 4:
                ledger = Ledger.load(state, log=log)
            case _:
                for i in range(25):
                    how = {"explore": "sample", "epsilon": 0.1, "seed": i, "propensities": True}
                    pairs = {label: [rng.normal()] for label in labels}
                    slate = ledger.select(numbers(rng), id=f"{step}-{i}", pairs=pairs, **how)
                    ledger.click(f"{step}-{i}", slate[0], reward=rng.choice([0, 0.25, 1]))
    trained = train(log)
    assert trained.learner.to_bytes() == ledger.learner.to_bytes()
    assert "not a copy" not in trained.said


def test_a_deep_decay_of_the_first_release_keeps_its_cells(train, log):
    """That release wrote this log, and its learner's file then had 449 bytes."""
    text = Path(__file__).with_name("first-decay.jsonl").read_text()
    log.write_text(text)
    assert len(train(log).learner.to_bytes()) == 449
    log.write_text(text.replace('"labels":', '"decay_frees_cells":true,"labels":'))
    assert len(train(log).learner.to_bytes()) < 449


def test_exploration_and_base_rate_together_give_the_first_releases_rule(train, log):
    serve(ledger_of(log), 10, 0)
    twin = Learner(5, 2, size=2, exploration=0.7, base_rate=0.1)
    assert train(log, "--exploration", 0.7, "--base-rate", 0.1).learner.options == twin.options
    assert not train(VERSION_1, "--size", 1).learner.options["sharing"]
    options = train(log, "--no-sharing", "--growth", 0.5, "--sampling", "centred").learner.options
    assert [options[name] for name in ("sharing", "growth", "sampling")] == [False, 0.5, "centred"]


def test_a_model_with_some_of_the_logs_features_takes_them_by_name(train, refused, saved):
    twin = Learner(["news"], {"region": ["south", "west"]}, size=1)
    learner = train(VERSION_1, *saved(twin)).learner
    assert learner.margins({"region": "south"})[0] > learner.margins({"region": "west"})[0]
    assert "not logged the model's features 'height'" in refused(
        VERSION_1, *saved(Learner(["news"], ["age", "height"], size=1))
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"rewards":[0.5]', '"rewards":[0.5,1]', "line 2: its 'rewards' must be a number from 0"),
        ('"propensities":[0.75]', '"propensities":["x"]', "line 2: its 'propensities' must be"),
        ('"pairs":[', '"pears":[', "line 2"),
        ('"rows":[', '"rows":[{},', "line 3: its 'rows' must be a list with a row for each label"),
        ('"rows":[', '"rose":[', "line 3: the model has label features"),
    ],
)
def test_a_broken_line_of_version_2_is_named(refused, log, old, new, words):
    log.write_text(VERSION_2.read_text().replace(old, new, 1))
    assert words in refused(log)
