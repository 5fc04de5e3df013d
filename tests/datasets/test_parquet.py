import datetime
import decimal
import gzip
import io
import json
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COLUMNS = {
    "size": [0.1, 1e-20, None, 1.234],
    "count": [1, 2, 3, 2**40],
    "new": [True, False, True, True],
    "town": ["Zürich", "Paris", "Paris", "a,b"],
    "seen": [datetime.datetime(2024, 1, day) for day in range(1, 5)],
    "a": [1, 0, 1, 0],
    "b": [False, True, True, False],
}


def parquet(columns, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, **options)
    return buffer.getvalue()


def from_polars():
    buffer = io.BytesIO()
    pl.DataFrame(COLUMNS).write_parquet(buffer)
    return buffer.getvalue()


WRITERS = {
    "pyarrow": lambda: parquet(COLUMNS, row_group_size=3),
    "gzipped": lambda: gzip.compress(parquet(COLUMNS)),
    "pandas": lambda: (
        pd.DataFrame(COLUMNS, index=[7, 3, 9, 1]).astype({"town": "category"}).to_parquet()
    ),
    "Polars": from_polars,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_parquet_reads_as_the_same_table_in_csv(read, writer):
    with pytest.warns(UserWarning, match="filled 1 missing"):
        expected = read(pd.DataFrame(COLUMNS).to_csv(index=False), labels="last:2")
    with pytest.warns(UserWarning, match="filled 1 missing"):
        data = read(WRITERS[writer](), labels="last:2")
    assert (data.X.tolist(), data.Y.tolist()) == (expected.X.tolist(), expected.Y.tolist())
    assert (data.feature_names, data.label_names) == (expected.feature_names, ["a", "b"])


def test_nested_columns_are_vectors_fields_and_lists(read):
    columns = {
        "v": pa.array([[0.5, 1], [2, 3]], pa.list_(pa.float32(), 2)),
        "user": [{"age": 31}, {"age": 54}],
        "price": [decimal.Decimal("1.25"), decimal.Decimal("2.00")],
        "t": [["a", "b,c"], []],
    }
    data = read(parquet(columns), tags="t")
    assert data.feature_names == ["v.0", "v.1", "user.age", "price"]
    assert data.X.tolist() == [[0.5, 1, 31, 1.25], [2, 3, 54, 2]]
    assert (data.label_names, data.Y.tolist()) == (["a", "b,c"], [[1, 1], [0, 0]])


@pytest.mark.parametrize("option", ["labels", "tags"])
@pytest.mark.parametrize("y", [[[1, 0], [1, 1]], [{"a": True, "b": False}, {"a": True, "b": True}]])
def test_labels_may_be_nested(read, y, option):
    assert read(parquet({"x": [5, 6], "y": y}), **{option: "y"}).Y.tolist() == [[1, 0], [1, 1]]


def test_a_fault_is_named_with_its_row(read, refusal):
    assert refusal(parquet({"y": [1, 0, 2]}), labels="y").startswith("row 3: label 'y' is '2'")
    images = parquet({"image": [b"\xff\xd8"], "y": [1]})
    assert "--ignore image" in refusal(images, labels="y")
    assert read(images, labels="y", ignore="image").Y.tolist() == [[1]]
    assert "no rows" in refusal(parquet({"y": pa.array([], pa.int8())}), labels="y")
    assert "damaged or cut short" in refusal(images[:-9], labels="y")


def test_without_pyarrow_the_extra_is_named(read, monkeypatch):
    content = parquet({"y": [1]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="the extra 'parquet'"):
        read(content, labels="y")


def test_a_sparse_vector_of_sparks_is_refused_and_a_dense_one_is_read(read, refusal):
    sparse = [{"type": 0, "size": 9, "indices": [i, 8], "values": [1.0, 1.0]} for i in range(2)]
    lines = "".join(json.dumps({"v": each, "x": 1, "t": "a"}) + "\n" for each in sparse)
    for content in parquet({"v": sparse, "x": [1, 1], "t": ["a", "b"]}), lines:
        assert "'v' is a sparse vector" in refusal(content, tags="t")
        assert read(content, tags="t", ignore="v").feature_names == ["x"]
    dense = [{"size": None, "indices": None, "values": [0.5, i]} for i in range(2)]
    data = read(parquet({"v": dense, "t": ["a", "b"]}), tags="t", ignore="v.size,v.indices")
    assert data.X.tolist() == [[0.5, 0], [0.5, 1]]
