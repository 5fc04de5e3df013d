"""CSV and TSV: their rows, and what each column becomes."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist import _core
from shortlist._tables import Rows
from shortlist._textio import Messages, open_text


def column(cells, delimiter=","):
    """A table of these cells as `x`, beside a label."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["x", "y"], *([cell, 1] for cell in cells)])
    return text.getvalue()


def stream(path, text, **options):
    path.write_bytes(text.encode())
    messages = Messages(str(path))
    with open_text(str(path), messages) as opened:
        return list(Rows(opened, **options)), messages.warnings


@given(
    st.lists(st.text("aé \"',;|\t\n\\", max_size=6).map(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_cells_that_the_csv_module_writes_read_back_with_their_lines(tmp_path, cells, delimiter):
    rows, _ = stream(tmp_path / "table", column(cells, delimiter), expected=["x", "y"])
    lines = 2 + np.cumsum([0, *(1 + cell.count("\n") for cell in cells[:-1])])
    assert rows == [(line, [cell, "1"]) for line, cell in zip(lines, cells, strict=True)]


@given(
    st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=8), st.sampled_from([",.", "\t.", ";,"])
)
def test_numbers_read_back_exactly(read, numbers, marks):
    cells = [repr(number).replace(".", marks[1]) for number in numbers]
    assert read(column(cells, marks[0]), labels="last:1").X[:, 0].tolist() == numbers


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('x\ty\n"Hi" she said\t1\n5" nail\t1\n', ['"Hi" she said', '5" nail']),
        ('x\ty\n"open\t1\nplain\t1\n', ['"open', "plain"]),
        ('x\ty\n"open\t1\nshut"\t1\n', ['"open', 'shut"']),
        ('x,y\n"a \\"b\\", c",1\n"d" e,1\n', ['a "b", c', "d e"]),
        ('x,y\n"' + "long " * 40_000 + '",1\n', ["long " * 40_000]),
    ],
    ids=range(5),
)
def test_loose_quoting_loses_no_row(tmp_path, text, cells):
    assert [row[0] for _, row in stream(tmp_path / "table", text)[0]] == cells


@pytest.mark.parametrize("last", ["3", '"thr'])
def test_a_log_may_end_in_a_cut_line(tmp_path, last):
    rows, warnings = stream(tmp_path / "log", "x,y\n1,1\n2,0\n" + last, may_be_cut=True)
    assert rows == [(2, ["1", "1"]), (3, ["2", "0"])]
    assert "skipped line 4" in warnings[0]
    with pytest.raises(ValueError, match="line 3"):
        stream(tmp_path / "log", f"x,y\n1,1\n{last}\n2,0", may_be_cut=True)


def test_a_row_of_totals_is_skipped_unless_total_is_a_value(read):
    with pytest.warns(UserWarning, match="totals on line 4"):
        assert len(read("k,x,y\na,2,1\nb,3,0\nTotal,5,1\n", labels="y").Y) == 2
    assert len(read("k,x,y\ntotal,2,1\nb,3,0\ntotal,5,1\n", labels="y").Y) == 3


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["1,234", "2,5"], ",", [1.234, 2.5]),
        (["1,234", "2.5"], ",", [1234, 2.5]),
        (["1,234", "1,234,567"], "\t", [1234, 1234567]),
        (["1,234", "7"], ";", [1.234, 7]),
        (["1.234", "2.500"], ",", [1.234, 2.5]),
        (["5%", "12,5 %", "3-"], ";", [0.05, 0.125, -3]),
        (["yes", "No", "1"], ",", [1, 0, 1]),
    ],
)
def test_numbers_are_read_as_their_column_writes_them(read, cells, delimiter, numbers):
    assert read(column(cells, delimiter), labels="y").X[:, 0].tolist() == numbers


def test_points_in_a_semicolon_file_are_decimal_unless_commas_are(read, dense):
    assert dense(read("x;z;y\n1.234;5;1\n", labels="y").X) == [[1.234, 5]]
    assert dense(read("x;z;y\n1.234;0,5;1\n", labels="y").X) == [[1234, 0.5]]


def test_a_number_that_reads_two_ways_needs_the_decimal_mark(read, refusal):
    text = column(["7", "1,234"])
    assert refusal(text, labels="y").startswith(
        "line 3: '1,234' in column 'x' could be 1234 or 1.234"
    )
    assert read(text, labels="y", decimal=".").X[1, 0] == 1234
    assert read(text, labels="y", decimal=",").X[1, 0] == 1.234


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN", "null", "#DIV/0!"])
def test_a_gap_takes_its_columns_mean(read, dense, gap):
    with pytest.warns(UserWarning, match="filled 2 missing values .* in 'x', 'c'"):
        data = read(f"x,c,y\n1,u,1\n{gap},v,0\n5,{gap},1\n", labels="y")
    assert dense(data.X) == [[1, 1, 0], [3, 0, 1], [5, 0.5, 0.5]]


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["Red", "blue", "red ", "red", "Red", "blue."], ["x=blue", "x=Red"]),
        (["EU", "NA", "APAC"], ["x=APAC", "x=EU", "x=NA"]),
        (["2", "10", "more"] * 3, ["x=2", "x=10", "x=more"]),
        (["2024_01", "2024_02"], ["x=2024_01", "x=2024_02"]),
        (["2024-01-31T10:00:00Z", "31/01/2024", "Jan 31, 2024"], []),
    ],
)
def test_few_values_are_one_hot_and_dates_are_left_out(read, cells, names):
    assert read(column(cells), labels="y").feature_names == names


def test_free_text_is_counted_in_hashed_tokens(read):
    texts = {
        "The cat, the HAT!": ["the", "cat", "the", "hat"],
        "Café नमस्ते 猫犬": ["café", "नमस्ते", "猫", "犬"],
        "": [],
    }
    data = read(column(texts), labels="y")
    for row, tokens in zip(data.X.toarray(), texts.values(), strict=True):
        counts = np.bincount(_core.token_columns(tokens, 2**16), minlength=2**16)
        assert np.array_equal(row, counts)
    assert data.notes == ("read as comma-separated values", "feature columns: 1 hashed text ('x')")


def test_a_slip_in_the_first_row_does_not_make_it_a_header(refusal):
    assert refusal("1,oops,1\n1,2,1\n3,4,0\n5,6,1\n", labels="last:1").startswith("line 1: 'oops'")


def test_names_are_made_distinct(read):
    names = read("x,x,c,c=u,t#5,t,y\n1,2,u,3,4,a b c d,1\n", labels="y").feature_names
    assert names[:6] == ["x", "x (2)", "c=u", "c=u (2)", "t#5", "t##0"]
    assert len(set(names)) == len(names)


def test_times_do_not_make_a_table_libsvm(read):
    assert read("at\ty\n10:30\t1\n11:45\t0\n", labels="y").feature_names == ["at=10:30", "at=11:45"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,1\n2\n3,0\n", "line 3: the row that starts '2' has 1 cell, but line 1 has 2"),
        ("x,y\n1,1\n2,5,1\n3,0\n", "line 3: the row that starts '2' has 3 cells"),
        ('x,y\n1,1\n"2,1\n3,0\n', "line 3: a quote opens here"),
        ("x,y\n1,1\n2O,1\n3,0\n", "line 3: '2O' in column 'x' is not a number"),
        ("x,y\n1,1\n-inf,1\n", "line 3: '-inf' in column 'x' is infinite"),
        ("x,y\n1,1\n\x1b[2J\u202e,1\n3,0\n", r"line 3: '\x1b[2J\u202e' in column 'x'"),
        ("x,y\n", "line 1: there are no rows"),
    ],
)
def test_a_fault_is_named_with_its_line(refusal, text, message):
    assert refusal(text, labels="y").startswith(message)
