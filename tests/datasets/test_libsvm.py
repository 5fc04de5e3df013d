import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist.datasets import SparseMatrix

rows = st.tuples(
    st.sets(st.integers(0, 3)), st.dictionaries(st.integers(0, 5), st.floats(-1e30, 1e30))
)


@given(st.lists(rows, max_size=6), st.integers(0, 1), st.integers(0, 1), st.booleans())
def test_what_is_written_reads_back(read, dense, rows, first_label, first_feature, header):
    # Without a header, a blank line is no row, and only the extremes in use give the sizes.
    rows = [({0, 3}, {0: 1.0, 5: 2.0}), *(row for row in rows if header or any(row))]
    lines = [f"{len(rows)} 6 4"] * header
    for labels, features in rows:
        pairs = (f" {index + first_feature}:{value!r}" for index, value in features.items())
        lines.append(",".join(str(label + first_label) for label in labels) + "".join(pairs))

    data = read("\n".join(lines) + "\n")
    assert dense(data.X) == [[features.get(at, 0) for at in range(6)] for _, features in rows]
    assert dense(data.Y) == [[at in labels for at in range(4)] for labels, _ in rows]
    assert data.label_names == [str(at + first_label) for at in range(4)]
    assert data.feature_names == [str(at + first_feature) for at in range(6)]
    assert data.X.to_scipy().has_canonical_format


def test_comments_query_ids_and_loose_labels(read, dense):
    data = read("# made by hand\n\n2.0, +1,1\tqid:4 2:3 # why\n1:5\n2\n")
    assert (dense(data.X), dense(data.Y)) == ([[0, 3], [5, 0], [0, 0]], [[1, 1], [0, 0], [0, 1]])


def test_stated_counts_hold_and_are_from_zero(read, dense):
    assert dense(read("1 4 3\n1 2:7\n\n").X) == [[0, 0, 7, 0]]
    assert dense(read("1 2:7", labels=3).Y) == [[0, 1, 0]]
    assert dense(read("2 0 2\n0,1\n1\n").Y) == [[1, 1], [0, 1]]


def test_missing_values_and_unknown_labels(read, dense):
    with pytest.warns(UserWarning, match="skipped 1 row|filled 1 missing value") as caught:
        data = read("1 1:6\n? 1:100\n2 2:1\n1 1:nan\n")
    assert len(caught) == 2
    assert dense(data.X) == [[6, 0], [0, 1], [3, 0]]


def test_an_extreme_file_stays_sparse_and_builds_no_names(read):
    text = "100 60000000 9000000\n" + "5,8999999 59999999:1\n" * 100
    tracemalloc.start()
    data = read(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert isinstance(data.Y, SparseMatrix)
    assert (data.Y.shape, data.Y.dtype) == ((100, 9_000_000), np.uint8)
    assert data.Y[99].indices.tolist() == [5, 8_999_999]
    assert (len(data.feature_names), data.feature_names[-2:]) == (60e6, ["59999998", "59999999"])


def test_lines_are_counted_across_chunks(refusal):
    assert refusal("1 1:0.123456789 2:1\n" * 120_000 + "1 x").startswith("line 120001: ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1\n1 2:x", "line 2: 'x' is not a number"),
        ("1 1:1\n1 2:1 3", "line 2: '3' is not a feature"),
        ("1 -2:1", "line 1: '-2:1' is not a feature"),
        ("1 2:inf", "line 1: 'inf' is infinite"),
        ("1 2:1 2:3", "line 1: index 2 occurs twice"),
        ("-1 2:1", "line 1: '-1' is not a label"),
        ("news 1:1 2:1", "line 1: 'news' is not a label"),
        ("1 67108865:1", "line 1: feature '67108865' is beyond the limit"),
        ("1 0:1\n1 67108864:1", "line 2: feature '67108864' is beyond the limit"),
        ("9" * 30 + " 1:1", f"line 1: label '{'9' * 30}' is beyond the limit"),
        ("1 99999999999 3\n1 1:1", "line 1: the header '1 99999999999 3' asks for more"),
        ("1 3 10000001\n1 1:1", "line 1: the header '1 3 10000001' asks for more"),
        ("99999999999999 3 3\n1 1:1", "line 1: the header gives 99999999999999 rows"),
        ("1 3 3\n1 1:1\n1 1:1", "line 1: the header gives 1 rows but the file has 2"),
        ("1 3 3\n0,3 1:1", "line 2: label '3' does not fit the stated 3 labels"),
        ("2 3\n0:1\n1:1", "line 1: two counts head a file of features alone"),
        (" 1:1 2:1", "no row has a label"),
    ],
)
def test_a_fault_is_named_with_its_line(refusal, text, message):
    assert refusal(text).startswith(message)


@pytest.mark.parametrize("options", [{"labels": "a,b"}, {"tags": "t"}, {"ignore": "x"}])
def test_an_option_that_cannot_take_effect_is_refused(refusal, options):
    assert "LIBSVM" in refusal("1 1:1", **options)
