"""Reads multilabel LIBSVM, with or without the Extreme Classification Repository's header."""

from __future__ import annotations

import numpy as np

from .. import _core
from .._tables import Count
from .._textio import TextFile
from ._dataset import Dataset
from ._features import fill_means, warn_of_filled
from ._labels import Labels
from ._names import numbered
from ._options import Options
from ._parsers import parsing
from ._sparse import SparseMatrix, entry_rows


def read_libsvm(text: TextFile, options: Options) -> Dataset:
    messages = text.messages
    asked = options.labels
    if asked is not None and not (isinstance(asked, Count) and asked.end is None):
        raise messages.error(
            "in LIBSVM each row lists its labels; give labels as a count, or not at all"
        )
    options.refuse_any(["tags", "ignore", "decimal"], "LIBSVM", messages)
    with parsing(messages):
        parts = _core.read_libsvm(text.chunks(), None if asked is None else asked.count)
    X, listed = (SparseMatrix(*arrays, (len(arrays[2]) - 1, width)) for arrays, _, width in parts)
    first_feature, first_label = (first for _, first, _ in parts)

    rows = entry_rows(listed)
    known = np.ones(len(listed), bool)
    known[rows[np.isnan(listed.data)]] = False
    labels = Labels(numbered(listed.shape[1], first_label), rows, listed.indices, known)
    Y = labels.matrix(messages)
    if len(Y) < len(X):
        X = X[known]
    names = numbered(X.shape[1], first_feature)
    filled = fill_means(X.indices, X.data, X.shape)
    warn_of_filled([(names[column], count) for column, count in filled.items()], messages)
    messages.note(
        f"read as LIBSVM, with labels counted from {first_label} and features from {first_feature}"
    )
    return Dataset(X=X, Y=Y, label_names=labels.names, feature_names=names)
