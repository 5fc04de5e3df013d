"""Clicks on catalogues whose labels have features, beside two tuned baselines.

Vowpal Wabbit takes hours. SHORTLIST_CONTENDERS="shortlist popular" leaves it out, "shortlist" runs
shortlist alone, and SHORTLIST_SEEDS=3 takes the mean of three seeds instead of ten.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean, geometric_mean
from typing import Any

from shortlist import Learner

from ._baselines import scale
from ._catalogues import Catalogue, catalogues
from ._common import seeds, table
from ._item_baselines import MostPopular, VowpalWabbitItems
from ._serve import click_rate

TUNING_SEED = 0


@dataclass(frozen=True)
class Contender:
    heading: str
    build: Callable[..., Any]
    prepare: Callable[[Catalogue], Catalogue] = replace
    # The options to choose from for each catalogue.
    grid: list[dict[str, float]] = field(default_factory=list)

    def run(self, catalogue: Catalogue, options: dict[str, float], seed: int) -> float:
        return click_rate(partial(self.build, **options), self.prepare(catalogue), seed)

    def score(self, catalogue: Catalogue, pool: Executor) -> tuple[float, dict[str, float]]:
        """Its mean click rate, and the options that did best on a seed which is not counted."""
        options = {}
        if self.grid:
            trials = pool.map(partial(self.run, catalogue, seed=TUNING_SEED), self.grid)
            _, options = max(zip(trials, self.grid, strict=True), key=lambda trial: trial[0])
        return fmean(pool.map(partial(self.run, catalogue, options), seeds())), options


def scaled(catalogue: Catalogue) -> Catalogue:
    rows = None if catalogue.label_rows is None else scale(catalogue.label_rows)
    return replace(catalogue, user_rows=scale(catalogue.user_rows), label_rows=rows)


CONTENDERS = {
    "popular": [
        Contender(
            "most popular", MostPopular, grid=[{"prior_misses": n} for n in (30, 100, 300, 1000)]
        )
    ],
    "vw": [
        Contender(
            "Vowpal Wabbit",
            VowpalWabbitItems,
            scaled,
            [{"rate": rate} for rate in (0.003, 0.01, 0.03, 0.1, 0.5)],
        )
    ],
    "shortlist": [
        Contender("shortlist, no features", Learner, Catalogue.without_features),
        Contender("shortlist, with features", Learner),
    ],
}


def chosen_contenders() -> list[Contender]:
    names = os.environ.get("SHORTLIST_CONTENDERS", "").replace(",", " ").split() or CONTENDERS
    if unknown := [name for name in names if name not in CONTENDERS]:
        known = ", ".join(CONTENDERS)
        raise SystemExit(f"SHORTLIST_CONTENDERS has {unknown[0]!r}: choose from {known}")
    return [contender for name in names for contender in CONTENDERS[name]]


def cell(rate: float, options: dict[str, float]) -> str:
    return f"{rate:.3f}" + "".join(f" ({name} {value:g})" for name, value in options.items())


def rows(named: dict[str, Catalogue], contenders: list[Contender]) -> Iterator[list[str]]:
    rates = []
    with ProcessPoolExecutor() as pool:
        for name, catalogue in named.items():
            scores = [contender.score(catalogue, pool) for contender in contenders]
            rates.append([rate for rate, _ in scores])
            yield [name, *(cell(*score) for score in scores)]
    columns = zip(*rates, strict=True)
    yield ["geometric mean", *(f"{geometric_mean(column):.4f}" for column in columns)]


def main() -> None:
    contenders, named = chosen_contenders(), catalogues()
    print(f"Expected clicks for each label shown, as a mean over seeds 1 to {seeds()[-1]}.\n")
    table(["catalogue", *(each.heading for each in contenders)], rows(named, contenders))
