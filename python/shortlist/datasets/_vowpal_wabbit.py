"""Reads Vowpal Wabbit's multilabel format: `label,label 'tag |namespace:scale name:value ...`."""

from __future__ import annotations

import re
from array import array

import numpy as np

from .._tables import MAX_VALUE
from .._textio import TextFile, counted, quote
from ._dataset import Dataset
from ._options import Options
from ._sparse import from_entries
from ._tags import from_lists

_LABELS = re.compile(r"\w[\w-]*+(?:,\w[\w-]*+)*+,?")


def read_vowpal_wabbit(text: TextFile, options: Options) -> Dataset:
    messages = text.messages
    options.refuse_any(["labels", "tags", "ignore", "decimal"], "Vowpal Wabbit's format", messages)
    names: dict[str, int] = {}
    tags: list[tuple[str, ...]] = []
    sizes, columns, values = array("q"), array("q"), array("d")
    lone: list[int] = []
    for number, whole in enumerate(text.lines(), 1):
        line = whole.lstrip("\ufeff").strip()
        if not line or line.startswith(("```", "#", "%", "//")):
            continue
        start, *namespaces = line.split("|")
        try:
            if not namespaces:
                raise ValueError("the line has no |; write 'label,label | name:value ...'")
            if _is_one_word(start):
                lone.append(len(tags))
            tags.append(_labels(start))
            features = [each for namespace in namespaces for each in _features(namespace)]
        except ValueError as error:
            raise messages.error(str(error), number) from None
        sizes.append(len(features))
        columns.extend(names.setdefault(name, len(names)) for name, _ in features)
        values.extend(value for _, value in features)
    # Vowpal Wabbit takes a word that touches the bar for a tag. That cannot be meant if it would
    # leave no label at all.
    if sum(map(bool, tags)) > sum(bool(tags[at]) for at in lone):
        for at in lone:
            tags[at] = ()
    messages.note("read as Vowpal Wabbit's multilabel format")
    if unlabelled := tags.count(()):
        messages.note(f"{counted(unlabelled, 'line')} with no label")
    labels = from_lists(tags, {each: each for each in tags})
    Y = labels.matrix(messages)
    rows = np.repeat(np.arange(len(tags)), sizes)
    X = from_entries(rows, np.asarray(columns), np.asarray(values), (len(tags), len(names)))
    return Dataset(X=X, Y=Y, label_names=labels.names, feature_names=list(names))


def _is_one_word(start: str) -> bool:
    return len(start.split()) == 1 and not start[-1].isspace()


def _labels(start: str) -> tuple[str, ...]:
    """A last word is the example's tag if it starts with a quote, or touches the bar."""
    words = re.sub(r"\s*,\s*", ",", start).split()
    touches = len(words) > 1 and not start[-1].isspace()
    if words and (touches or words[-1].startswith("'")):
        words.pop()
    if not words:
        return ()
    if len(words) > 1 or words[0] == "shared" or not _LABELS.fullmatch(words[0]):
        raise ValueError(
            f"{quote(start.strip())} is not a list of labels such as 1,3; of Vowpal Wabbit's "
            "formats only the multilabel one is read, with no weights, costs or chances"
        )
    return tuple(filter(None, words[0].split(",")))


def _features(namespace: str) -> list[tuple[str, float]]:
    words, prefix, scale = namespace.split(), "", 1.0
    if words and not namespace[0].isspace():
        name, scale = _weighted(words.pop(0), 1.0)
        prefix = f"{name}^" if name else ""
    pairs = (_weighted(word, scale) for word in words)
    # A value with no name is known by its place.
    return [(prefix + (name or f":{at}"), value) for at, (name, value) in enumerate(pairs)]


def _weighted(word: str, scale: float) -> tuple[str, float]:
    name, colon, written = word.partition(":")
    try:
        value = scale * (float(written) if colon else 1.0)
    except ValueError:
        value = np.nan
    if "_" in written or not abs(value) <= MAX_VALUE:
        raise ValueError(
            f"{quote(word)} is not a feature; write a name, or name:value with a number within "
            "±1e30, such as price:0.5"
        )
    return name, value
