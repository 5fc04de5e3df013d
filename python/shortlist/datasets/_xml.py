"""Mulan's XML file, which names the labels of the ARFF file beside it."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .._errors import DataFileError
from .._textio import Messages, open_text

_MOST_TRIED = 50
_LARGEST_TRIED = 1 << 24


def label_names(path: str) -> list[str]:
    """The names at every level of the hierarchy."""
    from xml.etree import ElementTree

    messages = Messages(path)
    with open_text(path, messages) as text:
        try:
            root = ElementTree.fromstring("".join(text.chunks()).lstrip())
        except ElementTree.ParseError as error:
            problem = f"it is not valid XML ({str(error).partition(':')[0]}); correct it"
            raise messages.error(problem, error.position[0]) from None
    names = [
        element.attrib["name"]
        for element in root.iter()
        if element.tag.rpartition("}")[2].lower() == "label" and "name" in element.attrib
    ]
    if not names:
        raise messages.error('it names no labels; list each as <label name="..."/>')
    return list(dict.fromkeys(names))


def find_beside(
    data: str, is_attribute: Callable[[str], bool], *, must_fit: bool, any_name: bool
) -> str | None:
    """The XML named after this data file or else, with `any_name`, one that fits its attributes.

    Unless it `must_fit`, one with the very same name is not checked.
    """
    path = Path(data)
    try:
        files = sorted(each for each in path.parent.iterdir() if each.suffix.lower() == ".xml")
    except OSError:
        return None
    files = [each for each in files if each.is_file() and each != path]
    # yeast.xml serves yeast.arff, yeast.arff.gz and yeast-train.arff.
    name = path.name.lower()
    exact = [
        each
        for each in files
        if name == each.stem.lower() or name.startswith(each.stem.lower() + ".")
    ]
    exact = sorted(exact, key=lambda each: len(each.stem))[-1:]
    if exact and not must_fit:
        return str(exact[0])
    related = [each for each in files if re.match(re.escape(each.stem.lower()) + "[-_ ]", name)]
    fitting = {}
    for each in (exact or related or (files if any_name else []))[:_MOST_TRIED]:
        with suppress(DataFileError, OSError):
            if each.stat().st_size <= _LARGEST_TRIED:
                names = label_names(str(each))
                if all(map(is_attribute, names)):
                    fitting[frozenset(names)] = str(each)
    return fitting.popitem()[1] if len(fitting) == 1 else None
