"""Policies on a ledger's log: what each is asked, and how it is weighed."""

import json
import math
import pickle
from itertools import count

import numpy as np
import pytest

from shortlist import DataFileError, Hashed, Learner, Ledger, Text, evaluate, train

LABELS = ["a", "b", "c", "d", "e"]
EXPLORING = {"epsilon": 0.5, "propensities": True}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def serve(path, learner, requests=300, seed=0, **how):
    """Label "a" is liked where x is positive, and "b" elsewhere."""
    rng, ledger = np.random.default_rng(seed), Ledger(learner, log=path, clock=count().__next__)
    looks = learner.options["examination"] or [1] * 5
    for id in range(requests):
        x = rng.standard_normal(1)
        seeded = {"seed": id} if how.get("epsilon") or how.get("explore") == "sample" else {}
        for label, look in zip(ledger.select(x, id=id, **how, **seeded), looks, strict=False):
            if rng.random() < look * (0.8 if label == "ab"[int(x[0] < 0)] else 0.1):
                ledger.click(id, label)
    ledger.settle(math.inf)
    ledger.log_to(None)
    return learner


def decisions(path):
    lines = map(json.loads, path.read_text().splitlines())
    return [line for line in lines if line["type"] == "decision"]


def rewards(line):
    return np.isin(line["shown"], line["clicked"])


@pytest.fixture
def policy(tmp_path):
    return serve(tmp_path / "earlier.jsonl", Learner(LABELS, 1, size=2), 200, 1, **EXPLORING)


@pytest.mark.parametrize("how", [{"explore": "sample"}, {"explore": "optimistic", "epsilon": 0.2}])
def test_a_learner_is_weighed_by_its_own_propensities(path, policy, how):
    serve(path, Learner(LABELS, 1, size=2), explore="sample", propensities=True)
    terms = [
        rewards(it)
        @ (policy.propensities(it["row"]["values"], it["shown"], **how) / it["propensities"])
        for it in decisions(path)
    ]
    ips = evaluate(policy, path, **how).estimates["ips"]
    assert ips.value == pytest.approx(np.mean(terms), rel=0.01)


def test_a_learner_and_a_function_that_asks_it_have_the_same_weights(path, policy):
    serve(path, Learner(LABELS, 1, size=2), exclude=["c"], **EXPLORING)
    direct = evaluate(policy, path, epsilon=0.1)
    asking = evaluate(
        lambda x, ids: policy.select(x, eligible=ids, explore="none"), path, epsilon=0.1
    )
    for name in "ips", "snips":
        assert asking.estimates[name].value == pytest.approx(direct.estimates[name].value)
    assert direct.verdict == asking.verdict == "better"


def test_exposures_are_used_only_with_the_examination_that_they_were_computed_with(path):
    serve(path, Learner(LABELS, 1, size=2, examination=[1, 0.5]), **EXPLORING)
    looks, log = {"a": 1, "b": 0.5}, decisions(path)
    pooled = [
        rewards(it) @ (np.array([looks.get(id, 0) for id in it["shown"]]) / it["exposures"])
        for it in log
    ]
    placed = [rewards(it) @ (np.equal(it["shown"], ["a", "b"]) / it["propensities"]) for it in log]
    for examination, terms in [([1, 0.5, 0.5], pooled), (None, placed), ([1, 0.6], placed)]:
        it = evaluate(lambda x, ids: ["a", "b"], path, examination=examination)
        assert it.estimates["ips"].value == pytest.approx(np.mean(terms))
        assert all(each.low < 0.45 * 1.5 < each.high for each in it.estimates.values())


def test_with_learn_a_copy_is_scored_and_then_taught(path):
    serve(path, Learner(LABELS, 1, size=2), **EXPLORING)
    fresh, copy, terms = Learner(LABELS, 1, size=2), Learner(LABELS, 1, size=2), []
    for it in decisions(path):
        x = it["row"]["values"]
        chances = copy.propensities(x, it["shown"], explore="none")
        terms.append(rewards(it) @ (chances / it["propensities"]))
        copy.update(x, it["shown"], clicked=it["clicked"])
    before = fresh.to_bytes()
    assert evaluate(fresh, path, learn=True).estimates["ips"].value == pytest.approx(np.mean(terms))
    assert fresh.to_bytes() == before


@pytest.mark.parametrize("tick", [1, 0.02], ids=["a fine clock", "a coarse clock"])
def test_a_policy_gets_the_catalogue_of_the_moment_of_the_decision(path, tick):
    learner, now, expected, asked = Learner([0, 1, 2], 0, size=1), 0, [], []
    ledger = Ledger(learner, window=40 * tick, log=path, clock=lambda: now)
    for id in range(200):
        now = math.floor(id * tick)
        if id % 50 == 0:
            ledger.add_labels([3 + id // 50])
            ledger.remove_labels([id // 50])
        expected.append(learner.labels)
        ledger.select([], id=id, seed=id, epsilon=1, propensities=True)
    ledger.settle(math.inf)
    evaluate(lambda x, ids: asked.append(ids) or ids[:1], path)
    assert asked == expected
    uniform = evaluate(Learner(7, 0, size=1), path, epsilon=1)
    assert (uniform.max_weight, uniform.effective_size) == pytest.approx((1, 200))
    with_new_labels = evaluate(Learner(3, 0, size=1), path, epsilon=1, learn=True)
    assert with_new_labels.effective_size == pytest.approx(200)


def test_a_requests_size_and_eligible_ids_bind_the_policy(path):
    serve(path, Learner(LABELS, 1, size=1), size=2, eligible=["a", "b", "e"], **EXPLORING)
    it = evaluate(Learner(["a", "b", "z"], 1, size=1), path, epsilon=1)
    assert it.unsupported == 0
    assert it.clicks.low < 0.9 < it.clicks.high < 1.2


def test_a_function_is_given_rows_by_name(path):
    features = {"age": float, "region": ["north", "south"], "query": Text()}
    ledger, rows = Ledger(Learner(LABELS, features, size=1), log=path), []
    ledger.select({"age": 31, "region": "south", "query": "hats"}, id=0, **EXPLORING)
    ledger.settle(math.inf)
    evaluate(lambda x, ids: rows.append(x) or ids[:1], path)
    assert (rows[0]["age"], rows[0]["region"]) == (31, "south")


def test_hashed_features_and_graded_rewards_are_read(path):
    ledger = Ledger(Learner(LABELS, Hashed(), size=1), log=path)
    for id in range(20):
        slate = ledger.select([f"user{id}"], id=id, epsilon=1, seed=id, propensities=True)
        ledger.click(id, slate[0], reward=0.25)
    ledger.settle(math.inf)
    for policy in Learner(LABELS, Hashed(), size=1), lambda x, ids: ["a"]:
        assert evaluate(policy, path, epsilon=1).estimates["ips"].value == pytest.approx(0.25)


def test_pair_features_need_the_rows_of_all_eligible_labels(path, tmp_path):
    def new():
        rows = {id: [at] for at, id in enumerate(LABELS)}
        return Learner(rows, 0, label_features=1, pair_features=1, size=1)

    rng, policy, bare = np.random.default_rng(0), new(), tmp_path / "bare.jsonl"
    ledger, recorder = Ledger(new(), log=path), Ledger(new(), log=bare)
    for id in range(600):
        pairs = rng.standard_normal((5, 1))
        slate = ledger.select([], id=id, pairs=pairs, epsilon=1, seed=id, propensities=True)
        own = pairs[[LABELS.index(slate[0])]]
        recorder.record([], list(slate), id=id, pairs=own, propensities=[0.2])
        if own[0, 0] > 0:
            ledger.click(id, slate[0])
        other = rng.standard_normal((1, 1))
        policy.update([], [LABELS[id % 5]], rewards=[other[0, 0] > 0], pairs=other)
    ledger.settle(math.inf)
    recorder.settle(math.inf)
    it = evaluate(policy, path)
    assert it.verdict == "better"
    assert it.clicks.value == pytest.approx(1 - 0.5**5, abs=0.08)
    with pytest.raises(DataFileError, match=r"pair rows of all the eligible.*propensities=True"):
        evaluate(policy, bare)
    assert evaluate(Learner(LABELS, 0, size=1), path).requests == 600


@pytest.mark.parametrize(
    ("how", "problem"),
    [({"explore": "sample"}, "no propensities"), ({"propensities": True}, "never explored")],
)
def test_a_log_that_cannot_speak_is_told_what_to_log(path, policy, how, problem):
    serve(path, Learner(LABELS, 1, size=2), 20, **how)
    with pytest.raises(DataFileError, match=rf"{problem}.*epsilon=0.05, propensities=True"):
        evaluate(policy, path)


def test_requests_from_before_propensities_were_logged_are_left_out(path, policy):
    serve(path, serve(path, Learner(LABELS, 1, size=2), 30), 50, **EXPLORING)
    with pytest.warns(UserWarning, match="left out 30 requests without propensities"):
        assert evaluate(policy, path).requests == 50


def test_the_user_is_warned_of_what_would_mislead(path):
    logger = serve(path, Learner(LABELS, 1, size=2), 50, **EXPLORING)
    with pytest.warns(UserWarning, match="if it was trained on it"):
        evaluate(logger, path)
    with pytest.warns(UserWarning, match="more labels than were logged in 100% of the requests"):
        evaluate(Learner(LABELS, 1, size=3), path)
    serve(path, logger, 5, pin={0: "c"}, **EXPLORING)
    with pytest.warns(UserWarning, match="5 requests had pins"):
        evaluate(Learner(LABELS, 1, size=2), path)


def test_progress_counts_the_requests(path, policy):
    serve(path, Learner(LABELS, 1, size=2), **EXPLORING)
    told = []
    evaluate(policy, path, progress=told.append)
    assert told == [256, 300]


@pytest.mark.parametrize(
    ("policy", "options", "error", "message"),
    [
        (["a"], {}, TypeError, "policy is of type list"),
        (Learner(5, 1, size=2), {}, DataFileError, "has none of its labels"),
        (Learner(LABELS, 3, size=2), {}, DataFileError, "are not the model's"),
        (Learner(LABELS, 1, miss_cost=0.5), {"explore": "sample"}, ValueError, "chosen length"),
        (Learner([], 1, size=2), {}, DataFileError, "has no labels"),
        (lambda x, ids: None, {}, TypeError, "returned None"),
        (lambda x, ids: "a", {}, TypeError, "returned 'a'"),
        (lambda x, ids: ["a", "a"], {}, ValueError, "repeats the label 'a'"),
        (lambda x, ids: {}["own"], {}, KeyError, "own"),
        (lambda x, ids: ids, {"learn": True}, ValueError, "no effect on a function"),
        (lambda x, ids: ids, {"explore": "sample"}, ValueError, "no effect on a function"),
        (lambda x, ids: ids, {"explore": "wild"}, ValueError, "explore"),
        (lambda x, ids: ids, {"epsilon": 1.5}, ValueError, "epsilon is 1.5"),
        (lambda x, ids: ids, {"confidence": 95}, ValueError, "confidence is 95"),
        (lambda x, ids: ids, {"confidence": "high"}, TypeError, "confidence"),
        (lambda x, ids: ids, {"examination": [1, 0]}, ValueError, r"examination\[1\]"),
        (lambda x, ids: ids, {"epsilom": 1}, TypeError, "epsilom"),
    ],
)
def test_bad_arguments_are_refused(path, policy, options, error, message):
    serve(path, Learner(LABELS, 1, size=2), 5, **EXPLORING)
    with pytest.raises(error, match=message):
        evaluate(policy, path, **options)


def test_a_log_with_nothing_settled_says_so(path, policy):
    Ledger(Learner(LABELS, 1, size=2), log=path).select([1.0], id=0, **EXPLORING)
    with pytest.raises(DataFileError, match="only when it settles"):
        evaluate(policy, path)


def test_features_and_an_examination_that_came_later_apply_from_then_on(path):
    ledger = Ledger(Learner(LABELS, ["age"], size=2), log=path, clock=count().__next__)
    for id in range(40):
        if id == 20:
            ledger.add_features(["height"])
            ledger.set_options(examination=[1, 0.5])
        row = {"age": id} | ({"height": 2} if id >= 20 else {})
        ledger.click(id, ledger.select(row, id=id, seed=id, **EXPLORING)[1])
    ledger.settle(math.inf)
    terms = [
        1.5 / 5 / it["exposures"][1] if it["id"] >= 20 else 1 / 5 / it["propensities"][1]
        for it in decisions(path)
    ]
    for policy in Learner(LABELS, ["age"], size=2), lambda x, ids: ids[:2]:
        it = evaluate(policy, path, epsilon=1, examination=[1, 0.5])
        assert it.estimates["ips"].value == pytest.approx(np.mean(terms))


def test_a_function_that_breaks_a_requests_bounds_is_warned_of(path):
    serve(path, Learner(LABELS, 1, size=2), 50, exclude=["c"], **EXPLORING)
    with pytest.warns(UserWarning, match="50 requests the policy returned ids .* such as 'c'"):
        evaluate(lambda x, ids: ["a", "c"], path)
    with pytest.warns(UserWarning, match="more labels than were logged in 100% of the requests"):
        evaluate(lambda x, ids: ids, path)


def test_a_recorded_slate_says_that_it_had_rules(path):
    learner = Learner(LABELS, 0, size=2)
    ledger, slate = Ledger(learner, log=path), learner.select([], pin={0: "c"}, **EXPLORING)
    ledger.record([], pickle.loads(pickle.dumps(slate)), id=0)
    ledger.settle(math.inf)
    assert decisions(path)[0]["rules"] == ["pin"]


@pytest.mark.parametrize("of", ["row", "pair"])
@pytest.mark.parametrize("spec", [["height"], 1], ids=["named", "counted"])
@pytest.mark.parametrize("declared", [True, False])
def test_a_model_with_todays_features_takes_a_log_that_gained_one(path, of, spec, declared):
    def new():
        return Learner(LABELS, 1 if spec == 1 else ["age"], size=1)

    ledger = Ledger(new(), log=path, window=5, clock=count().__next__)
    for id in range(40):
        if id == 20:
            ledger.add_features(spec, of=of)
        x = [id, 2] if id >= 20 and of == "row" else [id]
        pairs = np.eye(5, 1) if id >= 20 and of == "pair" else None
        ledger.select(x, id=id, pairs=pairs, seed=id, epsilon=1, propensities=True)
    ledger.settle(math.inf)
    model = new()
    model.add_features(spec, of=of)
    if declared:
        model = Learner(LABELS, model.features, pair_features=model.pair_features, size=1)
    it = evaluate(model, path, epsilon=1)
    assert (it.requests, it.effective_size) == pytest.approx((40, 40))
    assert train(path, model=model).decisions == 40


def test_an_empty_slate_that_was_recorded_needs_no_pair_rows(path):
    learner = Learner(LABELS, 0, pair_features=1, size=1)
    ledger = Ledger(learner, log=path)
    for id in range(20):
        pairs = {label: [k] for k, label in enumerate(LABELS) if id != 7}
        ledger.record([], learner.select([], pairs=pairs, seed=id, **EXPLORING), id=id)
    ledger.settle(math.inf)
    assert evaluate(learner, path).requests == 20
