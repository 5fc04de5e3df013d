"""How the labels of a table are chosen and read."""

import numpy as np
import pytest

TABLE = "id,x,a,b\n7,0.5,1,0\n8,1.5,1,1\n"


@pytest.mark.parametrize(
    "labels",
    [
        "a,b",
        " A , b",
        "last:2",
        "LAST: 2",
        "2",
        2,
        -2,
        np.int64(2),
        ["a", "b"],
        [2, -1],
        range(2, 4),
    ],
)
def test_labels_can_be_chosen_in_many_ways(read, dense, labels):
    data = read(TABLE, labels=labels, ignore="ID")
    assert (data.label_names, dense(data.Y)) == (["a", "b"], [[1, 0], [1, 1]])
    assert (data.feature_names, dense(data.X)) == (["x"], [[0.5], [1.5]])


def test_ignored_columns_are_not_counted(read):
    assert read("id,a,b,x\nr,1,0,5\n", labels="first:2", ignore=["id"]).label_names == ["a", "b"]


def test_named_labels_keep_the_order_asked(read, dense):
    assert dense(read(TABLE, labels="b,a").Y) == [[0, 1], [1, 1]]


def test_a_table_may_have_no_features(read):
    assert read("a,b\n1,0\n", labels=2).X.shape == (1, 0)
    assert read("t\na|b\nb\n", tags="t").label_names == ["a", "b"]


@pytest.mark.parametrize("gap", ["", "?", "NA"])
def test_a_row_with_an_unknown_label_is_skipped(read, dense, gap):
    with pytest.warns(UserWarning, match="skipped 1 row with unknown labels, the first on line 3"):
        data = read(f"x,a,b\n1,1,0\nbad,{gap},1\n3,0,0\n", labels="a,b")
    assert (dense(data.X), dense(data.Y)) == ([[1], [3]], [[1, 0], [0, 0]])


@pytest.mark.parametrize(
    "both",
    [
        "news|sport",
        "Sport ; news;news",
        '"news, sport"',
        "\"['news', 'sport']\"",
        "['news' 'sport']",
        '"[""n\\u0065ws"",""sport""]"',
        '"{news,sport}"',
        "<news><sport>",
        "news sport",
    ],
)
def test_tags_can_be_listed_in_many_ways(read, dense, both):
    data = read(f"x,t\n1,sport\n2,{both}\n3,\n4,news\n5,sport\n", tags="T")
    assert (data.label_names, dense(data.Y)) == (
        ["news", "sport"],
        [[0, 1], [1, 1], [0, 0], [1, 0], [0, 1]],
    )


def test_a_tag_may_hold_spaces_and_numbered_tags_sort_as_numbers(read):
    assert read("x,t\n1,New York\n2,Paris\n", tags="t").label_names == ["New York", "Paris"]
    assert read('x,t\n1.234,"10,2"\n2,2.0\n', tags="t").label_names == ["2", "10"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE, {}, "--labels last:2 (labels='last:2' in Python)"),
        ("x,Genres\n1,a|b\n", {}, "--tags Genres"),
        (
            "x,sport\n2,1\n",
            {"labels": "sprot"},
            "line 1: there is no column 'sprot'; did you mean 'sport'?",
        ),
        (TABLE, {"labels": "a", "ignore": "zz"}, "there is no column 'zz'"),
        (TABLE, {"labels": "last:5"}, "there are only 4 columns"),
        (TABLE, {"labels": [4]}, "there is no column 4"),
        (TABLE, {"labels": "last:3"}, "line 2: label 'x' is '0.5', not 0 or 1"),
        ("a,x,b\n1,5,0\n", {"labels": 1}, "both ends"),
        ("x,a,a\n5,1,0\n", {"labels": "a"}, "2 columns are named 'a'"),
        ("x,a\n5,1\n5,0\n5,-1\n", {"labels": "a"}, "line 4: label 'a' is -1 where others are 0"),
        ("x,t\n5,p|q\n6,q\n", {"labels": "t"}, "--tags t"),
        ("x,a\n5,\n", {"labels": "a"}, "no row is left"),
        ("x,t\n5,\n", {"tags": "t"}, "no row has a label"),
    ],
)
def test_a_choice_that_does_not_fit_the_file_is_explained(refusal, text, options, message):
    assert message in refusal(text, **options)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"labels": "a", "tags": "b"}, ValueError),
        ({"labels": "last:0"}, ValueError),
        ({"labels": "first:six"}, ValueError),
        ({"labels": []}, ValueError),
        ({"decimal": ";"}, ValueError),
        ({"encoding": "hex"}, ValueError),
        ({"labels": True}, TypeError),
        ({"labels": {"a": 1}}, TypeError),
        ({"tags": 3}, TypeError),
        ({"ignore": 3.5}, TypeError),
    ],
)
def test_a_wrong_option_is_named(read, options, error):
    with pytest.raises(error, match=next(iter(options))) as caught:
        read(TABLE, **options)
    assert caught.type is error
