import json
from dataclasses import dataclass

import pytest

from shortlist import Learner
from shortlist._cli import main


@dataclass
class Trained:
    learner: Learner
    figures: dict
    said: str


@pytest.fixture
def train(tmp_path, capsys):
    def train(log, *flags):
        output = tmp_path / "trained.model"
        status = main(["train", str(log), "--output", str(output), "--json", *map(str, flags)])
        out, err = capsys.readouterr()
        assert status == 0, err
        return Trained(Learner.load(output), json.loads(out), err)

    return train


@pytest.fixture
def refused(tmp_path, capsys):
    """The one line with which a run is refused."""

    def refused(log, *flags):
        output = tmp_path / "never.model"
        assert main(["train", str(log), "--output", str(output), *map(str, flags)]) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n"), output.exists()) == ("", 1, False)
        return err

    return refused


@pytest.fixture
def saved(tmp_path):
    """Saves a learner, and gives the flags that start from it."""

    def saved(learner):
        learner.save(tmp_path / "start.model")
        return "--model", tmp_path / "start.model"

    return saved
