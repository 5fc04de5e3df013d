"""A short pandas table is read in one call, and a long one by columns. Both give the same rows."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from shortlist import Hashed, Learner

COLUMNS = {
    "floats": pd.Series([0.5, np.nan, 3], dtype=np.float32),
    "ints": pd.Series([1, 2, 2**60 + 1]),
    "bools": pd.Series([True, False, True]),
    "nullable": pd.Series([1, None, 2], dtype="Int64"),
    "strings": pd.Series(["a", None, "b"], dtype="string"),
    "inferred": pd.Series(["a", None, "b"]),
    "objects": pd.Series([1, np.nan, None], dtype=object),
    "decimals": pd.Series([Decimal(1), pd.NA, Decimal(2)]),
    "lists": pd.Series([["a"], ["a", "b"], []]),
    "categories": pd.Series(["a", None, "b"], dtype="category"),
    "int categories": pd.Series([1, None, 2], dtype=object).astype("category"),
    "dates": pd.Series(pd.to_datetime(["2020-01-01", None, "2020-01-02"])),
}
FEATURES = {
    "number": {"it": float, "other": float},
    "category of str": {"it": ["a", "b"], "other": float},
    "category of int": {"it": [1, 2, 2**60 + 1], "other": float},
    "hashed": Hashed(64),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("features", FEATURES.values(), ids=FEATURES)
def test_a_tables_length_does_not_change_how_a_row_is_read(column, features):
    short = pd.DataFrame({"other": [1.5, 2.5, -1], "it": column})
    learner = Learner(1, features, size=1, missing="mean")
    width = 64 if isinstance(features, Hashed) else 1 + len(np.atleast_1d(features["it"]))
    X = np.random.default_rng(0).normal(size=(20, width))
    learner.update_full(X, X[:, :1] > 0)

    def outcome(table):
        try:
            return learner.margins(table)[:3].tolist()
        except (TypeError, ValueError) as error:
            return repr(error)

    assert outcome(short) == outcome(pd.concat([short] * 100))
