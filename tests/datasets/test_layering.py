"""The readers' packages depend on one another in one direction, and only on what each exports."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import shortlist

ROOT = Path(shortlist.__file__).parent
PACKAGES = ["_textio", "_tables", "datasets", "_logs", "_train", "_evaluate", "_cli"]


def imports():
    """For each of their modules, those that it imports, at the top or within a function."""
    graph = {}
    for package in PACKAGES:
        for path in (ROOT / package).glob("*.py"):
            name = f"shortlist.{package}.{path.stem}".removesuffix(".__init__")
            graph[name] = {
                resolve_name("." * node.level + (node.module or alias.name), f"shortlist.{package}")
                for node in ast.walk(ast.parse(path.read_text("utf-8")))
                if isinstance(node, ast.ImportFrom) and node.level
                for alias in node.names
            }
    return graph


def test_there_is_no_import_circle():
    graph = imports()
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(graph)


def test_no_reader_imports_anothers_insides():
    for module, imported in imports().items():
        others = [each for each in PACKAGES[:4] if each != module.split(".")[1]]
        insides = tuple(f"shortlist.{each}." for each in others)
        assert not [name for name in imported if name.startswith(insides)], module
