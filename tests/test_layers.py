"""Imports flow one way, as `docs/architecture.md` lays out."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A module of the core imports only from the layers before its own.
LAYERS = [
    {"base"},
    {"input", "catalogue", "rule"},
    {"scaling", "slate"},
    {"linalg"},
    {"model"},
    {"policy"},
    {"learner"},
    {"format"},
    {"shard", "ledger", "simulation", "evaluation", "theory"},
]


def circle(imports):
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return " imports ".join(reversed(error.args[1]))
    return None


def python_imports(folder):
    """What each module under `folder` imports, in functions and for types too."""
    paths = {
        ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
        for path in folder.rglob("*.py")
    }
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        package = ".".join(path.relative_to(folder).parent.parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imports[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    module = f"{base}.{alias.name}"
                    # The extension is a module with no source here.
                    imports[name].add(module if module in paths or alias.name == "_core" else base)
    return {name: found & paths.keys() for name, found in imports.items()}


def heads(text):
    """The first name of the path that `text` begins with, or of each path in a group."""
    if not text.startswith("{"):
        return re.findall(r"^\w+", text)
    tree = text[1 : text.index(";")]
    while (flatter := re.sub(r"\{[^{}]*\}", "", tree)) != tree:
        tree = flatter
    return re.findall(r"(?:^|,)\s*(\w+)", tree)


def rust_imports(folder):
    """What each top-level module of a crate names. Tests and comments do not count."""
    root = (folder / "lib.rs").read_text("utf-8")
    imports = {name: set() for name in re.findall(r"mod (\w+);", root) if name != "tests"}
    homes = {name: name for name in imports}
    for module, names in re.findall(r"use (\w+)::([^;]+);", root):
        if module in imports:
            homes |= dict.fromkeys(re.findall(r"\w+", names), module)
    for path in folder.rglob("*.rs"):
        parts = path.relative_to(folder).with_suffix("").parts
        if parts[0] not in imports or "tests" in parts:
            continue
        code = re.sub(r"//.*", "", path.read_text("utf-8")).partition("#[cfg(test)]\nmod tests")[0]
        depth = len(parts) - (parts[-1] == "mod")
        for match in re.finditer(rf"\bcrate::|\b(?:super::){{{depth}}}", code):
            names = heads(code[match.end() :])
            imports[parts[0]] |= {homes[name] for name in names if name in homes} - {parts[0]}
    return imports


def test_no_python_modules_import_each_other_in_a_circle():
    imports = python_imports(ROOT / "python")
    assert "shortlist._learner" in imports["shortlist._ledger"]
    assert circle(imports) is None


@pytest.mark.parametrize("crate", ["core", "bindings", "readers"])
def test_no_rust_modules_import_each_other_in_a_circle(crate):
    imports = rust_imports(ROOT / "rust" / crate / "src")
    assert any(imports.values())
    assert circle(imports) is None


def test_the_cores_modules_import_only_from_earlier_layers():
    imports = rust_imports(ROOT / "rust" / "core" / "src")
    layer = {name: i for i, names in enumerate(LAYERS) for name in names}
    assert imports.keys() == layer.keys()
    wrong = [(a, b) for a in imports for b in imports[a] if layer[b] >= layer[a]]
    assert wrong == []


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_circle_through_a_function_is_found(tmp_path):
    files = {"p/a.py": "from . import b", "p/b.py": "def f():\n    from .a import g"}
    assert circle(python_imports(written(tmp_path, files))) is not None


@pytest.mark.parametrize(
    "code", ["use crate::{x::{y, z}, a::A};", "use crate::A;", "fn f() { super::super::a::g(); }"]
)
def test_a_circle_in_rust_is_found_however_it_is_spelled(tmp_path, code):
    files = {"lib.rs": "mod a; mod b; pub use a::A;", "a.rs": "use super::b;", "b/c.rs": code}
    assert circle(rust_imports(written(tmp_path, files))) is not None
