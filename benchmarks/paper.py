"""The paper's claims: regret on its own model, and partial against full feedback on public data.

It also draws `docs/images/regret.png`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from matplotlib.figure import Figure
from numpy.typing import NDArray

from shortlist import Learner, simulate, theory
from shortlist._types import Link

from ._baselines import scale
from ._common import ROOT, STREAMS, stream, table

Floats = NDArray[np.float64]

LABELS, FEATURES, SEEDS = 6, 3, range(3)
# The rounds after which regret is read: ten to each power of ten.
TIMES = np.logspace(2, 6, 41).round().astype(int)
SLATES: dict[str, dict[str, Any]] = {"miss_cost=0.5": {"miss_cost": 0.5}, "size=2": {"size": 2}}
WIDTHS: dict[str, dict[str, Any]] = {
    "norm_bound=1": {"norm_bound": 1.0},
    "capped": {},
    "alpha=0.25": {"alpha": 0.25},
}
LINKS: tuple[Link, ...] = ("square", "logistic")


def on_the_sphere(rng: np.random.Generator, count: int) -> Floats:
    points = rng.standard_normal((count, FEATURES))
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def regret_curves(link: Link, seed: int) -> dict[tuple[str, str], Floats]:
    """The summed regret at `TIMES` for each slate and width, all on one stream."""
    rng = np.random.default_rng(seed)
    weights = on_the_sphere(rng, LABELS)
    learners = {
        (slate, width): Learner.paper(LABELS, FEATURES, link=link, **SLATES[slate], **WIDTHS[width])
        for slate in SLATES
        for width in WIDTHS
    }
    regrets: dict[tuple[str, str], list[Any]] = {key: [] for key in learners}
    for rounds in np.diff(TIMES, prepend=0):
        X = on_the_sphere(rng, rounds)
        p = theory.probability(X @ weights.T, link=link)
        Y = rng.random(p.shape) < p
        for key, learner in learners.items():
            regrets[key].append(simulate(learner, X, Y, probabilities=p, progress=False).regret)
    return {key: np.cumsum(each) for key, each in regrets.items()}


def bound(link: Link, slate: str, width: str, rounds: int) -> float | None:
    """The theorem's bound, where there is a theorem."""
    size, known = SLATES[slate].get("size"), "norm_bound" in WIDTHS[width]
    if "alpha" in WIDTHS[width] or (size and not known):
        return None
    return theory.regret_bound(
        rounds, LABELS, FEATURES, link=link, size=size, norm_bound=1, norm_known=known
    )


def own_model() -> Iterator[list[object]]:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    for link in LINKS:
        runs = [regret_curves(link, seed) for seed in SEEDS]
        means = {key: np.mean([run[key] for run in runs], axis=0) for key in runs[0]}
        for (slate, width), regret in means.items():
            limit = bound(link, slate, width, TIMES[-1])
            scaled = (f"{regret[at] / np.sqrt(TIMES[at]):.2f}" for at in (20, 30, 40))
            exponent = f"{np.log10(regret[-1] / regret[-11]):.2f}"
            shown_limit = "none" if limit is None else f"{limit:,.0f}"
            yield [link, f"`{slate}`", width, *scaled, exponent, f"{regret[-1]:,.0f}", shown_limit]
        if link == "square":
            draw(figure, means)
    (ROOT / "docs" / "images").mkdir(exist_ok=True)
    figure.savefig(ROOT / "docs" / "images" / "regret.png", dpi=100, metadata={"Software": None})


def draw(figure: Figure, means: dict[tuple[str, str], Floats]) -> None:
    for axes, slate in zip(figure.subplots(1, 2, sharey=True), SLATES, strict=True):
        limits = np.array([bound("square", slate, "norm_bound=1", rounds) for rounds in TIMES])
        axes.loglog(TIMES, limits, "k--", label="bound")
        for width, style in zip(WIDTHS, ("-", "-.", "-"), strict=True):
            axes.loglog(TIMES, means[slate, width], style, label=width)
        axes.loglog(TIMES, np.sqrt(TIMES), ":", color="grey", label="√T")
        axes.set(title=f"square link, {slate}", xlabel="rounds, T")
    figure.axes[0].set_ylabel("summed regret")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")


def precision(build: Callable[[], Learner], X: Any, Y: Any, full: bool = False) -> str:
    play = partial(simulate, X=X, Y=Y, full_feedback=full, progress=False)
    return f"{np.mean([play(build(), shuffle=seed).precision for seed in (1, 2, 3)]):.3f}"


def paper_precisions(X: Any, Y: Any, size: int) -> list[str]:
    """The paper's rule has no scaling or intercept of its own, so it is given both."""
    ones, is_dense = np.ones((len(Y), 1)), isinstance(X, np.ndarray)
    if is_dense:
        Z = np.hstack([ones, scale(X)])
    else:
        Z = scipy.sparse.hstack([ones, scale(X.to_scipy())], format="csr")
    build = partial(Learner.paper, covariance="full" if is_dense else "diagonal", scaling="unit")
    paper = partial(build, Y.shape[1], Z.shape[1], size=size)
    return [
        precision(partial(paper, norm_bound=1), Z, Y),
        precision(partial(paper, alpha=0.25), Z, Y),
        precision(partial(paper, alpha=0.25, project="shown"), Z, Y),
        precision(partial(paper, alpha=0.25), Z, Y, full=True),
    ]


def public_streams() -> Iterator[list[object]]:
    for name, size in STREAMS.items():
        if (data := stream(name)) is not None:
            X, Y = data.X, data.Y
            default = partial(Learner, Y.shape[1], X.shape[1], size=size)
            yield [name, precision(default, X, Y, full=True), *paper_precisions(X, Y, size)]


def main() -> None:
    print("## Regret on the paper's own model\n")
    scaled = [f"÷ √T at {rounds}" for rounds in ("10⁴", "10⁵", "10⁶")]
    table(["link", "slate", "width", *scaled, "exponent", "regret at 10⁶", "bound"], own_model())
    print("## Precision with partial and with full feedback\n")
    paper = ["paper, proven", "paper, alpha", "paper, alpha, shown", "paper, alpha, full"]
    table(["stream", "default, full", *paper], public_streams())
