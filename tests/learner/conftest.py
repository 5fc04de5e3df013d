import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def in_new_process(tmp_path):
    """Runs a script that may hang, abort or be killed, and gives what it printed."""

    def run(script, *, code=0):
        start = "import os, sys\nimport numpy as np\nfrom shortlist import *\n"
        done = subprocess.run(
            [sys.executable, "-W", "ignore", "-c", start + textwrap.dedent(script)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == code, done.stderr
        return done.stdout.strip()

    return run
