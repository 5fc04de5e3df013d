"""One list of bad calls, made on every kind of learner. Each gets its error and changes nothing."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kinds import KINDS, each_kind, rows
from shortlist import Hashed, Learner

x, X = rows(1)[0], rows(3)


def spoiled(array, value):
    array = array.copy()
    array.flat[-1] = value
    return array


ROW_CALLS = {
    "select": lambda it, x: it.learner.select(x),
    "update": lambda it, x: it.learner.update(x, [it.a], clicked=[]),
    "margins": lambda it, x: it.learner.margins(x),
    "widths": lambda it, x: it.learner.widths(x),
    "predict_proba": lambda it, x: it.learner.predict_proba(x),
}
MATRIX_CALLS = {
    "select_many": lambda it, X: it.learner.select_many(X),
    "update_many": lambda it, X: it.learner.update_many(X, [[it.a]] * 3, clicked=[[it.a]] * 3),
    "update_full": lambda it, X: it.learner.update_full(X, np.ones((3, 6))),
    "margins": lambda it, X: it.learner.margins(X),
}
BAD_ROWS = {
    "NaN": (spoiled(x, np.nan), ValueError, 'NaN.* column 3.*missing="mean"'),
    "infinity": (spoiled(x, -np.inf), ValueError, "-inf in column 3"),
    "1e300": (spoiled(x, 1e300), ValueError, "1e300 in column 3.*1e30"),
    "just over 1e30": (spoiled(x, np.nextafter(1e30, 2e30)), ValueError, "column 3.*1e30"),
    "sparse infinity": (sparse.csr_matrix(spoiled(x, np.inf)), ValueError, "inf in column 3"),
    "short": (x[:3], ValueError, "x has 3 values"),
    "long": (np.zeros(5), ValueError, "x has 5 values"),
    "long and sparse": (sparse.csr_matrix(np.zeros(5)), ValueError, "x has 5 columns"),
    "three dimensions": (np.zeros((1, 1, 4)), ValueError, r"shape \(1, 1, 4\)"),
    "complex": (x.astype(complex), TypeError, "complex128"),
    "complex in a list": ([0, 0, 0, np.complex64(1j)], TypeError, "of type"),
    "dates": (np.zeros(4, "M8[ns]"), TypeError, "datetime64"),
    "a date in a list": ([0, 0, 0, np.datetime64(0, "ns")], TypeError, "of type"),
    "a bare string": ("abcd", TypeError, "x is of type str"),
    "a number": (0.5, TypeError, "x is of type float"),
    "None": (None, TypeError, "x is of type NoneType"),
}
BAD_MATRICES = {
    "NaN in the last row": (spoiled(X, np.nan), ValueError, "row 2: .*NaN.* column 3"),
    "1e300 in the last row": (spoiled(X, 1e300), ValueError, "row 2: .*1e300 in column 3"),
    "sparse infinity": (sparse.csr_array(spoiled(X, np.inf)), ValueError, "row 2: .*inf"),
    "a short last row": ([x, x, x[:3]], ValueError, "row 2: x has 3 values"),
    "a last row of None": ([x, x, None], TypeError, "row 2: x is of type NoneType"),
    "too few columns": (X[:, :3], ValueError, "X has 3 columns"),
    "complex": (X.astype(complex), TypeError, "complex128"),
}


def update(shown, **outcome):
    return lambda it: it.learner.update(x, it.ids(shown), **it.outcome(outcome))


def update_many(shown, **outcome):
    return lambda it: it.learner.update_many(X, it.ids(shown), **it.outcome(outcome))


def update_full(Y):
    return lambda it: it.learner.update_full(X, Y)


def select(**options):
    return lambda it: it.learner.select(x, **it.outcome(options))


def select_many(**options):
    return lambda it: it.learner.select_many(X, **it.outcome(options))


def call(name, argument):
    return lambda it: getattr(it.learner, name)(it.ids(argument))


# These stand for two labels of the learner at hand, one that it lacks, and one of the other type.
A, B, UNKNOWN, OTHER = object(), object(), object(), object()
endless = itertools.repeat
BAD_CALLS = {
    "unknown shown": (update([A, UNKNOWN], clicked=[]), ValueError, "shown .*unknown label .*99"),
    "shown of the other type": (update([OTHER], clicked=[]), ValueError, "ids are of type"),
    "repeated shown": (update([A, B, A], clicked=[]), ValueError, "shown repeats"),
    "shown as a string": (update("news", clicked=[]), TypeError, "shown is 'news'.*list of ids"),
    "shown as a set": (update({0}, clicked=[]), TypeError, "display order"),
    "a float id": (update([1.0], clicked=[]), TypeError, "shown is 1.0"),
    "an id beyond 64 bits": (update([2**63], clicked=[]), ValueError, "9223372036854775808"),
    "a click that was not shown": (update([A], clicked=[B]), ValueError, "not shown"),
    "an unknown click": (update([A], clicked=[UNKNOWN]), ValueError, "clicked .*unknown"),
    "a repeated click": (update([A], clicked=[A, A]), ValueError, "clicked repeats"),
    "clicked as a string": (update([A], clicked="news"), TypeError, "clicked is 'news'"),
    "a bool in clicked": (update([A], clicked=[True]), TypeError, "rewards"),
    "bools in clicked": (update([A], clicked=np.array([False])), TypeError, "rewards"),
    "clicked as a bool": (update([A], clicked=True), TypeError, "rewards"),
    "no outcome": (update([A]), ValueError, "exactly one of clicked"),
    "two outcomes": (update([A], clicked=[], rewards=[0]), ValueError, "exactly one of clicked"),
    "too few rewards": (update([A, B], rewards=[1]), ValueError, "1 values, but 2"),
    "a reward of 2": (update([A, B], rewards=[1, 2]), ValueError, r"rewards\[1\] is 2"),
    "a negative reward": (update([A], rewards=[-0.1]), ValueError, r"rewards\[0\] is -0.1"),
    "a reward of NaN": (update([A], rewards=[np.nan]), ValueError, r"rewards\[0\] is NaN"),
    "a reward as text": (update([A], rewards=["1"]), TypeError, "reward is '1'"),
    "rewards as a dict": (update([A], rewards={0: 1}), TypeError, "rewards is"),
    "unknown eligible": (select(eligible=[UNKNOWN]), ValueError, "eligible .*unknown"),
    "unknown exclude": (select(exclude=[UNKNOWN]), ValueError, "exclude .*unknown"),
    "eligible as a string": (select(eligible="news"), TypeError, "eligible is 'news'"),
    "exclude as a mask": (select(exclude=np.ones(6, bool)), TypeError, "exclude is True"),
    "a negative size": (select(size=-1), ValueError, "size is -1"),
    "a size of 1.5": (select(size=1.5), TypeError, "size is 1.5"),
    "a size of True": (select(size=True), TypeError, "size is True"),
    "an unknown explore": (select(explore="greedy"), ValueError, "explore is 'greedy'.*sample"),
    "explore as None": (select(explore=None), TypeError, "explore is None.*sample"),
    "a seed with no sample": (select(seed=1), ValueError, "seed has no effect"),
    "a negative seed": (select(explore="sample", seed=-1), ValueError, "seed is -1"),
    "no threads": (select_many(threads=0), ValueError, "threads is 0"),
    "too few filters": (select_many(eligible=[[A], [A]]), ValueError, "2 rows, but X has 3"),
    "a bad last filter": (select_many(exclude=[[], [], [UNKNOWN]]), ValueError, "row 2: exclude"),
    "endless filters": (select_many(eligible=endless([])), ValueError, "eligible has more rows"),
    "endless sizes": (select_many(size=endless(1)), ValueError, "size has more rows"),
    "too few slates": (update_many([[A]], clicked=[[]] * 3), ValueError, "shown has 1 rows"),
    "too many clicks": (update_many([[A]] * 3, clicked=[[]] * 4), ValueError, "clicked has 4"),
    "endless clicks": (update_many([[A]] * 3, clicked=endless([])), ValueError, "more rows"),
    "endless slates": (update_many(endless([]), clicked=[[]] * 3), ValueError, "more rows"),
    "slates as a set": (update_many({(0,), (1,), (2,)}, clicked=[[]] * 3), TypeError, "shown is"),
    "one slate for all": (update_many([A] * 3, clicked=[[]] * 3), TypeError, "row 0: shown"),
    "a bad last slate": (update_many([[A], [B], [UNKNOWN]], clicked=[[]] * 3), ValueError, "row 2"),
    "a bad last click": (update_many([[A]] * 3, clicked=[[A], [], [B]]), ValueError, "row 2"),
    "a bad last reward": (update_many([[A]] * 3, rewards=[[1], [0], [3]]), ValueError, "row 2"),
    "too few columns in Y": (update_full(np.ones((3, 5))), ValueError, "Y has 5 columns"),
    "too few rows in Y": (update_full(np.ones((2, 6))), ValueError, "Y has 2 rows"),
    "Y as a vector": (update_full(np.ones(3)), ValueError, r"Y has the shape \(3,\)"),
    "a 2 in Y": (update_full(spoiled(np.ones((3, 6)), 2)), ValueError, "row 2: Y in column 5 is 2"),
    "a huge int in Y": (update_full([[0] * 5 + [10**400]] * 3), ValueError, "column 5 is inf"),
    "text in Y": (update_full(spoiled(np.ones((3, 6), object), "1")), TypeError, r"Y\[2, 5\]"),
    "text in a table Y": (update_full(pd.DataFrame([["1"] * 6] * 3)), TypeError, "Y is '1'"),
    "adding a label twice": (call("add_labels", [UNKNOWN, UNKNOWN]), ValueError, "repeated"),
    "adding a known label": (call("add_labels", [UNKNOWN, A]), ValueError, "already"),
    "adding the other type": (call("add_labels", [OTHER]), TypeError, "all str or all int"),
    "adding a string": (call("add_labels", "news"), TypeError, "ids is 'news'"),
    "adding a mapping": (call("add_labels", {"news": 1}), TypeError, "of type dict"),
    "adding too many": (call("add_labels", range(10**7 + 1)), ValueError, "10 million"),
    "removing an unknown label": (call("remove_labels", [A, UNKNOWN]), ValueError, "unknown"),
    "removing a label twice": (call("remove_labels", [A, A]), ValueError, "repeated"),
    "setting a label twice": (call("set_labels", [A, A]), ValueError, "repeated"),
    "setting both types": (call("set_labels", [A, OTHER]), TypeError, "all str or all int"),
    "keeping 2": (call("decay", 2), ValueError, "keep is 2|paper's rule has no decay"),
    "keeping NaN": (call("decay", np.nan), ValueError, "keep is NaN|paper's rule has no decay"),
    "keeping text": (call("decay", "0.5"), TypeError, "keep is '0.5'"),
    "calibrating on nothing": (call("calibrate", X[:0]), ValueError, "no rows|frozen|paper's"),
    "calibrating on 1e300": (
        call("calibrate", spoiled(X, 1e300)),
        ValueError,
        "1e300|frozen|paper",
    ),
}

CHECKS = dict(BAD_CALLS)
for calls, arguments in (ROW_CALLS, BAD_ROWS), (MATRIX_CALLS, BAD_MATRICES):
    for (name, make), (fault, (value, *error)) in itertools.product(
        calls.items(), arguments.items()
    ):
        CHECKS[f"{name}: {fault}"] = (lambda it, make=make, value=value: make(it, value), *error)


@pytest.fixture(scope="module")
def subjects():
    def subject(learner):
        a, b = learner.labels[:2]
        unknown, other = ("99", 99) if isinstance(a, str) else (99, "99")
        real = {id(A): a, id(B): b, id(UNKNOWN): unknown, id(OTHER): other}

        def ids(value):
            return list(map(ids, value)) if isinstance(value, list) else real.get(id(value), value)

        def outcome(options):
            return {name: ids(value) for name, value in options.items()}

        return SimpleNamespace(learner=learner, a=a, ids=ids, outcome=outcome)

    return {name: subject(kind.trained()) for name, kind in KINDS.items()}


@pytest.mark.parametrize("check", CHECKS)
def test_a_bad_call_gets_a_clear_error_and_changes_nothing(subjects, check):
    make, error, message = CHECKS[check]
    for name, it in subjects.items():
        if ": NaN" in check and KINDS[name].options.get("missing") == "mean":
            continue
        before = it.learner.to_bytes()
        with pytest.raises(error, match=message) as raised:
            make(it)
        assert "\n" not in str(raised.value), name
        assert it.learner.to_bytes() == before, name


@each_kind
def test_reading_changes_nothing(kind):
    learner = kind.trained()
    before = learner.to_bytes()
    for explore in "optimistic", "sample", "none":
        learner.select(x, explore=explore)
        learner.select_many(X, explore=explore)
    for read in learner.margins, learner.widths, learner.predict_proba:
        assert read(X).tolist() == [read(row).tolist() for row in X]
        assert (read(x).dtype, read(X[:0]).shape) == (np.float64, (0, 6))
    learner.labels.clear()
    learner.options.clear()
    learner.shows[:] = learner.clicks[:] = -1
    assert learner.to_bytes() == before


@each_kind
def test_an_empty_slate_is_a_round_all_the_same(kind):
    learner = kind.trained()
    shows = learner.shows.tolist()
    learner.update(x, [], clicked=[])
    assert (learner.rounds, learner.shows.tolist()) == (kind.rounds + 1, shows)


@each_kind
def test_the_largest_and_smallest_values_leave_a_finite_model_that_loads(kind):
    learner, rng = kind.trained(), np.random.default_rng(0)
    bounded = kind.paper and "scaling" not in kind.options
    values = [0, 5e-324, -1e-200, 0.5] + ([] if bounded else [1e30, -1e30])
    for row in rng.choice(values, (300, 4)):
        learner.update(row, learner.labels, rewards=rng.integers(2, size=6))
        if not kind.paper and learner.rounds % 50 == 0:
            learner.decay(0.9)
        assert np.isfinite(learner.margins(row) + learner.widths(row)).all()
        assert Learner.from_bytes(learner.to_bytes()).select(row) == learner.select(row)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Learner(10**7 + 1, 1, size=1), "10 million"),
        (lambda: Learner(range(10**12), 1, size=1), "10 million"),
        (lambda: Learner.paper(10**7 + 1, 1, size=1), "10 million"),
        (lambda: Learner(1, 2**26 + 1, size=1), r"2\*\*26"),
        (lambda: Hashed(2**26 + 1), r"2\*\*26"),
        (lambda: Learner(1, 4097, size=1, covariance="full"), "4,096"),
        (lambda: Learner.paper(1, 4097, size=1), "4,096"),
        (lambda: Learner.paper(1, Hashed(), size=1), "4,096"),
    ],
)
def test_what_is_beyond_a_limit_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_what_is_at_a_limit_works():
    assert len(Learner(3, 4096, size=2, covariance="full").select(np.full(4096, 1e30))) == 2
    learner = Learner(3, 2**26, size=1)
    learner.update({2**26 - 1: 1.0}, [2], clicked=[2])
    assert learner.select({2**26 - 1: 1.0}, explore="none").labels == [2]
    assert learner.nbytes < 10_000
