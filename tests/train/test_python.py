"""`shortlist.train`, position bias, and real logs."""

import math
import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import shortlist
from shortlist import DataFileError, Learner, Ledger

LOGS = Path(os.environ.get("SHORTLIST_DATA", "../shared/data"), "logs")
LOOKS = [1, 0.5, 0.25]


@pytest.fixture
def table():
    rng, at = np.random.default_rng(0), np.arange(120)
    shown = {"request": at // 3, "position": at % 3, "label": at % 4}
    about = {
        "age": np.where(at < 3, np.nan, at // 3 % 7 / 3),
        "town": np.where(at // 3 % 2, "a", "b"),
    }
    when = {"seen": pd.Timestamp("2025-03-01") + pd.to_timedelta(at // 3, "min")}
    return pd.DataFrame(shown | about | when | {"click": rng.random(120) < 0.25})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_trains_the_model_that_its_file_does(train, tmp_path, table, frame):
    table.to_csv(tmp_path / "log", index=False)
    command, result = train(tmp_path / "log", "--size", 2), shortlist.train(frame(table), size=2)
    assert result.learner.features == {"age": float, "town": ["a", "b"]}
    assert result.learner.to_bytes() == command.learner.to_bytes()
    assert result.to_dict().items() <= command.figures.items()
    rate = table.click.mean()
    constant = -rate * math.log(rate) - (1 - rate) * math.log(1 - rate)
    assert result.constant_log_loss == pytest.approx(constant)


def test_a_frames_string_labels_stay_strings(table):
    assert shortlist.train(table.astype({"label": str})).learner.labels == ["0", "1", "2", "3"]


def test_mistakes_are_told_in_pythons_words(table, tmp_path):
    for error, words, arguments in [
        (TypeError, "unexpected keyword argument 'sise'", {"sise": 2}),
        (TypeError, "click must be a str", {"click": 3}),
        (TypeError, "items is of type list", {"items": [1]}),
        (ValueError, "size cannot go with model", {"size": 2, "model": Learner(1, 0, size=1)}),
        (DataFileError, "log: every_line= does not apply", {"every_line": True}),
        (DataFileError, "row 0: the click 'b' .* check click=", {"click": "town"}),
        (FileNotFoundError, "absent", {"model": tmp_path / "absent"}),
    ]:
        with pytest.raises(error, match=words):
            shortlist.train(table, **arguments)
    with pytest.raises(TypeError, match="log is of type dict"):
        shortlist.train({"label": [1]})


def personal_log(requests, seed):
    """A policy that mostly puts each user's favourite first, which is clicked far more often."""
    rng = np.random.default_rng(seed)
    favourite, is_random = rng.integers(3, size=(requests, 1)), rng.random((requests, 1)) < 0.5
    usual = (favourite + np.arange(3)) % 3
    shown = np.where(is_random, rng.permuted(usual, axis=1), usual)
    clicks = rng.random(shown.shape) < np.where(shown == favourite, 0.9, 0.3) * LOOKS
    columns = {"label": shown, "click": clicks * 1, "propensity": (shown == usual) / 2 + 1 / 6}
    columns["position"] = np.tile([1, 2, 3], requests)
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def test_a_fitted_examination_is_not_misled_by_a_policy_that_ranks_well():
    log = personal_log(10_000, 0)
    rates = log.groupby("position").click.mean().to_numpy()
    assert rates[1] / rates[0] < 0.3
    learner = shortlist.train(log, examination="fit").learner
    np.testing.assert_allclose(learner.options["examination"], LOOKS, atol=0.03)


def test_an_examination_is_fitted_to_a_ledgers_log(train, tmp_path):
    ledger, rng = Ledger(Learner(4, 0, size=3), log=tmp_path / "log"), np.random.default_rng(0)
    for i in range(3000):
        slate = ledger.select([], id=i, epsilon=0.7, seed=i, propensities=True)
        for label, look in zip(slate, LOOKS, strict=True):
            if rng.random() < look * (0.2 + 0.2 * label):
                ledger.click(i, label)
    ledger.settle(math.inf)
    trained = train(tmp_path / "log", "--examination", "fit")
    np.testing.assert_allclose(trained.learner.options["examination"], LOOKS, atol=0.07)
    assert "fitted the examination 1,0." in trained.said


def test_an_examination_needs_chance_and_enough_clicks():
    log = personal_log(100, 0)
    with pytest.warns(UserWarning, match="is rough: position 3"):
        shortlist.train(log, examination="fit")
    for broken, words in [
        (log.drop(columns="propensity"), "it has no propensities"),
        (log.assign(propensity=1), "positions cannot be compared"),
        (log.assign(propensity=1.5), "the propensity '1.5' is not above 0"),
    ]:
        with pytest.raises(DataFileError, match=words):
            shortlist.train(broken, examination="fit")


@pytest.mark.skipif(not LOGS.is_dir(), reason="needs the Open Bandit Dataset in SHORTLIST_DATA")
@pytest.mark.parametrize("name", ["obd_bts.csv.xz", "obd_random.csv.xz"])
def test_the_open_bandit_dataset_needs_only_its_items(name):
    result = shortlist.train(LOGS / name, items=LOGS / "obd_items.csv")
    assert (result.decisions, result.learner.options["size"]) == (10_000, 3)
    assert "propensity_score" not in result.learner.features
    assert len(result.learner.label_features) == 4
    assert result.log_loss <= 0.030
