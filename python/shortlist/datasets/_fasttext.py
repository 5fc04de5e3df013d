"""Reads fastText's supervised format: on each line, `__label__` words among those of a text."""

from __future__ import annotations

import numpy as np

from .._tables import Kind
from .._textio import TextFile, counted
from ._dataset import Dataset
from ._features import Features
from ._options import Options
from ._tags import from_lists
from ._words import hashed

_PREFIX = "__label__"


def read_fasttext(text: TextFile, options: Options) -> Dataset:
    messages = text.messages
    options.refuse_any(["labels", "tags", "ignore", "decimal"], "fastText", messages)
    tags, texts, lines = [], [], []
    for number, line in enumerate(text.lines(), 1):
        words = line.lstrip("\ufeff").split()
        if not words or (len(words) == 1 and words[0].startswith("```")):
            continue
        names = [word[len(_PREFIX) :].rstrip(",") for word in words if word.startswith(_PREFIX)]
        if not all(names) or line.count(_PREFIX) != len(names):
            problem = f"write each label as one word, as in {_PREFIX}news, with blanks around it"
            raise messages.error(problem, number)
        tags.append(tuple(names))
        texts.append(" ".join(word for word in words if not word.startswith(_PREFIX)))
        lines.append(number)
    messages.note("read as fastText")
    if unlabelled := tags.count(()):
        messages.note(f"{counted(unlabelled, 'line')} with no label")
    labels = from_lists(tags, {each: each for each in tags})
    Y = labels.matrix(messages, np.array(lines, np.int64))
    features = Features(len(Y), messages)
    features.add("text", hashed("text", Kind.TEXT, texts))
    return features.dataset(Y, labels.names, 0)
