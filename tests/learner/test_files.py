"""A save leaves the old file or the new one, and nothing else."""

import errno
import os
import signal
import stat
import sys

import pytest

from shortlist import Learner, ModelFileError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")

# It is written in several pieces.
LARGE = """
learner = Learner(60, 200, size=1, covariance="full", scaling="unit")
learner.update_full(np.ones((1, 200)), np.eye(1, 60))
"""


@pytest.fixture
def old(tmp_path):
    Learner(["old"], 0, size=1).save(tmp_path / "model")
    return tmp_path / "model"


def is_untouched(path):
    return Learner.load(path).labels == ["old"] and os.listdir(path.parent) == [path.name]


@pytest.fixture(params=["nameless", "named"])
def either_temporary(request, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


@pytest.mark.usefixtures("either_temporary")
def test_a_save_syncs_the_whole_file_then_renames_it_then_syncs_the_folder(old, monkeypatch):
    steps, learner, replace = [], Learner(["new"], 0, size=1), os.replace

    def sync(descriptor):
        status = os.fstat(descriptor)
        steps.append("folder" if stat.S_ISDIR(status.st_mode) else status.st_size)

    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(os, "replace", lambda *paths: (steps.append("rename"), replace(*paths)))
    learner.save(old)
    assert steps == [len(learner.to_bytes()), "rename", "folder"]
    assert (Learner.load(old).labels, os.listdir(old.parent)) == (["new"], ["model"])


@pytest.mark.usefixtures("either_temporary")
@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_save_that_fails_late_leaves_the_old_file_and_no_litter(old, monkeypatch, step, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(error)):
        Learner(["new"], 0, size=1).save(old)
    assert is_untouched(old)


@pytest.mark.parametrize("prelude", ["", "vars(os).pop('O_TMPFILE', None)"])
def test_a_disk_that_fills_in_a_save_leaves_the_old_file_and_no_litter(
    old, in_new_process, prelude
):
    script = """
import resource
for room in 0, 100, 5_000_000, len(learner.to_bytes()) - 1:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        learner.save("model")
    except OSError as error:
        print(error.errno, error.filename)
learner.update(np.ones(200), [0], clicked=[])
"""
    assert in_new_process(LARGE + prelude + script).splitlines() == [f"{errno.EFBIG} model"] * 4
    assert is_untouched(old)


@pytest.mark.parametrize(
    "trap",
    [
        # The system's own signal for a file that grows too large, in the middle of a write.
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))",
        "os.fsync = kill",
        "os.replace = kill",
    ],
    ids=["writing", "syncing", "renaming"],
)
def test_a_kill_during_a_save_leaves_the_old_file(old, in_new_process, trap):
    script = f"""
import resource, signal
kill = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
{trap}
learner.save("model")
"""
    in_new_process(LARGE + script, code=-(signal.SIGKILL if "kill" in trap else signal.SIGXFSZ))
    assert Learner.load(old).labels == ["old"]
    if has_nameless_files(old.parent) and "replace" not in trap:
        assert is_untouched(old)
    Learner(["new"], 0, size=1).save(old)
    assert Learner.load(old).labels == ["new"]


def has_nameless_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        return False
    return True


@pytest.mark.usefixtures("either_temporary")
def test_a_save_keeps_the_old_files_mode_and_follows_a_link(old):
    old.chmod(0o600)
    link = old.with_name("current")
    link.symlink_to(old)
    Learner(["new"], 0, size=1).save(link)
    assert link.is_symlink()
    assert (Learner.load(old).labels, stat.S_IMODE(old.stat().st_mode)) == (["new"], 0o600)


def test_the_longest_name_can_be_saved_to(tmp_path):
    Learner(2, 0, size=1).save(tmp_path / ("m" * 255))
    assert os.listdir(tmp_path) == ["m" * 255]


def test_a_place_that_cannot_be_saved_to_is_named_and_left_alone(tmp_path):
    learner = Learner(2, 0, size=1)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    for name, error in [
        ("absent/model", FileNotFoundError),
        ("folder", IsADirectoryError),
        ("pipe", OSError),
    ]:
        with pytest.raises(error, match=name):
            learner.save(tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == ["folder", "pipe"]
    assert (tmp_path / "pipe").is_fifo()


def test_a_file_with_no_end_is_refused():
    with pytest.raises(ModelFileError, match="not a saved shortlist model"):
        Learner.load("/dev/zero")
