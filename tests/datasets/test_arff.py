import arff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist.datasets import SparseMatrix

HEADER = "@relation r\n@attribute x numeric\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
XML = '<labels xmlns="http://mulan.sourceforge.net/labels">{}</labels>'

words = st.text("ab é'\"\\,{}%?@", min_size=1, max_size=5).filter(
    lambda word: word == " ".join(word.split()) and word != "?"
)


def quoted(word, mark):
    return mark + word.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


@given(
    names=st.lists(words, min_size=3, max_size=3, unique=True),
    values=st.lists(words, min_size=3, max_size=3, unique=True),
    rows=st.lists(
        st.tuples(st.integers(0, 1), st.floats(-1e30, 1e30), st.integers(0, 2), st.booleans()),
        min_size=1,
        max_size=6,
    ),
    mark=st.sampled_from("'\""),
    comma=st.sampled_from([",", " , ", ",\t"]),
)
def test_what_is_written_reads_back(read, dense, names, values, rows, mark, comma):
    spelled = [quoted(value, mark) for value in values]
    kinds = ["{0,1}", "REAL", "{" + comma.join(spelled) + "}"]
    lines = ["@RELATION 'r: -C 1'"]
    lines += [f"@Attribute {quoted(n, mark)} {k} % note" for n, k in zip(names, kinds, strict=True)]
    lines.append("@DATA")
    for *stored, sparse in rows:
        cells = [str(stored[0]), repr(stored[1]), spelled[stored[2]]]
        pairs = [f"{at} {cell}" for at, cell in enumerate(cells) if stored[at]]
        lines.append("{" + comma.join(pairs) + "}" if sparse else comma.join(cells))

    data = read("\n".join(lines))
    assert dense(data.X) == [[x, *np.eye(3)[code]] for _, x, code, _ in rows]
    assert dense(data.Y) == [[row[0]] for row in rows]
    assert data.label_names == names[:1]
    assert data.feature_names == [names[1], *(f"{names[2]}={value}" for value in values)]
    assert isinstance(data.X, SparseMatrix) == any(row[3] for row in rows)


def test_reads_what_liac_arff_writes(read, dense):
    attributes = [("it is", "REAL"), ("town", ["New York", "a,b", "O'Hare"]), ("y", ["no", "yes"])]
    rows = [[1.5, "a,b", "yes"], [-2, "O'Hare", "no"], [0, "New York", "yes"]]
    data = read(arff.dumps({"relation": "r -C -1", "attributes": attributes, "data": rows}))
    assert dense(data.X) == [[1.5, 0, 1, 0], [-2, 0, 0, 1], [0, 1, 0, 0]]
    assert dense(data.Y) == [[1], [0], [1]]


@pytest.mark.parametrize(
    "rows",
    [
        "2.5 1 0\n0\t0\t1",
        "2.5,TRUE,no,\n\n% gap\n'0',0.0,1.0 % last",
        "{1 1, 0 2.5}\n{ 2 1 , }",
    ],
)
def test_rows_may_be_written_in_many_ways(read, dense, rows):
    data = read(HEADER + rows, labels="a,b")
    assert (dense(data.X), dense(data.Y)) == ([[2.5], [0]], [[1, 0], [0, 1]])


def test_a_value_left_out_of_a_sparse_row_is_the_first_declared(read, dense):
    data = read(
        "@relation r\n@attribute c {red,\n blue}\n@attribute f {1,0}\n@attribute y {YES,NO}\n"
        "@data\n{}\n{0 blue,1 0,2 NO}\n",
        labels="y",
    )
    assert (dense(data.X), dense(data.Y)) == ([[1, 0, 1], [0, 1, 0]], [[1], [0]])


def test_many_nominal_attributes_do_not_fill_sparse_rows(read):
    header = "".join(f"@attribute c{at} {{u,v,w}}\n" for at in range(1000))
    rows = "{}\n" * 4998 + "{0 1,2 w}\n{2 ?}\n"
    with pytest.warns(UserWarning, match="filled 1 missing"):
        data = read(f"@relation '-C 1'\n@attribute y {{0,1}}\n{header}@data\n{rows}")
    assert [data.feature_names[at] for at in data.X.indices] == ["c1=w", "c1=w"]
    assert data.X[-2:].data.tolist() == [1, 1 / 4999]


def test_missing_features_take_the_mean_of_the_rows_that_are_kept(read, dense):
    text = (
        "@relation 'r -C -1'\n@attribute x numeric\n@attribute c {u,v}\n@attribute y {0,1}\n@data\n"
        "{0 6,1 v,2 1}\n{0 100,2 ?}\n{}\n{0 ?,1 ?}\n"
    )
    with pytest.warns(UserWarning, match="skipped|filled") as caught:
        data = read(text)
    assert dense(data.X) == [[6, 0, 1], [0, 1, 0], [3, 0.5, 0.5]]
    assert "skipped 1 row with unknown labels, the first on line 7" in str(caught[0].message)
    assert "filled 2 missing values" in str(caught[1].message)
    assert caught[0].filename.endswith("conftest.py")


def test_strings_dates_weights_and_tags(read, dense):
    text = (
        "@relation r\n@attribute id string\n@attribute s string\n@attribute d date 'yyyy-MM-dd'\n"
        "@attribute t string\n@data\nr1,p q,2024-01-31,'a|b',{2}\nr2,'r',?,b\n"
    )
    with pytest.warns(UserWarning, match="weights"):
        data = read(text, tags="t", ignore="id")
    assert data.feature_names == ["s=p q", "s=r"]
    assert dense(data.Y) == [[1, 1], [0, 1]]
    assert "left out dates ('d')" in data.notes[1]


@pytest.mark.parametrize(
    ("name", "xml"),
    [("d.arff", "d.xml"), ("D.ARFF.gz", "d.XML"), ("d-train.arff", "d.xml"), ("d", "labels.xml")],
)
def test_mulans_xml_is_found_beside_the_file(read, tmp_path, name, xml):
    (tmp_path / xml).write_text(XML.format('<label name="b"><label name="a"/></label>'), "utf-16")
    (tmp_path / "other.xml").write_text(XML.format('<label name="z"/>'))
    assert read(HEADER + "3,0,1", name).label_names == ["a", "b"]


def test_xml_that_does_not_fit_is_named(read, refusal, tmp_path):
    (tmp_path / "data.xml").write_text(XML.format('<label name="z"/>'))
    assert "data.xml names labels that are not attributes ('z')" in refusal(HEADER + "3,0,1")
    (tmp_path / "data.xml").write_text("<labels>\n<label name=a>")
    with pytest.raises(ValueError, match=r"data\.xml, line 2: it is not valid XML"):
        read(HEADER + "3,0,1")


def test_the_users_choice_overrides_the_files(read, tmp_path):
    text = HEADER.replace("@relation r", "@relation 'r: -C -2'") + "3,0,1"
    (tmp_path / "mine.xml").write_text(XML.format('<label name="a"/>'))
    assert read(text).label_names == read(text, labels=2).label_names == ["a", "b"]
    assert read(text, labels=1).label_names == ["b"]
    assert read(text, labels=tmp_path / "mine.xml").label_names == ["a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,0,1\n1,0", "line 7: the row has 2 values for 3 attributes"),
        (HEADER + "1,0,1,1", "line 6: the row goes on with '1'"),
        (HEADER + "one,0,1", "line 6: in 'x', 'one' is not a number"),
        (HEADER + "1e31,0,1", "line 6: in 'x', '1e31' is infinite or beyond"),
        (HEADER + "1,0,2", "line 6: '2' is not a value of 'b'"),
        (HEADER + "{3 1}", "line 6: '3' is not an attribute's index"),
        (HEADER + "{0 1,0 2}", "line 6: index 0 occurs twice"),
        (HEADER + "{0 1", "line 6: the sparse row is never closed"),
        (HEADER + "'1,0,1", "line 6: the quote before"),
        (HEADER + "1,?,?", "line 6: no row is left"),
        (HEADER, "it has no rows"),
        (HEADER.replace("@data\n", ""), "line 4: the file ends before @data"),
        (HEADER.replace("numeric", "relational"), "line 2: attribute 'x' is relational"),
        (HEADER.replace("a {0,1}", "a {0,1"), "line 4: the list of values above is never closed"),
        (HEADER.replace("b {0,1}", "b {0,1,2}") + "1,0,1", "line 4: target 'b' takes the values"),
        (HEADER.replace("b {0,1}", "b real") + "1,0,3", "line 6: label 'b' is 3, not 0 or 1"),
    ],
)
def test_a_fault_is_named_with_its_line(refusal, text, message):
    assert refusal(text, labels="last:2").startswith(message)


def test_labels_are_not_guessed(refusal):
    assert "--labels last:2" in refusal(HEADER + "3,0,1")


@pytest.mark.parametrize(
    "row",
    [
        "u\t'p, q'\t1",
        "u 'p, q',1% touching, with a comma",
        "u,,'p, q',,1,,",
        "u'p\\54 q'1{2}",
        "u,'p, q',1 {2} % weighed",
        "{1 'p, q' 2 1}",
        "{1,'p, q',2\t1}{0.5}",
    ],
)
def test_rows_are_split_as_weka_splits_them(read, dense, row):
    header = "@relation r\n@attribute c {u\tv,w}\n@attribute s string\n@attribute y {0,1}\n@data\n"
    with pytest.warns(UserWarning, match="weights"):
        data = read(f"{header}{row}\nv z 0 {{3}} % no, really\n", labels="y")
    assert data.feature_names == ["c=u", "c=v", "c=w", "s=p, q", "s=z"]
    assert (dense(data.X), dense(data.Y)) == ([[1, 0, 0, 1, 0], [0, 1, 0, 0, 1]], [[1], [0]])


def test_a_row_that_weka_would_refuse_is_split_at_its_commas(read):
    header = "@relation r\n@attribute s string\n@attribute y {0,1}\n@data\n"
    data = read(f"{header}O'Hare,1\nNew York,0\n", labels="y")
    assert data.feature_names == ["s=New York", "s=O'Hare"]


def test_the_xml_beats_mekas_option(read, tmp_path):
    (tmp_path / "data.xml").write_text(XML.format('<label name="b"/>'))
    data = read(HEADER.replace("@relation r", "@relation 'r: -C 2'") + "1,0,1")
    assert data.label_names == ["b"]
    assert "not from -C 2" in data.notes[0]


@pytest.mark.parametrize(
    "relation",
    ["'r -C 1: notes'", "'r-weka.filters.unsupervised.instance.RemoveWithValues -C 1'", "r % -C 1"],
)
def test_other_text_in_the_relation_is_not_mekas_option(refusal, relation):
    text = HEADER.replace("@relation r", f"@relation {relation}") + "1,0,1"
    assert "nothing says which attributes are labels" in refusal(text)


def test_an_option_from_before_a_filter_is_warned_of(read):
    relation = "@relation 'r: -C -1-weka.filters.unsupervised.attribute.Remove-R4'"
    with pytest.warns(UserWarning, match="a filter changed the attributes"):
        assert read(HEADER.replace("@relation r", relation) + "1,0,1").label_names == ["b"]


def test_a_percent_sign_within_a_value_is_kept_in_a_row_that_weka_would_refuse(read, dense):
    head = "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute cut {5%,10%}\n"
    head += "@attribute s string\n@attribute x numeric\n@data\n"
    data = read(head + "1,5%,New York,1% a remark\n0,10%,50% off,2 % another\n")
    rows = [dict(zip(data.feature_names, row, strict=True)) for row in dense(data.X)]
    assert [(row["s=50% off"], row["x"]) for row in rows] == [(0, 1), (1, 2)]
