"""A number that the warm-up misjudged gets a scaling later, and any other column is left alone."""

import copy
import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from shortlist import Hashed, Learner, Ledger, datasets

CITIES = list("abcdefghij")
# From the round, the true value and a uniform draw to the value that is sent.
FAULTS = {
    "optional": lambda t, age, u: age if u < 0.4 else None,
    "late": lambda t, age, u: age if t > 900 else None,
    "barely moving": lambda t, age, u: age if t > 300 else 18 + t / 1e4,
    "constant": lambda t, age, u: age + 2000 if t > 300 else 2040,
    "larger units": lambda t, age, u: age * 365 if t > 1500 else age,
    "smaller units": lambda t, age, u: age / 100 if t > 1500 else age,
    "shifted": lambda t, age, u: age + 273 if t > 1500 else age,
}
# The features, and the row for an age, a city and a number that says nothing.
FORMS = {
    "schema": ({"age": float, "city": CITIES}, lambda a, c, _: {"age": a or 0, "city": CITIES[c]}),
    "hashed": (Hashed(), lambda a, c, _: {"age": a, "city": CITIES[c]}),
    "dense": (["noise", "age", "city"], lambda a, c, noise: [noise, a or 0, c]),
}


def stream(fault, form, rounds):
    """Rows, the ages that were sent, and each of three labels' chances."""
    rng = np.random.default_rng(0)
    z, noise, u = *rng.normal(size=(2, rounds)), rng.random(rounds)
    ages = [FAULTS[fault](t, 40 + 12 * z[t], u[t]) for t in range(rounds)]
    X = list(map(FORMS[form][1], ages, rng.integers(10, size=rounds).tolist(), noise))
    return X, ages, expit(np.outer(z, [-2, 0, 2]) - [1.5, 0.5, 1.5])


def warnings_of(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments, **options)
    return [str(each.message) for each in caught]


def clicks(chances):
    return np.random.default_rng(1).random(chances.shape) < chances


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("form", FORMS)
def test_a_misjudged_number_is_learned_from_and_named_once(fault, form):
    X, ages, chances = stream(fault, form, 6000)
    learner, shown = Learner(3, FORMS[form][0], size=1), []

    def serve():
        for x, y in zip(X, clicks(chances), strict=True):
            shown.append(learner.select(x)[0])
            learner.update(x, shown[-1:], rewards=y[shown[-1:]])

    [message] = warnings_of(serve)
    assert message.startswith("the feature 'age' did not suit its scaling")
    late = [t for t in range(4000, 6000) if ages[t]]
    assert chances[late, np.take(shown, late)].sum() > 0.93 * chances[late].max(axis=1).sum()


def graded(z, steps):
    return np.take(steps, np.digitize(z, [-1, -0.3, 0.3, 1]))


def absent(values, share):
    return values * (np.random.default_rng(2).random(len(values)) > share)


LATE = np.arange(6000) > 1500
# The features, and what is sent for standard normal values.
OTHER_FAULTS = {
    "stars": (["it"], lambda z: graded(z, [20, 40, 60, 80, 100]) / np.where(LATE, 20, 1)),
    "tiers": (["it"], lambda z: graded(z, [199, 499, 799, 999, 1499]) / np.where(LATE, 100, 1)),
    "a quarter": (["it"], lambda z: (40 + 12 * z) / np.where(LATE, 4, 1)),
    "metres for feet": (["it"], lambda z: (40 + 12 * z) / np.where(LATE, 3.28, 1)),
    "seldom absent": (["it"], lambda z: absent((2000 + 8 * z).round(), 0.05)),
    "small and whole": (["it"], lambda z: absent((22 + 2 * z).round(), 0.3)),
    "late bands": (Hashed(), lambda z: graded(z - 0.5, [18, 25, 35, 50, 65]) * LATE),
}


@pytest.mark.parametrize("fault", OTHER_FAULTS)
def test_steps_mild_changes_and_rare_absences_are_found_too(fault):
    (features, send), z = OTHER_FAULTS[fault], np.random.default_rng(0).normal(size=6000)
    sent = send(z)
    X, chances = [{"it": float(x)} for x in sent], expit(np.outer(z, [-2, 2]))
    learner = Learner(2, features, size=1)
    [message] = warnings_of(learner.update_full, X, clicks(chances))
    assert "'it'" in message
    late = np.flatnonzero(sent[4000:]) + 4000
    shown = learner.select_many([X[t] for t in late], explore="none").indices[:, 0]
    assert chances[late, shown].sum() > 0.96 * chances[late].max(axis=1).sum()


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("fault", ["larger units", "smaller units", "shifted"])
def test_what_was_learned_survives_a_change_of_units(fault, covariance):
    X, _, chances = stream(fault, "dense", 2304)
    learner = Learner(3, 3, size=1, covariance=covariance)
    learner.update_full(X[:1500], clicks(chances)[:1500])
    # Only the first label is shown meanwhile.
    with pytest.warns(UserWarning, match="the feature in column 1 "):
        learner.update_many(X[1500:], [[0]] * 804, rewards=clicks(chances)[1500:, :1])
    assert np.abs(learner.predict_proba(X[1600:]) - chances[1600:]).mean(axis=0).max() < 0.06


def test_a_burst_of_stray_values_is_passed_over_and_leaves_the_scaling_as_it_was():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1))
    X[600:680] += 1000
    learner, widths = Learner(1, 1, size=1), []
    for rows in np.split(X, [600, 680]):
        assert not warnings_of(look_at, learner, rows)
        widths.append(learner.widths([1000.0])[0])
    assert widths[0] == widths[2] > widths[1]


def test_numbers_that_all_begin_late_are_scaled_as_if_they_had_been_there():
    X = np.random.default_rng(0).normal(5, np.geomspace(0.01, 100, 40), (1600, 40))
    late, calibrated = Learner(1, 40, size=1), Learner(1, 40, size=1)
    calibrated.calibrate(X)
    assert len(warnings_of(look_at, late, np.r_[np.zeros((256, 40)), X])) == 40
    assert late.widths(X).mean() == pytest.approx(calibrated.widths(X).mean(), rel=0.05)


def look_at(learner, X):
    """Rounds with nothing shown, from which only the scaling learns."""
    learner.update_many(X, [[]] * X.shape[0], clicked=[[]] * X.shape[0])


def test_an_optional_number_is_told_from_the_weights_of_a_text():
    rng = np.random.default_rng(0)
    X = [
        {f"word {k}": rng.uniform(0.1, 0.6) for k in rng.integers(300, size=6)} for _ in range(3000)
    ]
    for x in X[::3]:
        x["price"] = rng.uniform(5, 25)
    learner = Learner(1, Hashed(), size=1)
    [message] = warnings_of(look_at, learner, np.array(X))
    assert "'price'" in message


def test_a_number_that_was_always_missing_is_learned_from():
    X, ages, chances = stream("late", "schema", 3000)
    X = [x | {"age": age} for x, age in zip(X, ages, strict=True)]
    learner = Learner(3, FORMS["schema"][0], size=1, missing="mean")
    with pytest.warns(UserWarning, match="'age'"):
        learner.update_full(X, clicks(chances))
    assert np.abs(learner.predict_proba(X[1000:]) - chances[1000:]).mean() < 0.05


@pytest.mark.parametrize("fault", ["late", "barely moving", "larger units", "smaller units"])
def test_a_misjudged_pair_feature_is_learned_from(fault):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(5000, 8))
    chances, earned = expit(2 * z - 2), []
    learner = Learner(8, 0, size=1, pair_features=["score"])

    def serve():
        for t, y in enumerate(clicks(chances)):
            slate = learner.select([], pairs=[FAULTS[fault](t, 40 + 12 * v, 0) or 0 for v in z[t]])
            learner.update([], slate, rewards=y[slate.labels])
            earned.append(chances[t, slate[0]])

    [message] = warnings_of(serve)
    assert message.startswith("the pair feature 'score'")
    assert sum(earned[3000:]) > 0.97 * chances[3000:].max(axis=1).sum()


@pytest.mark.parametrize("features", [["noise", "price"], Hashed(64)])
def test_a_label_feature_that_only_later_labels_have_is_learned_from(features):
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    rows = [
        {"noise": rng.normal(), "price": 900 + 100 * z[k] if k >= 100 else 0} for k in range(3000)
    ]
    learner = Learner(dict(enumerate(rows[:100])), 0, size=5, label_features=features)

    def serve():
        for t in range(3000):
            if t >= 400 and t % 100 == 0:
                learner.set_labels({k: rows[k] for k in range(t - 300, t - 200)})
            slate = learner.select([])
            learner.update([], slate, rewards=rng.random(5) < expit(z[slate.labels] - 2))

    [message] = warnings_of(serve)
    assert message.startswith("the label feature 'price'")
    learner.set_labels({k: rows[k] for k in range(2800, 3000)})
    assert np.corrcoef(learner.margins([]), z[2800:])[0, 1] > 0.9


def sound_columns(rng, n=6000):
    def words(vocabulary, length):
        chances = 1 / np.arange(1, vocabulary + 1)
        drawn = rng.choice(vocabulary, n * length, p=chances / chances.sum())
        return sparse.csr_array((np.ones(n * length), (np.arange(n).repeat(length), drawn)))

    counts = words(1000, 40)
    tfidf = counts * (1 + np.log(n / (1 + (counts > 0).sum(axis=0))))
    return {
        "normal": rng.normal(size=(n, 20)),
        "heavy tails": np.c_[rng.standard_cauchy((n, 10)), rng.lognormal(0, 2, (n, 10))],
        "dense counts": rng.poisson(np.geomspace(0.001, 50, 30), (n, 30)),
        "sparse counts": rng.geometric(0.15, (n, 12)) * (rng.random((n, 12)) < 0.1),
        "flags": np.c_[rng.random((n, 20)) < np.geomspace(0.001, 0.99, 20), rng.random((n, 9))],
        "rectified": np.maximum(0, rng.normal(np.linspace(-2, 1, 30), 1, (n, 30))),
        "words": counts,
        "tf-idf": tfidf,
        "tf-idf, sum 1": tfidf / tfidf.sum(axis=1)[:, None],
        "tf-idf, length 1": tfidf / np.sqrt((tfidf**2).sum(axis=1))[:, None],
        "few weighted words": words(30, 3) * np.linspace(1.2, 5, 30),
        "very heavy tails": np.c_[rng.zipf(1.5, (n, 15)), rng.lognormal(0, 3, (n, 15))],
    }


SOUND = sound_columns(np.random.default_rng(0))


def assert_left_alone(X, calibrate=False):
    on, off = (Learner(1, X.shape[1], size=1, rescale=rescale) for rescale in (True, False))
    for learner in on, off:
        if calibrate:
            learner.calibrate(X)
        assert not warnings_of(look_at, learner, X)
    assert on.widths(X).tolist() == off.widths(X).tolist()


@pytest.mark.parametrize("kind", SOUND)
def test_counts_weights_and_sound_columns_keep_their_scaling(kind):
    assert_left_alone(SOUND[kind])


def test_a_calibrated_column_may_sweep_its_range_slowly():
    t = np.arange(8000.0)
    assert_left_alone(np.c_[t, t % 3000, np.sin(t / 900), t // 400], calibrate=True)


def test_the_public_streams_keep_their_scaling(real_data):
    paths = sorted((real_data / "streams").glob("*.npz"))
    assert paths
    for path in paths:
        X = datasets.load(path).X
        assert_left_alone((X if isinstance(X, np.ndarray) else X.to_scipy())[:8000])


@pytest.mark.filterwarnings("ignore:the feature")
@pytest.mark.parametrize("fault", ["optional", "late", "smaller units"])
@pytest.mark.parametrize("form", FORMS)
def test_batches_reloads_and_failed_calls_change_nothing_of_a_rescale(fault, form):
    X, _, chances = stream(fault, form, 2400)
    loop, Y = Learner(3, FORMS[form][0], size=1), clicks(chances)
    batches = copy.copy(loop)
    for start in range(0, 2400, 60):
        rows, rewards = X[start : start + 60], Y[start : start + 60, :2]
        for x, y in zip(rows, rewards, strict=True):
            loop.update(x, [0, 1], rewards=y)
        with pytest.raises(ValueError, match="row 59"):
            batches.update_many(rows, [[0, 1]] * 60, rewards=[*rewards[:-1], [2, 2]])
        batches.update_many(rows, [[0, 1]] * 60, rewards=rewards)
        assert batches.to_bytes() == loop.to_bytes()
        batches = copy.copy(batches)


def test_a_ledger_warns_as_it_settles_and_a_saved_model_does_not_warn_again():
    X = (
        np.random.default_rng(0).normal(size=(4000, 1))
        * 1000.0 ** (np.arange(4000) // 1000)[:, None]
    )
    ledger = Ledger(Learner(2, ["size"], size=1))
    for i, x in enumerate(X[:2000]):
        ledger.select(x, id=i)
    [message] = warnings_of(ledger.settle, np.inf)
    assert "'size'" in message
    loaded = copy.copy(ledger.learner)
    before = loaded.widths([1e7])
    assert not warnings_of(look_at, loaded, X[2000:])
    assert (loaded.widths([1e7]) < before).all()
