"""fastText's and Vowpal Wabbit's formats."""

import numpy as np
import pytest

from shortlist import _core


def test_fasttext_labels_may_be_anywhere_in_the_line(read, dense):
    data = read("__label__b __label__a Yes, yes\n\nno __label__a\njust text\n__label__b , 7\n")
    assert (data.label_names, dense(data.Y)) == (["a", "b"], [[1, 1], [1, 0], [0, 0], [0, 1]])
    texts = [["yes", "yes"], ["no"], ["just", "text"], ["7"]]
    for row, words in zip(data.X.toarray(), texts, strict=True):
        counts = np.bincount(_core.token_columns(words, 2**16), minlength=2**16)
        assert np.array_equal(row, counts)


def test_vowpal_wabbit_has_namespaces_scales_and_tags(read, dense):
    data = read("1,10 'r1 |u:2 age:3 new |q a a\n2 r2| x:-.5\n| x:1\n1, 2 |q a:0.5\n")
    assert data.feature_names == ["u^age", "u^new", "q^a", "x"]
    assert dense(data.X) == [[6, 2, 2, 0], [0, 0, 0, -0.5], [0, 0, 0, 1], [0, 0, 0.5, 0]]
    assert data.label_names == ["1", "2", "10"]
    assert dense(data.Y) == [[1, 0, 1], [0, 1, 0], [0, 0, 0], [1, 1, 0]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1:0.5:0.25 | x:1", "only the multilabel one"),
        ("shared | x:1", "only the multilabel one"),
        ("-1 | x:1", "only the multilabel one"),
        ("1 2.0 | x:1", "only the multilabel one"),
        ("1 | x:1,5", "'x:1,5' is not a feature"),
        ("1 | x:nan", "'x:nan' is not a feature"),
        ("1 x:1", "the line has no |"),
    ],
)
def test_a_fault_in_vowpal_wabbit_is_named(refusal, line, words):
    message = refusal(f"1 | x:1\n2 | x:2\n{line}\n")
    assert message.startswith("line 3: ")
    assert words in message


def test_a_broken_fasttext_label_is_named(refusal):
    assert refusal("__label__a one\n__label__a,__label__b two\n").startswith("line 2: write each")


@pytest.mark.parametrize("text", ["__label__a one\n", "1,2 | x:1\n"])
def test_options_for_tables_are_refused(refusal, text):
    assert "the labels option does not apply" in refusal(text, labels="last:1")


def test_tables_that_look_like_them_stay_tables(read, refusal):
    assert read("1 | 5 | 0\n2 | 6 | 1\n", labels="last:1").X.tolist() == [[1, 5], [2, 6]]
    assert read("t,x\n__label__a,5\n", tags="t").X.tolist() == [[5]]
    assert "say which of the columns" in refusal("x | y\n1 | 0\n2 | 1\n")


@pytest.mark.parametrize("options", [{}, {"tags": "1"}])
def test_a_tag_that_touches_the_bar_does_not_make_a_table(read, refusal, options):
    text = "1,2 ex1|f a:1 b:2\n2 ex2|f b:3\n" * 20
    if options:
        assert "does not apply to Vowpal Wabbit" in refusal(text, **options)
    else:
        data = read(text)
        assert (data.label_names, data.feature_names) == (["1", "2"], ["f^a", "f^b"])


def test_a_tag_on_a_line_with_no_label_is_no_label(read, dense):
    data = read("1,2 ex1|a x\n ex2|a x\n102|a x\n3 ex3|a y\n")
    assert data.label_names == ["1", "2", "3"]
    assert dense(data.Y) == [[1, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("start", ["1 2.0", "-1", "1:0.5 2:1"])
def test_vowpal_wabbits_other_formats_are_known_beside_a_tag(refusal, start):
    assert "only the multilabel one" in refusal(f"{start} ex1|a x:1\n{start} e2|a y:1\n")
