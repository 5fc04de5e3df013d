"""The examples in the docs and the docstrings run, and print what they show."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import shortlist

ROOT = Path(__file__).parents[1]
# Their examples need Ray, and tests/distributed runs them.
NEED_RAY = ("scaling.md", "shortlist.distributed", "shortlist._distributed")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def _in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


def check(examples):
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    runner.run(examples, out=report.append, clear_globs=False)
    assert not runner.failures, "".join(report)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.name not in NEED_RAY and "```python" in page.read_text("utf-8")
    ],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run_in_order(page):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        code, line = block[1], text.count("\n", 0, block.start(1))
        if re.search(r"^>>> ", code, re.MULTILINE):
            examples = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
            check(examples)
            names = examples.globs
        else:
            exec(compile("\n" * line + code, str(page), "exec"), names)


def modules(package=shortlist):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", []), package.__name__ + "."):
        if not found.name.startswith(NEED_RAY) and not found.name.endswith(".__main__"):
            yield from modules(importlib.import_module(found.name))


def docstrings():
    """Each docstring that has examples, with the globals of the module that it was written in.

    doctest's own finder misses the members of a class whose `__module__` is the public one.
    """
    found = {}

    def visit(value, name, module):
        text = value.__doc__
        if isinstance(text, str) and ">>>" in text:
            own = vars(value).values() if inspect.isclass(value) else [value]
            homes = (getattr(inspect.unwrap(part), "__globals__", {}) for part in own)
            ours = (home for home in homes if home.get("__name__", "").startswith("shortlist"))
            written_in = next(ours, vars(module))
            found.setdefault(text, pytest.param(text, written_in, id=name))
        if inspect.isclass(value):
            for key, member in vars(value).items():
                if inspect.isroutine(member) or inspect.isdatadescriptor(member):
                    visit(member, f"{name}.{key}", module)

    for module in modules():
        visit(module, module.__name__, module)
        for name, value in vars(module).items():
            home = str(getattr(value, "__module__", ""))
            if callable(value) and home.split(".")[0] in ("shortlist", "_core"):
                visit(value, name, module)
    return list(found.values())


DOCSTRINGS = docstrings()


@pytest.mark.parametrize(("text", "names"), DOCSTRINGS)
def test_a_docstrings_examples_print_what_they_show(text, names):
    check(doctest.DocTestParser().get_doctest(text, dict(names), "docstring", None, 0))


def test_docstrings_are_found_in_python_and_in_the_extension():
    found = {case.values[0] for case in DOCSTRINGS}
    learner = shortlist.Learner
    for public in learner, learner.paper, learner.save, learner.select, shortlist.Slates:
        assert public.__doc__ in found
