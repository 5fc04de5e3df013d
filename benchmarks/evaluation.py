"""How often `evaluate`'s intervals hold a truth that is known, and how long a large log takes.

SHORTLIST_LOGS=50 draws fifty logs for each setting instead of 500.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from shortlist import Estimate, Evaluation, Learner, datasets

from ._catalogues import catalogues
from ._common import STREAMS, stream, table
from ._trial_logs import Setting, Trial, World

MUCH, LITTLE = ({"explore": "optimistic", "epsilon": epsilon} for epsilon in (0.2, 0.02))
SAMPLE = {"explore": "sample"}
BIASED = {"has_position_bias": True}
SETTINGS = [
    Setting("tmc2007_500", "epsilon 0.2", 40_000, MUCH),
    Setting("yeast", "epsilon 0.2", 1000, MUCH),
    Setting("yeast", "epsilon 0.02", 1000, LITTLE),
    Setting("yeast", "epsilon 0.2, five clicks", 500, MUCH, clicks=5),
    Setting("emotions", "sampled, and so is the policy", 500, SAMPLE, SAMPLE),
    Setting("enron", "epsilon 0.2, position bias", 1000, MUCH, **BIASED),
    Setting("enron", "the same, by exposures", 1000, MUCH, by_exposure=True, **BIASED),
    Setting("genres", "epsilon 0.2", 500, MUCH),
    Setting(
        "embeddings", "sampled, uniform policy", 300, SAMPLE, {"explore": "none", "epsilon": 1}
    ),
    Setting("synthetic", "epsilon 0.02, bias, five clicks", 500, LITTLE, clicks=5, **BIASED),
    Setting("tmc2007_500", "equal: sampled, itself", 500, SAMPLE, rival="itself"),
    Setting("tmc2007_500", "equal: epsilon 0.2, reversed", 2000, MUCH, rival="reversed"),
    Setting("yeast", "equal: the same, five clicks", 500, MUCH, clicks=5, rival="reversed"),
]


def main() -> None:
    accuracy(int(os.environ.get("SHORTLIST_LOGS") or 500))
    speed()


def accuracy(logs: int) -> None:
    print(
        f"Over {logs} logs each. 'held' is how often the 95% interval held the truth. Errors (root "
        "mean square) and\nwidths (median) are shares of the policy's true clicks. 'told' is how "
        "often the verdict was better or worse.\n"
    )
    header = ["world", "logging", "requests", "clicks", "lift", "ips bias"]
    header += [f"{name}: held, error, width" for name in ("ips", "snips", "dr")]
    header += ["lift held", "logged held", "told"]
    table(header, _accuracy_rows(logs))


def _accuracy_rows(logs: int) -> Iterator[list[str]]:
    described = catalogues()
    for setting in SETTINGS:
        if setting.world in described:
            world = World.of_catalogue(described[setting.world])
        elif setting.world in STREAMS and (data := stream(setting.world)) is not None:
            world = World.of_stream(data.X, data.Y, STREAMS[setting.world])
        else:
            continue
        trial = Trial(world, setting)
        results = [trial.run(seed) for seed in range(logs)]
        about = [setting.world, setting.about, f"{setting.requests:,}"]
        yield [*about, f"{trial.logged * setting.requests:,.0f}", *_figures(results, trial)]


def _figures(results: list[Evaluation], trial: Trial) -> Iterator[str]:
    def held(estimates: list[Estimate], truth: float) -> str:
        return f"{np.mean([each.low <= truth <= each.high for each in estimates]):.1%}"

    yield f"{trial.value / trial.logged - 1:+.0%}"
    for name in "ips", "snips", "dr":
        estimates = [each.estimates[name] for each in results]
        errors = np.array([each.value for each in estimates]) / trial.value - 1
        width = np.median([each.high - each.low for each in estimates]) / trial.value
        if name == "ips":
            yield f"{errors.mean():+.3f} ± {errors.std() / np.sqrt(len(errors)):.3f}"
        yield f"{held(estimates, trial.value)}, {np.sqrt(np.mean(errors**2)):.3f}, {width:.3f}"
    yield held([each.lift for each in results], trial.value - trial.logged)
    yield held([each.logged for each in results], trial.logged)
    yield f"{np.mean([each.verdict != 'cannot tell' for each in results]):.1%}"


def speed() -> None:
    print("A CSV file with 100 labels, 10 features and slates of 5, beside `train` on it.\n")
    table(["impressions", "command", "seconds", "÷ train", "peak MB"], _speed_rows())


def _speed_rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        log, model = Path(folder, "log.csv"), Path(folder, "m.model")
        evaluate = ["evaluate", log, "--model", model]
        commands = {
            "train": ["train", log, "--output", Path(folder, "new.model")],
            "evaluate": evaluate,
            "evaluate --epsilon 0.05": [*evaluate, "--epsilon", "0.05"],
            "evaluate --explore sample": [*evaluate, "--explore", "sample"],
        }
        for impressions in 100_000, 1_000_000:
            _write_log(impressions // 5, log, model)
            baseline = None
            for name, arguments in commands.items():
                seconds, peak = _measured(arguments)
                baseline = baseline or seconds
                ratio = seconds / baseline
                yield [f"{impressions:,}", name, f"{seconds:.1f}", f"{ratio:.2f}", f"{peak:.0f}"]


def _write_log(requests: int, log: Path, model: Path) -> None:
    data, names = datasets.synthetic(5000, 100, 10), [f"x{at}" for at in range(10)]
    learner = Learner(100, names, size=5)
    learner.update_full(data.X[:300], data.Y[:300])
    drawn = np.random.default_rng(0).integers(5000, size=requests)
    slates = learner.select_many(data.X[drawn], epsilon=0.2, seed=0, propensities=True)
    learner.update_full(data.X[300:], data.Y[300:])
    learner.save(model)
    rows, labels = np.repeat(drawn, 5), slates.indices.ravel()
    columns = {
        "request": np.repeat(np.arange(requests), 5),
        "position": np.tile(np.arange(5), requests),
        "label": labels,
        "click": data.Y[rows, labels].astype(int),
        "propensity": slates.propensities.ravel(),
    }
    columns |= dict(zip(names, data.X[rows].T.round(4), strict=True))
    pd.DataFrame(columns).to_csv(log, index=False)


def _measured(arguments: list[object]) -> tuple[float, float]:
    """A command's CPU seconds and peak megabytes.

    A small process starts it, since a child's peak begins at the size of its parent.
    """
    starter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
        "capture_output=True); it = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(it.ru_utime + it.ru_stime, it.ru_maxrss)"
    )
    command = [sys.executable, "-c", starter, sys.executable, "-m", "shortlist", *arguments]
    seconds, peak = map(float, subprocess.check_output(list(map(str, command))).split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)
