"""Saving, loading and changing the number of shards."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from shortlist import Learner, ModelFileError
from shortlist._core import DriverCore, LearnerBase, Shard
from shortlist.distributed import ShardedLearner, _driver
from shortlist.distributed._folder import Folder, read_parts

from .twins import FEATURES, assert_same_state, play

# Folders that released versions wrote, each beside the same model in a single learner's file.
SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize(("covariance", "batches"), [("full", 8), ("diagonal", 2)])
def test_a_loaded_learner_goes_on_exactly_on_any_number_of_shards(
    cluster, tmp_path, covariance, batches
):
    rng, single = np.random.default_rng(0), Learner(14, FEATURES, size=3, covariance=covariance)
    with ShardedLearner.from_learner(single, shards=2) as sharded:
        play(sharded, single, rng, batches)
        for learner in (sharded, single):
            learner.remove_labels([0, 5, 6])
            learner.add_labels([50])
        sharded.save(tmp_path)
    for shards in (3, 1):
        with ShardedLearner.load(tmp_path, shards=shards) as sharded:
            assert sharded.shards == shards
            play(sharded, single, rng, batches=3)
            assert_same_state(sharded, single)
            sharded.save(str(tmp_path))
        assert len(list(tmp_path.glob("*/shard-*"))) == shards


def test_a_checkpoint_folder_is_a_save_that_a_new_driver_goes_on_from(cluster, tmp_path):
    rng, single, home = np.random.default_rng(0), Learner(9, FEATURES, size=3), tmp_path / "home"
    with ShardedLearner.from_learner(single, shards=1, checkpoint_dir=home) as sharded:
        play(sharded, single, rng, batches=2)
        sharded.checkpoint()
        checkpointed = single.to_bytes()
        play(sharded, single, rng, batches=1)
        # What the driver's death would leave.
        shutil.copytree(home, tmp_path / "crashed")
    assert read(tmp_path / "crashed") == checkpointed
    with pytest.raises(FileExistsError, match=r"ShardedLearner\.load"):
        ShardedLearner(9, FEATURES, size=3, shards=1, checkpoint_dir=home)
    with ShardedLearner.load(home, checkpoint_dir=home) as sharded:
        assert sharded.shards == 1
        play(sharded, single, rng, batches=1)
    assert read(home) == single.to_bytes()


def test_a_save_that_fails_leaves_a_whole_model(cluster, tmp_path, monkeypatch):
    rng, single = np.random.default_rng(0), Learner(9, FEATURES, size=3)
    (tmp_path / "parts-of-mine").mkdir()
    with ShardedLearner.from_learner(single, shards=1) as sharded:
        sharded.save(tmp_path)
        old, files = single.to_bytes(), set(tmp_path.rglob("*"))
        play(sharded, single, rng, batches=1)
        for failure in (OSError("no space"), KeyboardInterrupt()):

            def fail(path, failure=failure):
                raise failure

            with monkeypatch.context() as patch:
                patch.setattr(_driver._files, "replacing", fail)
                with pytest.raises(type(failure)):
                    sharded.save(tmp_path)
            assert read(tmp_path) == old
            assert set(tmp_path.rglob("*")) == files

        def interrupt_after_the_switch(folder):
            if read(tmp_path) != old:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(_driver._files, "sync_folder", interrupt_after_the_switch)
            with pytest.raises(KeyboardInterrupt):
                sharded.save(tmp_path)
        assert read(tmp_path) == single.to_bytes()
        sharded.save(tmp_path)
    assert len(set(tmp_path.rglob("*"))) == len(files)
    assert (tmp_path / "parts-of-mine").is_dir()


@pytest.mark.parametrize("name", ["1-full", "1-diagonal"])
def test_a_released_folder_still_loads(cluster, name):
    with ShardedLearner.load(SAVED / name, shards=1) as sharded:
        assert_same_state(sharded, Learner.load(SAVED / f"{name}.shortlist"))


def test_a_folder_of_version_2_holds_the_model_that_it_was_made_from():
    assert read(SAVED / "2-described") == (SAVED / "2-described.shortlist").read_bytes()


def test_a_damaged_folder_is_named_in_the_error(cluster, tmp_path):
    folder = shutil.copytree(SAVED / "1-full", tmp_path / "model")
    next(folder.glob("*/shard-1")).unlink()
    with pytest.raises(ModelFileError, match=r"model': the part .*shard-1' is missing"):
        ShardedLearner.load(folder, shards=1)
    with pytest.raises(ModelFileError, match="holds no saved sharded model"):
        ShardedLearner.load(tmp_path)
    with pytest.raises(ModelFileError, match="from_learner"):
        ShardedLearner.load(SAVED / "1-full.shortlist")
    with pytest.raises(FileNotFoundError):
        ShardedLearner.load(tmp_path / "nothing")


def read(path):
    """The bytes of the model in a folder, read as one shard would, but in this process."""
    folder = Folder("path", path)
    state, token, [sources] = DriverCore.load(folder.driver.read_bytes(), 1, lambda question: [])
    driver, pieces = LearnerBase(state), []
    [plan] = DriverCore.plans(driver, token)
    shard = Shard(plan, read_parts(folder.part(token, part) for part in sources))
    shard.write_part(plan, pieces.append)
    return LearnerBase(DriverCore.gather(driver, token, pieces)).to_bytes()


@pytest.mark.parametrize("name", ["1-full", "1-diagonal"])
@pytest.mark.parametrize("pattern", ["driver", "*/shard-1"])
def test_every_cut_and_every_changed_byte_is_refused(tmp_path, name, pattern):
    folder = shutil.copytree(SAVED / name, tmp_path / "model")
    [file] = folder.glob(pattern)
    data = file.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :]):
            file.write_bytes(damaged)
            with pytest.raises(ModelFileError):
                read(folder)


def test_a_part_of_another_save_is_refused(tmp_path):
    folder = shutil.copytree(SAVED / "1-full", tmp_path / "model")
    shutil.copy(next(SAVED.glob("1-diagonal/*/shard-1")), next(folder.glob("*/shard-1")))
    with pytest.raises(ModelFileError, match="from another save"):
        read(folder)
