import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist.datasets import SparseMatrix

TAGS = ["a,b", "c|d", "é"]
numbers = st.floats(-1e30, 1e30)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@given(
    st.lists(
        st.tuples(numbers, numbers, st.booleans(), st.lists(st.sampled_from(TAGS))), max_size=5
    ),
    st.sampled_from(["lines", "array", "indented"]),
)
def test_what_is_written_reads_back(read, dense, rows, form):
    rows = [(0, 0, False, TAGS), *rows]
    records = [{"v": [p, q], "user": {"new": new}, "tags": tags} for p, q, new, tags in rows]
    whole = json.dumps(records, indent=2 if form == "indented" else None)
    data = read(lines(*records) if form == "lines" else whole, tags="tags")
    assert (data.feature_names, data.label_names) == (["v.0", "v.1", "user.new"], TAGS)
    assert dense(data.X) == [list(row[:3]) for row in rows]
    assert dense(data.Y) == [[tag in row[3] for tag in TAGS] for row in rows]


@pytest.mark.parametrize(
    "seen",
    [
        [[10, 11], [], [12, 10], None, [11], [10, 11, 12], [12, 11], [1, 2, 3, 4]],
        [[10, 11], [12], [1, 2, 3]],
        [["10", "11"], ["12", "10"], ["12"]],
    ],
)
def test_lists_of_ids_are_read_as_they_are_in_a_cell(read, dense, seen):
    data = read(lines(*({"seen": each, "y": 1} for each in seen)), labels="y")
    rows = "".join(f'"{each or json.dumps(each)}",1\n' for each in seen)
    assert dense(data.X) == dense(read("seen,y\n" + rows, labels="y").X)
    assert [sum(row) for row in dense(data.X)] == [len(each or ()) for each in seen]


def test_a_record_may_span_chunks(read):
    records = [{"x": row, "pad": " " * 999, "y": 1} for row in range(2500)]
    data = read(json.dumps(records, indent=1), labels="y", ignore="pad")
    assert data.X[:, 0].tolist() == list(range(2500))


@pytest.mark.parametrize(
    ("labels", "option"),
    [
        ([[1, 0], [1, 1]], "labels"),
        ([{"a": True, "b": False}, {"a": 1, "b": 1}], "labels"),
        ([{"a": 1}, {"a": 1, "b": 1}], "labels"),
        ([{"a": True, "b": False}, {"a": 1, "b": 1}], "tags"),
        ([[3], [3, 12]], "tags"),
        (["a", "a|b"], "tags"),
    ],
)
def test_labels_may_be_nested(read, dense, labels, option):
    data = read(lines(*({"x": 5, "y": each} for each in labels)), **{option: "y"})
    assert (dense(data.X), dense(data.Y)) == ([[5], [5]], [[1, 0], [1, 1]])


def test_null_and_absent_are_missing(read, dense):
    text = lines(
        {"x": 1, "v": [2.0], "t": ["a"]},
        {"x": None, "v": ["4.0"], "t": []},
        {"v": None, "t": ["a"]},
        {"x": 9, "t": None},
        {"x": 9},
    )
    with pytest.warns(UserWarning, match="skipped 2 rows|filled 3 missing") as caught:
        data = read(text, tags="t")
    assert len(caught) == 2
    assert (dense(data.X), dense(data.Y)) == ([[1, 2], [1, 4], [1, 3]], [[1], [0], [1]])


def test_records_that_list_what_is_not_zero_stay_sparse(read):
    records = [{"words": {f"w{row}": row + 1}, "y": 1 if row else None} for row in range(2200)]
    with pytest.warns(UserWarning, match="skipped 1 row"):
        X = read(lines(*records), labels="y").X
    assert isinstance(X, SparseMatrix)
    assert X.indices.tolist() == list(range(1, 2200))
    assert X.data.tolist() == list(range(2, 2201))
    assert X.indptr.tolist() == list(range(2200))


def test_a_list_of_words_is_hashed(read):
    X = read(lines({"w": ["p", "q\0\ud800"], "y": 1}, {"w": ["q"], "y": 0}), labels="y").X
    assert (X[0].nnz, X[1].nnz) == (2, 1)
    assert X[1].indices[0] in X[0].indices


def test_what_is_ignored_need_not_be_readable(read):
    text = lines({"x": 2, "junk": [1, [2]], "y": 1}, {"x": 3, "junk": [{}], "y": 0})
    assert read(text, labels="y", ignore="junk").feature_names == ["x"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"v": [1, 2], "y"\n{"y": 1}', "line 3: the record is not valid JSON"),
        ('{"v": [1, 2], "y": ', "line 3: the record is not valid JSON"),
        ("7", "line 3: a record must be an object"),
        ('{"v": [1], "y": 1}', "line 3: 'v' is a list of 1 here but of 2 before"),
        ('{"v": "word", "y": 1}', "line 3: 'v' is not the object or the list of numbers"),
        ('{"v": [1, Infinity], "y": 1}', "line 3: 'Infinity' in column 'v.1' is infinite"),
        ('{"v":' * 100_000, "line 3: the record is nested too deeply"),
    ],
    ids=range(7),
)
def test_a_fault_is_named_with_its_line(refusal, second, message):
    assert refusal('{"v": [1, 2], "y": 1}\n\n' + second, labels="y").startswith(message)


def test_a_table_in_one_object_is_not_taken_for_one_row(refusal):
    text = json.dumps({"x": {"0": 5, "1": 6}, "y": {"0": 1, "1": 0}})
    assert "one object holds the whole table" in refusal(text, labels="y")


def test_a_title_is_named_as_the_fault(refusal):
    text = "Export\n" + lines({"x": 1, "y": 1}, {"x": 2, "y": 0})
    assert refusal(text, labels="y").startswith("line 1: the record is not valid JSON")


def test_a_ledgers_log_is_sent_to_train(refusal):
    log = (Path(__file__).parents[1] / "train" / "version-1.jsonl").read_bytes()
    assert "shortlist train" in refusal(log, tags="clicked")
