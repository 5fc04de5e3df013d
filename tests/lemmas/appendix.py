"""The appendix's definitions, written out plainly, and Hypothesis strategies for their terms."""

import itertools
import math

import numpy as np
from hypothesis import strategies as st

from shortlist import Learner, theory

ROUNDING = 1e-12
LINKS = ["square", "logistic", "exponential"]
MOST_LABELS = 5

# Round values make ties, both between labels and with a threshold.
fractions = st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0]) | st.floats(0, 1)
chances = st.lists(fractions, max_size=MOST_LABELS)
fixed_sizes = st.fixed_dictionaries({"size": st.integers(1, MOST_LABELS + 1)})


@st.composite
def chosen_lengths(draw):
    """Slate options with a miss cost, and position costs of any of the three kinds."""
    most = draw(st.integers(1, MOST_LABELS + 1))
    kind = draw(st.sampled_from(["constant", "linear", "function"]))
    options = {"miss_cost": draw(fractions), "position_costs": kind}
    if kind == "function":
        rows = [draw(st.lists(fractions, min_size=s, max_size=s)) for s in range(1, most + 1)]
        options["position_costs"] = lambda j, s: sorted(rows[s - 1])[-j]
    if kind == "function" or draw(st.booleans()):
        options["max_size"] = most
    if draw(st.booleans()):
        options["min_size"] = draw(st.integers(0, most))
    return options


@st.composite
def links(draw):
    """A link, and a radius R that it allows."""
    link = draw(st.sampled_from(LINKS))
    return link, draw(st.floats(0.05, 1 if link == "square" else 4))


def margins(radius):
    return st.floats(-radius, radius)


def position_cost(options, j, s):
    costs = options.get("position_costs", "constant")
    return 1 if costs == "constant" else (s - j + 1) / s if costs == "linear" else costs(j, s)


def plain_loss(shown, relevant, options):
    missed = len(set(relevant) - set(shown))
    if "size" in options:
        pairs = itertools.combinations(shown, 2)
        wrong = sum(above not in relevant and below in relevant for above, below in pairs)
        return wrong + options["size"] * missed
    wasted = [j for j, label in enumerate(shown, start=1) if label not in relevant]
    a = options["miss_cost"]
    return a * missed + (1 - a) * sum(position_cost(options, j, len(shown)) for j in wasted)


def outcomes(p):
    """Every set of relevant labels, with its chance."""
    for flags in itertools.product([False, True], repeat=len(p)):
        chance = math.prod(q if flag else 1 - q for q, flag in zip(p, flags, strict=True))
        yield set(itertools.compress(range(len(p)), flags)), chance


def every_slate(labels, options):
    """Every ordered subset of the labels that the options allow."""
    most = min(labels, options.get("size", options.get("max_size", labels)))
    for length in range(min(options.get("min_size", 0), labels), most + 1):
        yield from itertools.permutations(range(labels), length)


def least_loss(p, options):
    return min(theory.expected_loss(each, p, **options) for each in every_slate(len(p), options))


def regret(shown, p, options):
    return theory.expected_loss(shown, p, **options) - least_loss(p, options)


def check_loss_over_every_outcome(p, options, data):
    shown = data.draw(st.sampled_from(list(every_slate(len(p), options))))
    mean = 0
    for relevant, chance in outcomes(p):
        loss = plain_loss(shown, relevant, options)
        assert abs(theory.loss(shown, relevant, **options) - loss) <= ROUNDING
        mean += chance * loss
    assert abs(theory.expected_loss(shown, p, **options) - mean) <= ROUNDING


@st.composite
def covered_rounds(draw):
    """A link, and for each label its true chance, its width and its upper chance.

    Every estimated margin is within its width of the true one, and often at the very edge.
    """
    link, radius = draw(links())
    errors = st.sampled_from([-1.0, 1.0]) | st.floats(-1, 1)
    label = st.tuples(margins(radius), st.floats(0, 2 * radius), errors)
    true, widths, error = np.array(draw(st.lists(label, min_size=1, max_size=MOST_LABELS))).T
    estimated = np.clip(true + error * widths, -radius, radius)
    upper = theory.probability(np.minimum(estimated + widths, radius), link=link)
    return link, theory.probability(true, link=link), widths, upper


def expected_link_loss(estimated, true, link):
    """E L(s·estimated), where the sign s is +1 with the chance that the true margin gives."""
    p = theory.probability(true, link=link)
    return np.dot([p, 1 - p], theory.link_loss([estimated, -estimated], link=link))


class World:
    """The paper's own model, with rows and true weights of length 1, so that U = R = 1."""

    def __init__(self, link, rounds, seed, labels=6, features=3):
        rng = np.random.default_rng(seed)
        points = rng.standard_normal((labels + rounds, features))
        weights, self.X = np.split(points / np.linalg.norm(points, axis=1)[:, None], [labels])
        self.margins = self.X @ weights.T
        self.p = theory.probability(self.margins, link=link)
        self.Y = rng.random(self.p.shape) < self.p
        self.shape, self.link = (labels, features), link

    def learner(self, **options):
        return Learner.paper(*self.shape, link=self.link, **options)

    def play(self, learner):
        """Yields each round's number and slate, before the learner hears what came of it."""
        for t, x in enumerate(self.X):
            slate = learner.select(x)
            yield t, slate
            learner.update(x, slate, rewards=self.Y[t, slate.labels])
