"""The fast way through a table gives what the row-by-row way does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlist import DataFileError, _core
from shortlist._tables import Block, Rows
from shortlist._textio import Messages, open_text

CELLS = ["1", "-2.5", "", " ", "é", " a", "x", "y", "Total", "--", '"q"', '"a""b"', '"p,\t;"']
CELLS += [' "s"', '5"', '"open', '"two\nlines"', "\xa0", "long" * 9]


def outcome(path, in_bulk):
    messages, found = Messages(str(path)), []
    try:
        with open_text(str(path), messages) as text:
            rows = Rows(text, ["x", "y"])
            for item in rows.in_bulk() if in_bulk else rows:
                if isinstance(item, Block):
                    cells = zip(*(column.split("\0") for column in item.columns), strict=True)
                    found += zip(item.lines.tolist(), map(list, cells), strict=True)
                else:
                    found.append(item)
    except DataFileError as error:
        return str(error)
    return found, messages.warnings


@settings(max_examples=600)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=2), max_size=3),
    st.sampled_from(",;\t "),
    st.sampled_from(["", "\n", "\n\n", ",\n", "\nx,y\n", "\n--,--\n", "\n1\n"]),
)
def test_blocks_hold_the_rows_that_are_read_one_by_one(tmp_path, rows, delimiter, end):
    lines = map(delimiter.join, [["x", "y"], ["1", "2"], ["3", "4"], *rows])
    (tmp_path / "table").write_text("\n".join(lines) + end, "utf-8")
    assert outcome(tmp_path / "table", True) == outcome(tmp_path / "table", False)


def test_plain_rows_come_in_blocks_around_one_that_is_not(tmp_path):
    plain = '"a b",0.123456789\n' * 130_000
    (tmp_path / "table").write_text(f'x,y\n{plain}"two\nlines",1\n{plain}')
    with open_text(str(tmp_path / "table"), Messages("")) as text:
        items = list(Rows(text).in_bulk())
    assert isinstance(items[1], Block)
    assert isinstance(items[-1], Block)
    assert (130_002, ["two\nlines", "1"]) in items
    assert items[-1].lines[-1] == 260_003


@given(st.lists(st.from_regex(r"[-+]?([0-9]{1,18}\.?|[0-9]{0,9}\.[0-9]{1,17})", fullmatch=True)))
def test_numbers_are_those_that_float_gives(cells):
    expected = np.array(list(map(float, cells))).tobytes()
    runs = ["\0".join(cells)] if cells else []
    assert _core.parse_numbers(runs, ".").tobytes() == expected
    assert _core.parse_numbers([run.replace(".", ",") for run in runs], ",").tobytes() == expected


@pytest.mark.parametrize("cell", ["1.2.3", "1,5", "-", ".", "1_0", "1e31", "inf", "--1", "1-"])
def test_any_other_cell_is_left_to_the_slow_way(cell):
    assert _core.parse_numbers([f"1\0{cell}"], ".") is None
