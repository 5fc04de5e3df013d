"""Lists, sets and vectors in a cell are read whole, or refused."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


def table(cells, name="t", **others):
    text = io.StringIO()
    rows = ([cell, *others.values()] for cell in cells)
    csv.writer(text).writerows([[name, *others], *rows])
    return text.getvalue()


def r_vector(items):
    return f"c({', '.join(json.dumps(item, ensure_ascii=False) for item in items)})"


NAMES = {
    "JSON": json.dumps,
    "list": repr,
    "tuple": lambda names: repr(tuple(names)),
    "set": lambda names: repr(set(names)),
    "frozenset": lambda names: repr(frozenset(names)),
    "keys": lambda names: repr(dict.fromkeys(names).keys()),
    "bytes": lambda names: repr([name.encode() for name in names]),
    "NumPy's str": lambda names: str(np.array(names)),
    "NumPy's repr": lambda names: repr(np.array(names)),
    "NumPy's objects": lambda names: repr(np.array(names, object)),
    "NumPy's scalars": lambda names: f"[{', '.join(f'np.str_({name!r})' for name in names)}]",
    "R": r_vector,
    "R's list": lambda names: "list" + r_vector(names)[1:],
    "R's print": lambda names: "[1] " + " ".join(json.dumps(n, ensure_ascii=False) for n in names),
    "objects": lambda names: json.dumps([{"id": 7, "name": name} for name in names]),
    "dicts": lambda names: repr([{"Label": name, "parent": None} for name in names]),
    "Spark": lambda names: f"[{', '.join(f'Row(id=1, name={name!r})' for name in names)}]",
    "flags": lambda names: repr(dict.fromkeys(names, True) | {"off": False}),
}
names = st.text("abé ,|'\"\\[]{}():=", min_size=1, max_size=6).map(
    lambda name: " ".join(f"x{name}".split())
)


@pytest.mark.parametrize("printer", NAMES)
@given(st.lists(st.lists(names, min_size=1, max_size=12, unique=True), min_size=1, max_size=3))
def test_printed_names_read_back(read, printer, rows):
    data = read(table(map(NAMES[printer], rows), x=5), tags="t")
    found = [{data.label_names[at] for at in np.flatnonzero(row)} for row in data.Y]
    assert found == list(map(set, rows))


VECTORS = {
    "JSON": json.dumps,
    "tuple": lambda values: repr(tuple(values)),
    "NumPy's str": lambda values: str(np.array(values)),
    "NumPy's repr": lambda values: repr(np.array(values, np.float32)),
    "NumPy's scalars": lambda values: f"[{', '.join(f'np.float64({v})' for v in values)}]",
    "torch": lambda values: f"tensor({values}, dtype=torch.float64)",
    "R": r_vector,
    "semicolons": lambda values: f"[{'; '.join(map(str, values))}]",
    "PostgreSQL": lambda values: "{" + ",".join(map(str, values)) + "}",
}


@pytest.mark.parametrize("printer", VECTORS)
def test_a_printed_vector_is_a_feature_for_each_number(read, printer):
    rows = (np.random.default_rng(0).integers(-99, 99, (3, 40)) / 4).tolist()
    data = read(table(map(VECTORS[printer], rows), "v", y=1), labels="y")
    assert data.X.tolist() == rows
    assert data.feature_names == [f"v.{at}" for at in range(40)]


@pytest.mark.parametrize("option", ["labels", "tags"])
@pytest.mark.parametrize("printer", [*VECTORS, "bools"])
def test_a_vector_of_flags_is_a_label_for_each(read, printer, option):
    rows = [[1, 0, 0], [0, 1, 1], [0, 0, 0]]
    write = VECTORS.get(printer, lambda row: str(np.array(row, bool)))
    data = read(table(map(write, rows), x=5), **{option: "t"})
    assert (data.label_names, data.Y.tolist()) == (["t.0", "t.1", "t.2"], rows)


@pytest.mark.parametrize("cells", [["1 0 0", "0 1 1"], ["1|0|0", "0|1|1"], ["1,-1,-1", "-1,1,1"]])
def test_flags_need_no_brackets(read, cells):
    assert read(table(cells, x=5), tags="t").Y.tolist() == [[1, 0, 0], [0, 1, 1]]


@pytest.mark.parametrize("mark", [" ", ",", ", ", ";", "|"])
def test_a_vector_of_fractions_needs_no_brackets(read, mark):
    cells = [mark.join(row) for row in (["0.5", "-1", "1e-05"], ["2.", "3", "4"])]
    assert read(table(cells, y=1), labels="y").X.tolist() == [[0.5, -1, 1e-5], [2, 3, 4]]


@pytest.mark.parametrize("option", ["labels", "tags"])
def test_a_gap_among_flags_makes_the_row_unknown(read, option):
    with pytest.warns(UserWarning, match="skipped 2 rows"):
        data = read(table(["[1, None, 0]", "[1. nan 0.]", "[0, 1, 1]"], x=5), **{option: "t"})
    assert data.Y.tolist() == [[0, 1, 1]]


def test_json_lines_take_the_same_structures(read):
    records = [{"v": "[0.5 2.]", "t": [{"name": "a"}], "y": [0, 1, 1]}]
    records += [{"v": "[1.5 3.]", "t": [{"name": "b"}, {"name": "a"}], "y": [1, 0, 0]}]
    text = "\n".join(map(json.dumps, records))
    data = read(text, tags="t", ignore="y")
    assert (data.X.tolist(), data.Y.tolist()) == ([[0.5, 2], [1.5, 3]], [[1, 0], [1, 1]])
    assert read(text, tags="y").Y.tolist() == [[0, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (['c("a b", "c")', "d, e", "character(0)"], ["a b", "c", "d, e"]),
        (["c(1L, 7L)", "2:4"], ["1", "2", "3", "4", "7"]),
        (["0|1", ""], ["0", "1"]),
        (["[0, 1]", "[1]", "[]"], ["0", "1"]),
        (["[New York, rock (live)]", "set()"], ["New York", "rock (live)"]),
        (["(no genres listed)", "(a)|(b)"], ["(a)", "(b)", "no genres listed"]),
        (["'a', 'b'", "'c'"], ["a", "b", "c"]),
        (["[401.9, 250.1]", "[38.9]"], ["250.1", "38.9", "401.9"]),
    ],
)
def test_lists_that_could_be_mistaken(read, cells, labels):
    assert read(table(cells, x=5), tags="t").label_names == labels


@pytest.mark.parametrize(
    "cell",
    [
        '[["a", "b"], ["c"]]',
        "[('a', 0.9), ('b', 0.1)]",
        "[a, [b, c]]",
        '[{"id": 1}, {"id": 2}]',
        '[{"label": "a", "score": 0.01}]',
        '{"a": 0.9, "b": 0.1}',
        '{"tags": ["a"]}',
        "Counter({'a': 2})",
        "[<Tag: a>, <Tag: b>]",
        "['a', 'b'",
        "[a, b",
        "['a' 'b' ... 'z']",
        '["a", … "z"]',
        "['a', 'b'] and more",
        "tags: ['a', 'b']",
        "<tag>a</tag><tag>b</tag>",
        'a:1:{i:0;s:1:"a";}',
        "Crime (true, fiction), News",
        "[0.2, 0.7]",
        "[0, 2, 0, 1]",
        "N2-1 N3-0",
        "[" * 5000,
    ],
    ids=lambda cell: cell[:40],
)
def test_any_other_structure_is_refused_as_tags(refusal, cell):
    message = refusal(table([cell], x=5), tags="t")
    assert message.startswith("line 2: ")
    assert "--ignore" not in message


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["[0.5, 1]", "[0.5, 2]", "[0.5]"], "line 4: '[0.5]' in column 'v' is a list of 1"),
        (["[0.5, 1]", "[0.5, 2]", "oops"], "line 4: 'oops' in column 'v' is not a list"),
        (["[0.5, 1e99]"], "beyond ±1e30"),
        ([str(np.arange(2000.0))], "shortened"),
        (["[[1, 2], [3, 4]]"], "has lists or objects"),
        (["(3,[0,2],[1.0,2.0])"], "has lists or objects"),
        (["[0,5; 1,5]"], "not read here"),
        (['{"a": 1, "b": 2}'], "is an object"),
    ],
)
def test_any_other_structure_is_refused_as_a_feature(read, refusal, cells, words):
    message = refusal(table(cells, "v", y=1), labels="y")
    assert words in message
    assert "--ignore v" in message
    assert read(table(cells, "v", y=1), labels="y", ignore="v").X.shape == (len(cells), 0)


def test_a_gap_in_a_vector_takes_the_mean(read):
    with pytest.warns(UserWarning, match="filled 3 missing"):
        data = read(table(["[1., 2.]", "[3. nan]", "", "[5, 4]"], y=1), labels="y")
    assert data.X.tolist() == [[1, 2], [3, 3], [3, 3], [5, 4]]


def test_a_list_of_names_gives_the_features_that_it_does_in_json(read, dense):
    printed = read(table(["[np.str_('p'), np.str_('q')]", "['q']"], y=1), labels="y")
    native = read('{"t": ["p", "q"], "y": 1}\n{"t": ["q"], "y": 1}', labels="y")
    assert dense(printed.X) == dense(native.X)


@pytest.mark.parametrize(
    "cells", [["[deleted]", "(none)"], ["rgb(1, 2, 3)"] * 2, ["(0, 10]", "(10, 20]", "[20, 30)"]]
)
def test_brackets_alone_make_no_structure(read, cells):
    assert set(read(table(cells, y=1), labels="y").feature_names) == {f"t={c}" for c in cells}


@pytest.mark.parametrize("cells", [["0.5", "0.25"], ["[0.5, 0.1]", "[0.2, 0.3]"], ["[[1], [2]]"]])
def test_tags_are_not_advised_where_they_would_misread(refusal, cells):
    assert "--tags" not in refusal(table(cells, x=5), labels="t")


@pytest.mark.parametrize("cell", ["{news -> 1, sport -> 2}", "{news -> yes}", "[news -> 0.5]"])
def test_a_map_as_spark_prints_it_is_refused(refusal, cell):
    assert "is a structure that is not read" in refusal(table([cell] * 2, x=1), tags="t")


def test_a_printed_array_of_pandas_is_not_cut_into_words(refusal):
    cells = [f"<ArrowStringArray>\n['a{i}', 'b']\nLength: 2, dtype: str" for i in range(40)]
    assert "is a structure that is not read" in refusal(table(cells, "v", t="a"), tags="t")


def test_a_header_without_the_row_names_of_r_is_refused_with_a_cure_that_works(read, refusal):
    rows = '"1"\t0.5\t"a"\n"2"\t1.5\t"b"\n'
    assert "col.names=NA" in refusal('"x"\t"t"\n' + rows, tags="t")
    assert read('""\t"x"\t"t"\n' + rows, tags="t").X.tolist() == [[0.5], [1.5]]
