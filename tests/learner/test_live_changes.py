"""A running learner gains features and categories, and changes its options."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from shortlist import Hashed, Learner, Ledger, Text

SCHEMA = {"age": float, "device": ["phone", "desk"]}


def row(random, **more):
    return {"age": random.normal(40, 9), "device": ["phone", "desk"][random.integers(2)], **more}


def teach(learners, rounds, seed=0, more=lambda random: {}, pair=None):
    random = np.random.default_rng(seed)
    for _ in range(rounds):
        x, shown = row(random, **more(random)), random.permutation(5)[:2].tolist()
        rewards = random.random(2) < expit((x["age"] - 40) / 9 * (np.array(shown) - 2))
        pairs = {"pairs": [{pair: random.normal(5, 1)} for _ in shown]} if pair else {}
        for learner in learners:
            learner.update(x, shown, rewards=rewards, **pairs)


ADDITIONS = {
    "numbers": lambda it: it.add_features(["income", "visits"]),
    "a schema": lambda it: it.add_features({"city": ["Oslo", "Lima"], "query": Text(16)}),
    "categories": lambda it: it.add_categories("device", ["tablet", "watch"]),
    "of labels": lambda it: it.add_features({"price": float, "kind": ["a"]}, of="label"),
    "of pairs": lambda it: it.add_features(["affinity"], of="pair"),
}


@pytest.mark.parametrize("addition", ADDITIONS)
@pytest.mark.parametrize("rounds", [0, 20, 300])
@pytest.mark.parametrize(
    "options",
    [{}, {"covariance": "diagonal", "missing": "mean"}, {"scaling": "unit"}, {"scaling": "none"}],
)
def test_rows_without_the_new_columns_are_treated_as_they_always_were(addition, rounds, options):
    grown, plain = (Learner(5, SCHEMA, size=2, **options) for _ in range(2))
    teach([grown, plain], rounds)
    ADDITIONS[addition](grown)
    loaded = Learner.from_bytes(grown.to_bytes())
    table = pd.DataFrame([row(np.random.default_rng(i)) for i in range(4)])
    for more in [0, 400]:
        teach([grown, plain, loaded], more, seed=1)
        for X in [table, table.to_dict("records"), table.to_numpy(), [[30.0, 1, 0]]]:
            np.testing.assert_allclose(grown.margins(X), plain.margins(X), rtol=1e-7, atol=1e-9)
            np.testing.assert_allclose(grown.widths(X), plain.widths(X), rtol=1e-7)
    assert loaded.to_bytes() == grown.to_bytes()


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("build", [Learner, Learner.paper])
def test_new_columns_are_those_of_a_learner_that_had_them_all_along(build, covariance):
    grown, whole = (build(4, d, size=2, scaling="none", covariance=covariance) for d in (3, 10))
    random = np.random.default_rng(0)
    X, Y = random.uniform(-0.3, 0.3, (80, 10)), random.random((80, 4)) < 0.4
    X[:40, 3:] = 0
    whole.update_full(X, Y)
    grown.update_full(X[:40, :3], Y[:40])
    grown.add_features(2)
    grown.add_features(5)
    grown.update_full(X[40:], Y[40:])
    assert grown.features == 10
    np.testing.assert_allclose(grown.margins(X), whole.margins(X), atol=1e-12)
    np.testing.assert_allclose(grown.widths(X), whole.widths(X), atol=1e-12)
    with pytest.raises(ValueError, match="x has 4 values"):
        grown.select([0.1] * 4)


@pytest.mark.parametrize(
    ("spec", "value"),
    [
        ({"new": float}, lambda high, u: 52_000 + 9000 * (high + u / 2)),
        ({"new": float}, lambda high, u: 1e-6 * (high - 0.5) * (1 + u)),
        ({"new": float}, lambda high, u: float(high)),
        ({"new": ["low", "high"]}, lambda high, u: "high" if high else "low"),
        ({"new": Text(64)}, lambda high, u: "A HIGH one" if high else "a low one"),
        (None, lambda high, u: "tablet" if high else "phone"),
    ],
)
def test_a_new_column_is_learned_whatever_its_units(spec, value):
    learner, random, hits = Learner(5, SCHEMA, size=1), np.random.default_rng(0), []
    teach([learner], 300)
    learner.decay(0.1)
    learner.add_features(spec) if spec else learner.add_categories("device", ["tablet"])
    for high in random.integers(2, size=1000):
        x = row(random) | {"new" if spec else "device": value(high, random.random())}
        slate = learner.select(x)
        hits.append(slate[0] == high)
        learner.update(x, slate, rewards=hits[-1:])
    assert np.mean(hits[-300:]) > 0.95


def play_with_a_new_number(value, of="row", rounds=2500):
    """The late share of hits, where the sign of z says which of two labels is liked."""
    learner, random, hits = Learner(2, 0, size=1), np.random.default_rng(0), []
    learner.update_many([[]] * 300, [[0], [1]] * 150, rewards=[[0.5]] * 300)
    learner.add_features(["new"], of=of)
    for t, z in enumerate(random.normal(size=rounds)):
        x = {"new": value(t, z)} if of == "row" else []
        pairs = None if of == "row" else [[value(t, -z)], [value(t, z)]]
        slate = learner.select(x, pairs=pairs)
        hits.append(slate[0] == (z > 0))
        learner.update(x, slate, rewards=hits[-1:])
        if t % 97 == 0:
            learner = Learner.from_bytes(learner.to_bytes())
    return np.mean(hits[-500:])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "value",
    [
        lambda t, z: 999_999 if t == 2 else 50 + 10 * z,
        lambda t, z: 99_999 if t == 29 else 2000 + 10 * z,
        lambda t, z: 2000 + 10 * z * (t >= 20),
        lambda t, z: 1e-300 if t < 3 else 1e30 if t == 3 else 5 + z,
    ],
)
def test_a_new_number_is_not_lost_to_its_first_values(value):
    assert play_with_a_new_number(value) > 0.9


@pytest.mark.parametrize("of", ["row", "pair"])
@pytest.mark.parametrize(
    "value",
    [
        lambda t, z: (50 + 10 * z) * (1 if t < 300 else 1000),
        lambda t, z: (50 + 10 * z) / (1 if t < 300 else 1000),
        lambda t, z: 2000 + 10 * z * (t >= 300),
    ],
)
def test_a_new_number_that_changes_later_is_rescaled_with_a_warning(value, of):
    with pytest.warns(UserWarning, match="feature 'new' did not suit its scaling"):
        assert play_with_a_new_number(value, of) > 0.9


@pytest.mark.parametrize("labels", [200, 2000])
def test_a_typo_in_one_labels_new_number_moves_no_other_label(labels):
    years, chances = np.random.default_rng(0).normal(2000, 10, (labels, 1)), []
    for typo in 2030, 20_300:
        learner, years[150] = Learner(labels, 0, size=1), typo
        learner.add_features(["year"], of="label")
        learner.set_label_rows(range(labels), years)
        learner.update_many([[]] * 100, np.arange(100)[:, None], rewards=years[:100] > 2000)
        chances.append(learner.predict_proba([])[100:150])
    np.testing.assert_allclose(*chances, atol=0.01)
    assert np.ptp(chances[1]) > 0.5


@pytest.mark.parametrize("of", ["label", "pair"])
def test_a_new_feature_of_labels_or_pairs_ranks_labels_that_were_never_shown(of):
    learner, random = Learner(400, 0, size=1), np.random.default_rng(0)
    learner.update_many([[]] * 300, [[0]] * 300, rewards=random.random((300, 1)) < 0.5)
    prices = random.uniform(100, 200, (400, 1))
    learner.add_features(["price"], of=of)
    if of == "label":
        learner.set_label_rows(range(400), prices)
    pairs = (lambda ids: {"pairs": prices[ids]}) if of == "pair" else (lambda ids: {})
    for k in range(1, 200):
        learner.update([], [k], rewards=prices[k] < 150, **pairs([k]))
    new = list(range(200, 400))
    chances = learner.predict_proba([], eligible=new, **pairs(new))
    assert chances[prices[new, 0] < 125].min() > 0.6 > 0.4 > chances[prices[new, 0] > 175].max()


def test_a_batch_equals_a_loop_while_a_new_number_is_being_fitted():
    loop, batch = (Learner(3, 1, size=1) for _ in range(2))
    X = np.random.default_rng(0).normal(50, 5, (600, 2))
    for learner in (loop, batch):
        learner.calibrate(X[:, :1])
        learner.add_features(1)
    for x in X:
        loop.update(x, [0], clicked=[0])
    for part in np.split(X, 60):
        batch.update_many(part, [[0]] * 10, clicked=[[0]] * 10)
    assert loop.to_bytes() == batch.to_bytes()


@pytest.mark.parametrize(
    ("features", "options", "call", "message"),
    [
        (SCHEMA, {}, lambda it: it.add_features(["age"]), "has the feature 'age' already"),
        (SCHEMA, {}, lambda it: it.add_features(2), "need names"),
        (2, {}, lambda it: it.add_features(["age"]), "give a count"),
        (Hashed(), {}, lambda it: it.add_features(["age"]), "nothing to add"),
        (SCHEMA, {}, lambda it: it.add_features({"query": Text()}), "full covariance"),
        (SCHEMA, {}, lambda it: it.add_features(["a"], of="item"), "of is"),
        (SCHEMA, {}, lambda it: it.add_features(5000, of="pair"), "4,096"),
        (SCHEMA, {"base_rate": 0.1}, lambda it: it.add_features(["a"], of="label"), "need sharing"),
        (SCHEMA, {}, lambda it: it.add_categories("age", [1]), "has no categories"),
        (SCHEMA, {}, lambda it: it.add_categories("os", [1]), "is unknown"),
        (SCHEMA, {}, lambda it: it.add_categories("device", ["tv", "desk"]), "repeats"),
        (SCHEMA, {}, lambda it: it.set_options(miss_cost=0.5), "between size and miss_cost"),
        (SCHEMA, {}, lambda it: it.set_options(size=3, base_rate=0.1), "base_rate cannot be"),
        (SCHEMA, {}, lambda it: it.set_options(missing="mean"), "missing cannot be changed"),
        (SCHEMA, {}, lambda it: it.add_features(["a", "a"]), "'a'"),
        (SCHEMA, {}, lambda it: it.set_options(size=3, exploration=-1), "exploration is -1"),
        (SCHEMA, {}, lambda it: it.set_options(max_size=3), "no effect"),
    ],
)
@pytest.mark.parametrize("logged", [False, True])
def test_a_change_that_is_refused_changes_nothing(
    tmp_path, features, options, call, message, logged
):
    learner = Learner(5, features, size=2, **options)
    ledger = Ledger(learner, log=tmp_path / "log")
    before = learner.to_bytes(), (tmp_path / "log").read_bytes()
    with pytest.raises(ValueError, match=message):
        call(ledger if logged else learner)
    assert (learner.to_bytes(), (tmp_path / "log").read_bytes()) == before
    assert learner.features == features


@pytest.mark.parametrize(
    ("build", "first", "change"),
    [
        (Learner, {"size": 2}, {"size": 4, "exploration": 0.1, "growth": 1.0, "unknown": "skip"}),
        (Learner, {"size": 2, "exploration": 0.7, "base_rate": 0.5}, {"sampling": "optimistic"}),
        (Learner, {"miss_cost": 0.5, "exploration": 0.3}, {"miss_cost": 0.8, "max_size": 2}),
        (Learner.paper, {"size": 2, "scaling": "unit", "alpha": 1}, {"alpha": 0.01, "size": 1}),
    ],
)
def test_a_changed_option_gives_the_learner_that_had_it_all_along(build, first, change):
    changed = build(5, SCHEMA, **first)
    always = build(5, SCHEMA, **changed.options | change)
    teach([changed, always], 300)
    changed.set_options(**change)
    changed.set_options(**changed.options)
    assert changed.to_bytes() == always.to_bytes()
    assert changed.select({"age": 3}, explore="sample", seed=1) == always.select(
        {"age": 3}, explore="sample", seed=1
    )


def test_options_that_rest_on_learning_stay_when_given_as_none():
    learner = Learner(5, SCHEMA, size=2, sharing=False, rescale=False)
    learner.set_options(sharing=None, rescale=None, size=3)
    assert [learner.options[name] for name in ("sharing", "rescale", "size")] == [False, False, 3]


def test_a_learner_that_gained_label_features_takes_its_own_options_back():
    learner = Learner(5, SCHEMA, size=2)
    learner.add_features(["price"], of="label")
    before = learner.to_bytes()
    learner.set_options(**learner.options)
    learner.set_options(prior_variance=None)
    assert learner.to_bytes() == before


@pytest.mark.parametrize("form", [list, np.array, lambda x: pd.Series(x, dtype=object)])
def test_an_encoded_row_keeps_its_meaning_when_there_come_to_be_as_many_names(form):
    learner = Learner(5, SCHEMA, size=2)
    teach([learner], 300)
    before = learner.margins([50, 0, 1])
    learner.add_features(["income"])
    assert learner.margins(form([50, 0, 1])) == pytest.approx(before)
    assert learner.margins([50, "desk", 0]) == pytest.approx(before)
    table = pd.DataFrame({"age": [50], "device": [None], "income": [1]})
    assert learner.margins(table)[0] == pytest.approx(learner.margins({"age": 50, "income": 1}))


def test_a_row_that_could_be_encoded_or_by_name_is_refused():
    learner = Learner(5, {"age": float, "tier": [0, 1]}, size=2)
    learner.add_features(["income"])
    with pytest.raises(ValueError, match="could be one for each name, or the columns from before"):
        learner.margins([50, 0, 1])
    assert learner.margins([50, 1, 900]).shape == (5,)


def test_bare_values_of_a_single_feature_are_still_taken_after_an_addition():
    learner = Learner({"a": 1.0, "b": 2.0}, 0, label_features=1, pair_features=["score"], size=2)
    before = learner.select([], pairs=[0.1, 0.9])
    learner.add_features(1, of="label")
    learner.add_features(["distance"], of="pair")
    after = learner.select([], pairs=[0.1, 0.9])
    assert (after.labels, after.scores) == (before.labels, pytest.approx(before.scores))
    learner.add_labels({"c": 2.0})
    assert learner.widths([], pairs={"b": 0.5, "c": 0.5}).std() == 0


def test_examination_applies_from_the_next_update():
    changed, always = Learner(5, SCHEMA, size=2), Learner(5, SCHEMA, size=2, examination=[1, 0.3])
    changed.set_options(examination=[1, 0.3])
    teach([changed, always], 30)
    assert changed.to_bytes() == always.to_bytes()


def test_assigning_to_an_option_is_refused_but_other_names_and_subclasses_are_free():
    class Own(Learner):
        pass

    learner, own = Learner(2, 0, size=1), Own(2, 0, size=1)
    with pytest.raises(AttributeError, match=r"set_options\(exploration="):
        learner.exploration = 0
    with pytest.raises(TypeError, match="'explore', which is no option"):
        learner.set_options(explore="none")
    learner.owner, own.exploration = "us", 0
    assert (pickle.loads(pickle.dumps(learner)).owner, own.exploration) == ("us", 0)


def test_pending_decisions_outlast_every_change_and_a_save(tmp_path):
    ledger, twin = Ledger(Learner(5, 1, size=2), clock=lambda: 0), Learner(5, 1, size=2)
    slates = [ledger.select([float(i)], id=i) for i in range(6)]
    for target in (ledger, twin):
        target.add_features(2)
        target.add_features(["affinity"], of="pair")
    ledger.click(9, 0)
    ledger.click(8, 0)
    ledger.set_options(window=5, capacity=1, size=3)
    twin.set_options(size=3)
    ledger.save(tmp_path / "state")
    loaded = Ledger.load(tmp_path / "state", log=tmp_path / "log")
    assert (loaded.window, loaded.capacity, loaded.stats()) == (5, 1, ledger.stats())
    for i, slate in enumerate(slates):
        twin.update([float(i), 0, 0], slate, clicked=[])
    for each in (ledger, loaded):
        assert each.settle(5) == 6
        assert each.learner.to_bytes() == twin.to_bytes()
    start = json.loads((tmp_path / "log").read_text().splitlines()[0])
    assert start["features"] == 1
    assert start["additions"] == [{"of": "row", "spec": 2}, {"of": "pair", "spec": ["affinity"]}]


def test_a_ledger_refuses_a_window_with_the_rest_of_its_call():
    ledger = Ledger(Learner(5, 1, size=2))
    with pytest.raises(ValueError, match="window is inf"):
        ledger.set_options(size=3, window=math.inf)
    with pytest.raises(ValueError, match="size is 0"):
        ledger.set_options(size=0, window=5)
    assert (ledger.window, ledger.learner.options["size"]) == (600, 2)
