"""The default options against fixed ones that share nothing, and sampling against optimism.

SHORTLIST_SEEDS=3 takes the mean of three seeds instead of ten.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean, geometric_mean
from typing import Any

from shortlist import Learner, datasets, simulate

from ._catalogues import synthetic
from ._common import STREAMS, seeds, stream, table
from ._serve import click_rate

MISS_COSTS = (0.5, 0.8)


def earlier_rule(miss_cost: float | None = None) -> dict[str, Any]:
    """The options under which labels learn alone, as they did by default in the first release."""
    threshold = 0 if miss_cost is None else math.log((1 - miss_cost) / miss_cost)
    return {"exploration": max(0.7, 0.6 * threshold), "base_rate": 0.5}


def measure(data: datasets.Dataset, figure: str, **options: Any) -> float:
    """The mean over shuffles of one figure of a report."""
    build = partial(Learner, data.Y.shape[1], data.X.shape[1], **options)
    reports = (simulate(build(), data.X, data.Y, shuffle=s, progress=False) for s in seeds())
    return fmean(getattr(report, figure) for report in reports)


def compare(streams: dict[str, datasets.Dataset], miss_cost: float | None) -> Iterator[list[str]]:
    """Precision at each stream's size, or else loss with a chosen length."""
    figure, ratios = "precision" if miss_cost is None else "loss", []
    for name, data in streams.items():
        slate = {"size": STREAMS[name]} if miss_cost is None else {"miss_cost": miss_cost}
        default = measure(data, figure, **slate)
        earlier = measure(data, figure, **slate, **earlier_rule(miss_cost))
        ratios.append(default / earlier)
        yield [name, f"{default:.3f}", f"{earlier:.3f}", f"{ratios[-1]:.1%}"]
    yield ["geometric mean", "", "", f"{geometric_mean(ratios):.1%}"]


def sampling() -> Iterator[list[str]]:
    catalogue = replace(synthetic(), batch=500)
    for name, build, served in [
        ("earlier rule", partial(Learner, **earlier_rule()), catalogue.without_features()),
        ("default, no features", Learner, catalogue.without_features()),
        ("default, with features", Learner, catalogue),
    ]:
        optimistic, sampled = (
            fmean(click_rate(build, served, seed, sample) for seed in seeds())
            for sample in (False, True)
        )
        yield [name, f"{optimistic:.3f}", f"{sampled:.3f}", f"{sampled / optimistic:.1%}"]


def main() -> None:
    streams = {name: data for name in STREAMS if (data := stream(name)) is not None}
    for miss_cost in (None, *MISS_COSTS) if streams else ():
        print("## Precision\n" if miss_cost is None else f"## Loss at miss_cost={miss_cost}\n")
        table(["stream", "default", "earlier rule", "ratio"], compare(streams, miss_cost))
    print("## Clicks for each label shown, with 1,000 labels and feedback every 500 requests\n")
    table(["learner", "optimistic", "sample", "ratio"], sampling())
