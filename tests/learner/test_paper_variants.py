"""The long version's variants of the paper's rule: a diagonal A, and an infinite radius."""

import json
import math

import numpy as np
import pytest
import scipy.sparse
from scipy.special import expit

from shortlist import Hashed, Learner, Ledger, theory
from shortlist._cli import main

LABELS, FEATURES = 12, 9
UNCLIPPED = {"radius": math.inf, "curvature": 0.1, "alpha": 0.5}
DIAGONAL = {"covariance": "diagonal", "alpha": 0.5}
VARIANTS = {
    "unclipped": UNCLIPPED,
    "unclipped diagonal": UNCLIPPED | DIAGONAL,
    "diagonal": DIAGONAL | {"radius": 0.4},
    "diagonal square": DIAGONAL | {"link": "square", "radius": 0.3},
    "diagonal shown": DIAGONAL | {"link": "square", "radius": 0.3, "project": "shown"},
}
each_variant = pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)


class Plain:
    """The rule as the paper writes it, with each label's A as a matrix."""

    def __init__(self, alpha, radius, link="logistic", curvature=None, **more):
        self.alpha, self.radius, self.is_square = alpha, radius, link == "square"
        self.curvature = curvature or (1 if self.is_square else expit(radius) * expit(-radius))
        self.is_diagonal, self.projects_all = "covariance" in more, "project" not in more
        self.w, self.t = np.zeros((LABELS, FEATURES)), 1
        self.A = np.tile(np.eye(FEATURES), (LABELS, 1, 1))

    def margins(self, x):
        return np.clip(self.w @ x, -self.radius, self.radius)

    def widths(self, x):
        return np.sqrt(self.alpha * (np.linalg.inv(self.A) @ x @ x) * np.log(self.t + 1))

    def update(self, x, shown, rewards):
        margins, self.t = self.margins(x), self.t + 1
        for k in range(LABELS) if self.projects_all else shown:
            if abs(self.w[k] @ x) > self.radius:
                direction = np.linalg.solve(self.A[k], x)
                self.w[k] -= (self.w[k] @ x - margins[k]) / (x @ direction) * direction
        for k, sign in zip(shown, 2 * rewards - 1, strict=True):
            self.A[k] += np.diag(x * x) if self.is_diagonal else np.outer(x, x)
            descent = 1 - sign * margins[k] if self.is_square else expit(-sign * margins[k])
            self.w[k] += descent * sign / self.curvature * np.linalg.solve(self.A[k], x)


def stream(rounds):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rounds, FEATURES)) * (rng.random((rounds, FEATURES)) < 0.4)
    X /= np.linalg.norm(X, axis=1, keepdims=True).clip(1)
    return X, rng.random((rounds, LABELS)) < expit(3 * X @ rng.normal(size=(FEATURES, LABELS)))


def play(learner, X, Y):
    slates = []
    for x, y in zip(X, Y, strict=True):
        slates.append(learner.select(x).labels)
        learner.update(x, slates[-1], rewards=y[slates[-1]])
    return slates


@each_variant
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.coo_array], ids=["dense", "sparse"])
def test_a_variant_is_the_papers_formulas(options, form):
    learner, plain = Learner.paper(LABELS, FEATURES, size=3, **options), Plain(**options)
    for x, y in zip(*stream(150), strict=True):
        np.testing.assert_allclose(learner.margins(form(x)), plain.margins(x), atol=1e-9)
        np.testing.assert_allclose(learner.widths(form(x)), plain.widths(x), atol=1e-9)
        slate, scores = learner.select(form(x)), plain.margins(x) + plain.widths(x)
        np.testing.assert_allclose(scores[slate.labels], np.sort(scores)[:-4:-1], atol=1e-9)
        learner.update(form(x), slate, rewards=y[slate.labels])
        plain.update(x, slate.labels, y[slate.labels])


@each_variant
def test_a_batch_and_a_loaded_learner_go_on_bit_for_bit(options):
    X, Y = stream(200)
    looped, batched = (Learner.paper(LABELS, FEATURES, size=3, **options) for _ in range(2))
    slates = play(looped, X[:100], Y[:100])
    batched.update_many(X[:100], slates, rewards=np.take_along_axis(Y[:100], np.array(slates), 1))
    assert batched.to_bytes() == looped.to_bytes()
    assert looped.to_bytes()[8] == 2
    loaded = Learner.from_bytes(looped.to_bytes())
    assert play(loaded, X[100:], Y[100:]) == play(looped, X[100:], Y[100:])
    assert (loaded.to_bytes(), loaded.options) == (looped.to_bytes(), looped.options)
    assert Learner.paper(LABELS, FEATURES, **looped.options).options.items() >= options.items()


def test_a_diagonal_covariance_reaches_the_default_rules_limits():
    learner = Learner.paper(10**5, Hashed(2**26), size=2, scaling="unit", **DIAGONAL)
    learner.update(["a", "b"], [99_999], clicked=[99_999])
    assert learner.select(["b"])[0] == 99_999
    assert len(learner.to_bytes()) < 10**6


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_an_infinite_radius_is_null_in_json(tmp_path, capsys):
    learner = Learner.paper(3, 2, size=1, **UNCLIPPED)
    learner.save(tmp_path / "model")
    Ledger(learner, log=tmp_path / "log")
    start = strict_json((tmp_path / "log").read_text())
    assert (start["version"], start["options"]["radius"]) == (2, None)
    flags = "--rule paper --radius inf --curvature 0.1 --alpha 1 --covariance diagonal --size 2"
    X, Y = stream(30)
    np.savez(tmp_path / "data.npz", X=X, Y=Y)
    for command in (
        ["inspect", tmp_path / "model"],
        ["simulate", tmp_path / "data.npz", *flags.split()],
    ):
        assert main([*map(str, command), "--json"]) == 0
        options = strict_json(capsys.readouterr().out)["options"]
        assert (options["radius"], options["curvature"]) == (None, 0.1)


def test_a_learner_with_neither_variant_keeps_the_first_formats(tmp_path):
    learner = Learner.paper(3, 2, size=1, covariance="full", curvature=None)
    Ledger(learner, log=tmp_path / "log")
    start = strict_json((tmp_path / "log").read_text())
    assert learner.to_bytes()[8] == start["version"] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"link": "square"}, "only the logistic link"),
        ({"link": "exponential"}, "only the logistic link"),
        ({"alpha": None}, "give alpha"),
        ({"curvature": None}, "give curvature"),
        ({"curvature": 0}, "curvature is 0"),
        ({"curvature": math.nan}, "curvature is NaN"),
        ({"curvature": math.inf}, "curvature is inf"),
        ({"radius": 3}, "curvature goes with an infinite radius"),
        ({"radius": -math.inf}, "radius is -inf"),
        ({"project": "shown"}, "project has no effect"),
        ({"covariance": "auto"}, 'only "full" or "diagonal"'),
    ],
)
def test_options_that_do_not_go_together_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Learner.paper(3, 2, size=1, **UNCLIPPED | change)


@pytest.mark.parametrize("variant", [{"radius": math.inf}, {"covariance": "diagonal"}])
@pytest.mark.parametrize("theorem", [{}, {"norm_known": False}, {"size": 2}])
def test_no_regret_bound_is_given_for_a_variant(variant, theorem):
    with pytest.raises(ValueError, match="no bound covers"):
        theory.regret_bound(100, 5, 3, norm_bound=1, **variant, **theorem)


def test_an_infinite_radius_has_a_practical_width_and_no_proven_one():
    factor = theory.width_factor(9, 5, 3, radius=math.inf, alpha=2)
    assert factor == pytest.approx(math.sqrt(2 * math.log(11)))
    with pytest.raises(ValueError, match="radius is inf"):
        theory.width_factor(9, 5, 3, radius=math.inf, norm_bound=1)
    with pytest.raises(ValueError, match="radius is inf"):
        theory.link_constants(radius=math.inf)
