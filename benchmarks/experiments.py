"""The experiments of the paper's long version, on Yeast and on a sample of Mediamill.

It also draws `docs/images/experiments.png`.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from shortlist import Learner, simulate, theory

from ._common import ROOT, stream, table

# For a loss and a contender, the mean loss at each cap.
Results: TypeAlias = dict[tuple[str, str], list[float]]

ROWS = {"yeast": 1500, "mediamill_2000": 2000}
CAPS = (5, 6, 7, 8)
ALPHAS = 2.0 ** np.arange(-8, 9)
# Alpha is chosen on a shuffle that is not counted.
TUNING_SHUFFLE, SHUFFLES = 0, range(1, 6)
LINKS: dict[str, dict[str, Any]] = {
    "square": {"link": "square"},
    "logistic": {"link": "logistic", "radius": math.inf, "curvature": 0.1},
}
LINEAR, HAMMING, RANKING = LOSSES = ("linear costs", "Hamming", "ranking ÷ S")
# Read from the paper's plots for Yeast.
PUBLISHED: Results = {
    (LINEAR, "square"): [1.92, 1.96, 2.01, 2.09],
    (LINEAR, "logistic"): [1.93, 1.96, 2.00, 2.06],
    (HAMMING, "square"): [5.03, 5.37, 5.69, 5.98],
    (HAMMING, "logistic"): [5.03, 5.32, 5.62, 5.88],
    (RANKING, "square"): [2.52, 2.31, 2.14, 1.98],
    (RANKING, "logistic"): [2.54, 2.33, 2.15, 1.95],
}
STYLES = {
    "square": "C0-",
    "square, full feedback": "C0--",
    "square, shuffled": "C0:",
    "logistic": "C1-",
    "logistic, full feedback": "C1--",
    "logistic, shuffled": "C1:",
    "random": "C7-.",
    "default rule": "C2-",
}


class Trial:
    """One loss at one cap, on a data set."""

    def __init__(self, X: Any, Y: Any, loss: str, cap: int) -> None:
        self.X, self.Y, self.cap, self.is_ranking = X, Y, cap, loss == RANKING
        self.shape = Y.shape[1], X.shape[1]
        costs = "linear" if loss == LINEAR else "constant"
        chosen = {"miss_cost": 0.5, "max_size": cap, "position_costs": costs}
        self.slate: dict[str, Any] = {"size": cap} if self.is_ranking else chosen
        self.unit = {LINEAR: 1, HAMMING: 2, RANKING: 1 / cap}[loss]

    def paper(self, link: str, alpha: float) -> Learner:
        return Learner.paper(*self.shape, alpha=alpha, **LINKS[link], **self.slate)

    def replay(self, learner: Learner, shuffle: int) -> float:
        return self.unit * simulate(learner, self.X, self.Y, shuffle=shuffle, progress=False).loss

    def score(self, slates: Iterable[Any]) -> float:
        """The mean loss of a slate for each row."""
        pairs = zip(slates, self.Y, strict=True)
        losses = [theory.loss(shown, np.flatnonzero(y), **self.slate) for shown, y in pairs]
        return self.unit * float(np.mean(losses))

    def best_alpha(self, link: str) -> float:
        return float(min(ALPHAS, key=lambda it: self.replay(self.paper(link, it), TUNING_SHUFFLE)))

    def shuffled(self, learner: Learner, shuffle: int) -> float:
        """The loss of the learner's own slates, each in a random order."""
        rng, slates = np.random.default_rng(shuffle), {}
        for i in rng.permutation(len(self.X)):
            slate = learner.select(self.X[i])
            learner.update(self.X[i], slate, rewards=self.Y[i, slate.labels])
            slates[i] = rng.permutation(slate.labels)
        return self.score(slates[i] for i in range(len(self.X)))

    def random(self, seed: int) -> float:
        rng = np.random.default_rng(seed)
        return self.score(rng.permutation(len(y))[: self.cap] for y in self.Y)

    def contenders(self, informed: dict[str, Any]) -> Iterator[tuple[str, list[float]]]:
        for link in LINKS:
            alpha = self.best_alpha(link)
            yield link, [self.replay(self.paper(link, alpha), seed) for seed in SHUFFLES]
            passes = ((theory.best_slate(p, **self.slate) for p in run) for run in informed[link])
            yield f"{link}, full feedback", [self.score(slates) for slates in passes]
            if self.is_ranking:
                losses = [self.shuffled(self.paper(link, alpha), seed) for seed in SHUFFLES]
                yield f"{link}, shuffled", losses
        yield "random", [self.random(seed) for seed in SHUFFLES]
        losses = [self.replay(Learner(*self.shape, **self.slate), seed) for seed in SHUFFLES]
        yield "default rule", losses


def informed_chances(X: Any, Y: Any, link: str, shuffle: int) -> list[list[float]]:
    """Each row's chances, from a learner that was told every label of the rows before it.

    It has no need to explore, and learns the same whatever the slates, so one pass serves them all.
    """
    learner = Learner.paper(Y.shape[1], X.shape[1], size=1, alpha=0, **LINKS[link])
    chances = np.empty(Y.shape)
    for i in np.random.default_rng(shuffle).permutation(len(X)):
        chances[i] = learner.predict_proba(X[i])
        learner.update_full(X[i : i + 1], Y[i : i + 1])
    return [row.tolist() for row in chances]


def run(X: Any, Y: Any) -> Results:
    X = X.astype(np.float64)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    informed = {link: [informed_chances(X, Y, link, seed) for seed in SHUFFLES] for link in LINKS}
    results: Results = defaultdict(list)
    for loss in LOSSES:
        for cap in CAPS:
            for contender, losses in Trial(X, Y, loss, cap).contenders(informed):
                results[loss, contender].append(float(np.mean(losses)))
    return results


def draw(results: dict[str, Results]) -> None:
    figure = Figure(figsize=(10, 3.2 * len(results)), layout="constrained")
    rows = figure.subplots(len(results), len(LOSSES), squeeze=False)
    for row, (name, lines) in zip(rows, results.items(), strict=True):
        for axes, loss in zip(row, LOSSES, strict=True):
            for contender, style in STYLES.items():
                if (loss, contender) in lines:
                    axes.plot(CAPS, lines[loss, contender], style, label=contender)
            for link, style in zip(LINKS, ("C0o", "C1x"), strict=True) if name == "yeast" else ():
                label = f"{link}, in the paper"
                axes.plot(CAPS, PUBLISHED[loss, link], style, fillstyle="none", label=label)
            axes.set(title=f"{name}: {loss}", xlabel="cap on the length, S", xticks=CAPS)
        row[0].set_ylabel("mean loss")
    handles = rows[0][-1].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=5, frameon=False)
    path = ROOT / "docs" / "images" / "experiments.png"
    figure.savefig(path, dpi=100, metadata={"Software": None})


def lines(name: str, results: Results) -> Iterator[list[str]]:
    for key, losses in results.items():
        cells = [f"{loss:.2f}" for loss in losses]
        if name == "yeast" and key in PUBLISHED:
            pairs = zip(cells, PUBLISHED[key], strict=True)
            cells = [f"{ours} ({theirs:.2f})" for ours, theirs in pairs]
        yield [*key, *cells]


def main() -> None:
    results = {}
    for name, rows in ROWS.items():
        if (data := stream(name)) is not None:
            results[name] = run(data.X[:rows], data.Y[:rows])
            print(f"## {name}\n")
            table(["loss", "contender", *(f"S {cap}" for cap in CAPS)], lines(name, results[name]))
    if len(results) == len(ROWS):
        draw(results)
