"""The command line as a process: its help, terminals, pipes and signals."""

import contextlib
import os
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from shortlist import Learner, __version__

posix = pytest.mark.skipif(os.name != "posix", reason="needs terminals and signals")


def start(line, **streams):
    return subprocess.Popen([sys.executable, "-m", "shortlist", *line.split()], **streams)


@pytest.mark.parametrize("name", ["", "simulate", "inspect"])
def test_help_ends_in_examples(command, name):
    status, out, _ = command(f"{name} --help")
    assert status == 0
    assert f"\nexamples:\n  shortlist {name}" in out


def test_the_version_is_the_packages(command):
    assert command("--version") == (0, f"shortlist {__version__}\n", "")


@posix
def test_a_terminal_gets_a_bar_and_ctrl_c_leaves_no_traceback_or_file(tmp_path):
    screen, terminal = os.openpty()
    line = "simulate --repeats 100 --save m"
    # A shell's background job ignores the signal, and its children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start(line, stdout=terminal, stderr=terminal, cwd=tmp_path, preexec_fn=heed) as process:
        os.close(terminal)
        seen = b""
        try:
            while b"%|" not in seen:
                seen += os.read(screen, 4096) or pytest.fail(f"no bar in {seen}")
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(OSError):
                while more := os.read(screen, 4096):
                    seen += more
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(screen)
    assert seen.endswith(b"shortlist: interrupted\r\n")
    assert b"Traceback" not in seen
    assert not os.listdir(tmp_path)


@posix
def test_a_closed_pipe_is_quiet_and_the_model_is_still_saved(tmp_path):
    np.savez(tmp_path / "data.npz", X=np.eye(3), Y=np.eye(3))
    reader, writer = os.pipe()
    os.close(reader)
    line = "simulate data.npz --save m"
    with start(line, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path) as process:
        os.close(writer)
        err = process.communicate()[1]
    assert (process.returncode, err) == (141, b"read as NumPy arrays\n")
    assert Learner.load(tmp_path / "m").rounds == 3


def test_names_that_the_output_cannot_encode_are_escaped(tmp_path):
    Learner(["日本"], 0, size=1).save(tmp_path / "m")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    with start("inspect m", stdout=subprocess.PIPE, cwd=tmp_path, env=environment) as process:
        assert rb"\u65e5\u672c" in process.communicate()[0]
    assert process.returncode == 0


def test_ctrl_c_while_a_bar_is_being_built_leaves_no_traceback():
    program = """
import tqdm
from shortlist._progress import Bar

def interrupt(*_):
    raise KeyboardInterrupt

tqdm.tqdm.status_printer = interrupt
try:
    with Bar(10, always=True) as bar:
        bar(1)
except KeyboardInterrupt:
    print("interrupted")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("interrupted\n", "")
