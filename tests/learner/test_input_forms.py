"""The same values give the same result in any form."""

import array
from collections import OrderedDict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from shortlist import Hashed, Learner

NAMES = ["a", "b", "c"]
X = np.random.default_rng(0).integers(0, 4, (12, 3)).astype(float)
Y = np.random.default_rng(1).random((12, 4)) < 0.4
Backwards = namedtuple("Backwards", NAMES[::-1])


def outcome(features, matrix, **options):
    """All that can be seen of a learner that was given this matrix in every call that takes one."""
    learner = Learner(4, features, size=2, **options)
    count = len(learner.select_many(matrix))
    learner.update_full(matrix, Y[:count])
    warming_up = learner.to_bytes()
    learner.calibrate(matrix)
    learner.update_many(matrix, learner.select_many(matrix), rewards=Y[:count, :2])
    return warming_up, learner.to_bytes(), learner.margins(matrix).tolist()


def outcome_by_row(features, rows, **options):
    learner, seen = Learner(4, features, size=2, **options), []
    for x, y in zip(rows, Y, strict=False):
        learner.update(x, learner.select(x), rewards=y[:2])
        seen.append(learner.widths(x).tolist())
    return learner.to_bytes(), seen


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(values.shape)


def untidy(values):
    """CSR with descending indices, each of them twice, and stored zeros."""
    rows, width = values.shape
    data = np.hstack([values[:, ::-1] - 1, np.ones_like(values)]).ravel()
    indices = np.tile(np.arange(width)[::-1], 2 * rows)
    return sparse.csr_matrix((data, indices, np.arange(rows + 1) * 2 * width), values.shape)


def backwards(values):
    return dict(zip(NAMES[::-1], values.T[::-1], strict=True))


def records(values):
    return np.rec.fromarrays(values.T[::-1], names=NAMES[::-1])


DTYPES = ["f2", "f4", "g", ">f8", ">f4", "i1", "u1", ">i2", "u4", "i8", "u8", "O"]
ARRAYS = {dtype: lambda values, dtype=dtype: values.astype(dtype) for dtype in DTYPES} | {
    "list": np.ndarray.tolist,
    "Fortran order": np.asfortranarray,
    "strided": lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
    "reversed": lambda values: np.flip(np.flip(values).copy()),
    "unaligned and read-only": unaligned,
    "masked": np.ma.array,
    "memoryview": memoryview,
}
ROWS = ARRAYS | {
    "tuple": tuple,
    "deque": deque,
    "array.array": lambda x: array.array("d", x),
    "exact numbers": lambda x: [Decimal(x[0]), Fraction(x[1]), np.array(x[2])],
    "dict": backwards,
    "dict without zeros": lambda x: {name: value for name, value in backwards(x).items() if value},
    "OrderedDict": lambda x: OrderedDict(backwards(x)),
    "mapping": lambda x: MappingProxyType(backwards(x)),
    "named tuple": lambda x: Backwards(*x[::-1]),
    "record": lambda x: records(x[None])[0],
    "pandas Series": lambda x: pd.Series(backwards(x)),
    "pandas Series without names": pd.Series,
    "Polars Series": pl.Series,
    "Arrow array": pa.array,
    "csr_matrix": sparse.csr_matrix,
    "coo_array": sparse.coo_array,
    "untidy CSR": lambda x: untidy(x[None]),
}
MATRICES = (
    ARRAYS
    | {
        "csr_array": sparse.csr_array,
        "csc_matrix": sparse.csc_matrix,
        "coo_array of ints": lambda X: sparse.coo_array(X.astype(np.int8)),
        "lil_matrix": sparse.lil_matrix,
        "untidy CSR": untidy,
        "deque of rows": deque,
        "list of dicts": lambda X: [backwards(x) for x in X],
        "list of mixed rows": lambda X: [form(x) for form, x in zip([*ROWS.values()][::-1], X)],  # noqa: B905
        "Series of dicts": lambda X: pd.Series([backwards(x) for x in X]),
        "Arrow lists": lambda X: pa.array(X.tolist()),
        "records": records,
        "pandas": lambda X: pd.DataFrame(backwards(X), index=range(99, 99 - len(X), -1)),
        "pandas without names": pd.DataFrame,
        "pandas of mixed dtypes": lambda X: pd.DataFrame(backwards(X)).astype(
            {"a": "Int8", "b": object, "c": "float32[pyarrow]"}
        ),
        "Polars": lambda X: pl.DataFrame(backwards(X)),
        "Polars of mixed dtypes": lambda X: pl.DataFrame(backwards(X)).cast(
            {"a": pl.Int128, "b": pl.Decimal(9, 2), "c": pl.UInt8}
        ),
        "Arrow": lambda X: pa.table(backwards(X)),
        "Arrow in chunks": lambda X: pa.concat_tables(
            pa.table(backwards(p)) for p in (X[:5], X[5:])
        ),
        "Arrow batch": lambda X: pa.record_batch(backwards(X)),
    }
)


@pytest.mark.parametrize("form", ROWS)
def test_a_row_gives_the_same_bytes_in_any_form(form):
    assert outcome_by_row(NAMES, map(ROWS[form], X)) == outcome_by_row(NAMES, X)


@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_gives_the_same_bytes_in_any_form(form):
    assert outcome(NAMES, MATRICES[form](X)) == outcome(NAMES, X)


def test_bools_are_zeros_and_ones():
    flags = X > 1
    for form in flags, flags.tolist(), sparse.csr_array(flags), pl.DataFrame(backwards(flags)):
        assert outcome(NAMES, form) == outcome(NAMES, flags.astype(float))


def test_a_learner_without_names_reads_a_table_in_order():
    assert outcome(3, pd.DataFrame(backwards(X))) == outcome(3, X[:, ::-1])
    assert outcome_by_row(3, records(X)) == outcome_by_row(3, X[:, ::-1])


def test_input_is_neither_changed_nor_kept():
    learner, matrix = Learner(4, 3, size=2), untidy(X)
    learner.update_full(matrix, Y)
    before = learner.to_bytes()
    assert matrix.indices.tolist() == untidy(X).indices.tolist()
    matrix.data[:] = 9
    assert learner.to_bytes() == before


@pytest.mark.parametrize(
    ("part", "at", "value"), [("indices", 0, 3), ("indices", 0, -1), ("indptr", 1, 999)]
)
def test_a_broken_sparse_matrix_is_refused(part, at, value):
    matrix = sparse.csr_array(X + 1)
    getattr(matrix, part)[at] = value
    with pytest.raises(ValueError, match=f"row 0: the sparse matrix is broken.* {value}"):
        Learner(4, 3, size=2).select_many(matrix)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_error_for_a_table_names_the_columns(table):
    learner = Learner(4, NAMES, size=2)
    with pytest.raises(ValueError, match="missing 'a', 'c'; extra 'z'"):
        learner.select_many(table({"b": [1], "z": [2]}))
    with pytest.raises(TypeError, match="'x' in row 0, column 'b'"):
        learner.select_many(table({"a": [1], "b": ["x"], "c": [1]}))
    with pytest.raises(ValueError, match=r"row 1: .*missing in column 2 \('c'\)"):
        learner.select_many(table({"c": [1, None], "a": [1, 1], "b": [1, 1]}))
    with pytest.raises(ValueError, match="x is a table"):
        learner.select(table(backwards(X)))


def test_other_errors_name_the_columns_too():
    learner = Learner(4, NAMES, size=2)
    with pytest.raises(ValueError, match="missing 'c'; extra 'z'"):
        learner.select(pd.Series({"a": 1, "b": 1, "z": 1}))
    with pytest.raises(ValueError, match="row 1: x has unknown features: 'y', 'z'"):
        learner.select_many([{"a": 1}, {"y": 1, "z": 0}])
    with pytest.raises(ValueError, match="repeats the columns 'a'"):
        learner.select_many(pd.DataFrame(X, columns=["a", "a", "c"]))
    with pytest.raises(TypeError, match="collect it first"):
        learner.select_many(pl.LazyFrame(backwards(X)))


SCHEMA = {"region": ["north", "south"], "age": float, "tier": [1, 2]}
PEOPLE = {"tier": [2, 1, None, 7], "age": [30, 41, 52, 0], "region": ["south", None, "?", "north"]}
ENCODED = np.array([[0, 1, 30, 0, 1], [0, 0, 41, 1, 0], [0, 0, 52, 0, 0], [1, 0, 0, 0, 0]])


@pytest.mark.parametrize(
    "people",
    [
        pl.DataFrame(PEOPLE).to_dicts(),
        pd.DataFrame(PEOPLE).to_dict("records"),
        pl.DataFrame(PEOPLE).select(*SCHEMA).rows(),
        pd.DataFrame(PEOPLE)[list(SCHEMA)].to_numpy(),
        [row for _, row in pd.DataFrame(PEOPLE).iterrows()],
        pd.DataFrame(PEOPLE),
        pd.DataFrame(PEOPLE).convert_dtypes(),
        pd.DataFrame(PEOPLE).astype({"region": "category", "tier": "category"}),
        pl.DataFrame(PEOPLE).cast({"region": pl.Categorical}),
        pa.table(PEOPLE | {"region": pa.array(PEOPLE["region"]).dictionary_encode()}),
    ],
    ids=lambda people: type(people).__name__,
)
def test_categories_are_one_hot_and_a_null_or_unlisted_one_is_zeros(people):
    assert outcome(SCHEMA, people) == outcome(SCHEMA, ENCODED)
    assert outcome(SCHEMA, people)[2] == outcome(5, ENCODED)[2]


GAPS = {"a": [1, None, 3, 5], "b": [2, 2, None, 8], "c": [None] * 4}
WITH_NAN = np.array(list(GAPS.values()), float).T


@pytest.mark.parametrize(
    "gaps",
    [
        pl.DataFrame(GAPS).to_dicts(),
        pl.DataFrame(GAPS).rows(),
        np.ma.masked_invalid(WITH_NAN),
        sparse.csr_array(WITH_NAN),
        -np.negative(WITH_NAN.astype(np.float32)),
        pd.DataFrame(GAPS),
        pd.DataFrame(GAPS, dtype="Int64"),
        pd.DataFrame(GAPS, dtype="Int64").to_numpy(object, na_value=pd.NA),
        pl.DataFrame(GAPS),
        pa.table(GAPS),
    ],
    ids=lambda gaps: type(gaps).__name__,
)
def test_a_missing_value_is_the_same_in_any_form(gaps):
    assert outcome(NAMES, gaps, missing="mean") == outcome(NAMES, WITH_NAN, missing="mean")
    with pytest.raises(ValueError, match='missing="mean"'):
        outcome(NAMES, gaps)


@pytest.mark.parametrize("width", [3, 40], ids=["dense", "sparse"])
def test_a_missing_value_stands_for_its_columns_mean(width):
    rows = np.zeros((4, width))
    rows[:, :3] = [[1, 0, 1], [np.nan, 0, 0], [3, 6, 1], [8, np.nan, 1]]
    learner = Learner(4, width, size=2, missing="mean")
    learner.update_full(rows, Y[:4])
    filled = learner.margins({0: 4, 1: 2, 2: 1})
    assert learner.margins({0: None, 1: np.nan, 2: 1}) == pytest.approx(filled, abs=1e-12)
    assert learner.margins({2: 1}) != pytest.approx(filled, abs=1e-3)


VISITS = {"city": ["Oslo", "Åre", None], "n": [2, 1, 0], "tag": [["x", "y"], [], ["x", "x"]]}
TOKENS = [["city=Oslo", "n", "n", "tag=x", "tag=y"], ["n", "city=Åre"], ["tag=x", "tag=x"]]


@pytest.mark.parametrize(
    "visits",
    [
        pl.DataFrame(VISITS).to_dicts(),
        [{"city=Oslo": True, "n": 2.0, "tag": {"x", "y"}}, {"n", "city=Åre"}, {"tag=x": 2}],
        [np.array(tokens) for tokens in TOKENS],
        pd.Series(TOKENS),
        pl.Series(TOKENS),
        pa.array(TOKENS),
        pd.DataFrame(VISITS),
        pl.DataFrame(VISITS),
        pa.table(VISITS),
        pa.table(VISITS).to_pandas(),
    ],
    ids=lambda visits: type(visits).__name__,
)
def test_hashed_names_are_tokens_and_repeats_add_up(visits):
    assert outcome(Hashed(), visits) == outcome(Hashed(), TOKENS)


def test_a_missing_hashed_number_is_the_same_in_a_table_and_a_dict():
    table = pl.DataFrame({"age": [30, None, 50, 45]})
    options = {"features": Hashed(), "missing": "mean"}
    assert outcome(matrix=table.to_dicts(), **options) == outcome(matrix=table, **options)


def test_a_hashed_row_may_be_empty_but_holds_only_text_and_finite_numbers():
    learner = Learner(4, Hashed(), size=2)
    assert len({learner.select(x) for x in ([], {}, np.array([]), {"city": None})}) == 1
    for x, error, message in [
        ([1], TypeError, "token in x is 1"),
        ({1: 1}, TypeError, "name in x is 1"),
        (["\ud800"], ValueError, "valid Unicode"),
        ({"age": np.nan}, ValueError, r"x\['age'\] is NaN"),
        ({"age": 1e300}, ValueError, r"x\['age'\] is 1e300"),
    ]:
        with pytest.raises(error, match=message):
            learner.select(x)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["lil", "dok"])
def test_one_row_of_lil_or_dok_acts_as_one_of_csr(format, kind):
    def seen(format):
        learner, x = Learner(4, 3, size=2), getattr(sparse, f"{format}_{kind}")(X[:1])
        learner.update(x, [0, 1], clicked=[1])
        return learner.to_bytes(), learner.margins(x).tolist()

    assert seen(format) == seen("csr")


@pytest.mark.parametrize("features", [3, NAMES, Hashed(64)])
def test_a_record_array_keeps_its_mask(features):
    hidden = X == 1
    fields = [(name, "i8") for name in NAMES]
    masked = np.ma.array(list(map(tuple, X)), fields, mask=list(map(tuple, hidden)))
    gapped = np.rec.fromarrays(np.where(hidden, np.nan, X).T, names=NAMES)
    for run in outcome, outcome_by_row:
        assert run(features, masked, missing="mean") == run(features, gapped, missing="mean")
        with pytest.raises(ValueError, match="NaN"):
            run(features, masked)


def test_a_masked_category_is_none():
    masked = np.ma.array([["p"], ["q"]], mask=[[True], [False]])
    assert outcome({"c": ["p", "q"]}, masked) == outcome({"c": ["p", "q"]}, [[None], ["q"]])


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]", "M8[D]"])
@pytest.mark.parametrize("features", [1, ["t"], {"t": [5]}, Hashed(64)])
def test_numpys_dates_are_refused(features, dtype):
    learner, dated = Learner(4, features, size=2), np.array([(5,), (6,)], [("t", dtype)])
    for x in dated, dated[0], dated["t"][:1]:
        with pytest.raises(TypeError, match="dtype"):
            learner.margins(x)


def test_nan_for_a_missing_string_is_none():
    rows = [{"a": 1.0, "s": None}, {"a": 2.0, "s": "x"}]
    frame = pd.DataFrame({"a": [1.0, 2.0], "s": [float("nan"), "x"]})
    series = [frame.iloc[0], frame.iloc[1]]
    for form in frame, series, [row for _, row in frame.iterrows()], frame.to_records(index=False):
        assert outcome(Hashed(64), form) == outcome(Hashed(64), rows)
    with pytest.raises(ValueError, match="'a'"):
        outcome(Hashed(64), [frame.assign(a=np.nan).iloc[1]])
