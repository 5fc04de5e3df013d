"""The examples in the docs and docstrings run."""

import doctest
import re
from pathlib import Path

import pytest

from shortlist import distributed

pytestmark = pytest.mark.usefixtures("cluster")
PAGE = Path(__file__).parents[2] / "docs" / "scaling.md"


def test_the_page_runs_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("name", distributed.__all__)
def test_the_docstrings_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, public = doctest.DocTestRunner(), getattr(distributed, name)
    for test in doctest.DocTestFinder().find(public, module=False, globs={name: public}):
        runner.run(test)
    assert runner.tries > 0
    assert runner.failures == 0
