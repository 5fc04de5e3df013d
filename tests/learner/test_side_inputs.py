"""Label rows, pair rows, lists of categories and text: each form, and each refusal."""

import types

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from shortlist import Hashed, Learner, Text

GENRES = ["drama", "war", "comedy"]
FILM = {"genre": GENRES, "year": float}
COLUMNS = {"genre": [["drama", "war"], ["comedy"], []], "year": [1995, 2001, 1980]}
ENCODED = np.array([[1, 1, 0, 1995], [0, 0, 1, 2001], [0, 0, 0, 1980]])
FILMS = {
    "a": {"genre": ["war", "drama", "war", "unlisted"], "year": 1995},
    "b": {"genre": "comedy", "year": 2001},
    "c": {"year": 1980},
}
IDS, X = list(FILMS), [1.0, 2.0]
TABLE = pd.DataFrame(COLUMNS, index=IDS)


def films(labels=FILMS, **options):
    return Learner(labels, 2, size=2, **{"label_features": FILM} | options)


def paired(labels=IDS, **options):
    """It has learned that a higher score is better."""
    learner = Learner(labels, 2, size=3, **{"pair_features": ["score"]} | options)
    learner.update(X, labels[:2], clicked=labels[:1], pairs=[{"score": 3}, {"score": 1}])
    return learner


@pytest.mark.parametrize(
    "rows",
    [
        FILMS,
        list(FILMS.values()),
        list(zip(*COLUMNS.values(), strict=True)),
        [[{"drama", "war"}, 1995], [np.array(["comedy"]), 2001], [None, 1980]],
        ENCODED.astype(np.float32),
        sparse.csr_array(ENCODED),
        pd.DataFrame(COLUMNS),
        TABLE.iloc[::-1, ::-1],
        pd.concat([TABLE.rename(index=str.upper), TABLE]),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
    ids=lambda rows: type(rows).__name__,
)
def test_every_form_of_label_rows_gives_the_same_bytes_in_every_call(rows):
    expected = films(IDS, label_rows=ENCODED).to_bytes()
    assert films(IDS, label_rows=rows).to_bytes() == expected
    for start, call in ([], "add_labels"), (["a", "z"], "set_labels"), (IDS, "set_label_rows"):
        learner = films({label: {} for label in start})
        getattr(learner, call)(IDS, rows=rows)
        assert learner.to_bytes() == expected


def test_any_mapping_gives_both_ids_and_rows():
    expected = films(IDS, label_rows=ENCODED).to_bytes()
    for labels in FILMS, types.MappingProxyType(FILMS), dict(zip(IDS, ENCODED, strict=True)):
        assert films(labels).to_bytes() == expected
    assert films().label_features == FILM


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (float, [1.5, 2, np.float32(3)]),
        (GENRES, ["war", ["drama", "war", "comedy"], None]),
        (GENRES, [["war"], ["drama", "war"], []]),
        (Text(16), ["The Third Man", "M", None]),
    ],
)
def test_the_values_of_a_single_feature_need_no_rows_around_them(kind, values):
    def saved(labels, rows=None):
        return films(labels, label_features={"only": kind}, label_rows=rows).to_bytes()

    expected = saved(IDS, [{"only": value} for value in values])
    assert saved(dict(zip(IDS, values, strict=True))) == expected
    for rows in values, pd.Series(values), [[value] for value in values]:
        assert saved(IDS, rows) == expected


def test_every_form_of_pairs_gives_the_same_slate():
    learner, scores = paired(), [0.5, 2.0, 9.0]
    expected = learner.select(X, pairs=np.array(scores)[:, None])
    assert expected != learner.select(X, pairs=scores[::-1])
    by_id, series = dict(zip(IDS, scores, strict=True)), pd.Series(scores, IDS).iloc[::-1]
    for pairs in scores, np.array(scores), pl.Series(scores), sparse.csr_array(np.c_[scores]):
        assert learner.select(X, pairs=pairs) == expected
    for pairs in (
        by_id,
        {k: {"score": v} for k, v in by_id.items()},
        series,
        series.to_frame("score"),
    ):
        assert learner.select(X, pairs=pairs) == expected
        assert learner.select(X, pairs=pairs, eligible=["b", "c", "a"]) == expected
        assert learner.select_many([X], pairs=[pairs])[0] == expected
    assert learner.select(X, eligible=IDS[::-1], pairs=scores[::-1]) == expected


def test_the_keys_of_pairs_are_the_eligible_ids_and_the_order_of_an_answer():
    learner = paired(unknown="skip")
    margins = learner.margins(X, pairs=[1, 2, 3])
    for pairs in {"c": 3, "a": 1}, pd.Series({"c": 3, "a": 1}):
        assert set(learner.select(X, pairs=pairs)) == {"a", "c"}
        assert learner.margins(X, pairs=pairs).tolist() == margins[[2, 0]].tolist()
    assert learner.select(X, pairs={"gone": 1, "b": 2}).labels == ["b"]
    assert learner.select(X, pairs={}).labels == []


def test_whole_numbers_in_an_index_are_ids_only_if_it_has_a_name():
    learner, scores = paired([0, 1, 2]), pd.Series([9.0, 1.0, 4.0], [2, 0, 1])
    expected = learner.select(X, pairs=[1, 4, 9])
    for eligible in None, [1, 2, 0]:
        assert learner.select(X, eligible=eligible, pairs=scores.rename_axis("id")) == expected
        with pytest.raises(ValueError, match="the index of pairs could be ids or only old row"):
            learner.select(X, eligible=eligible, pairs=scores)
    assert learner.select(X, eligible=[2, 0, 1], pairs=scores.reset_index(drop=True)) == expected


@pytest.mark.parametrize(
    ("features", "x", "shape"),
    [
        (FILM, [["drama", "war"], 1995], (2,)),
        (FILM, [["drama", 1995], ["war", 2001]], (2, 2)),
        (FILM, [[["drama"], 1995], {"year": 1}], (2, 2)),
        (FILM, list(sparse.csr_matrix(ENCODED[:2])), (2, 2)),
        ({"genre": GENRES}, [GENRES], (2,)),
        ({"genre": GENRES}, [[]], (2,)),
        ({"genre": GENRES}, [{"war"}], (2,)),
        ({"genre": GENRES}, [["war"]], (1, 2)),
        ({"genre": GENRES}, [[1, 0, 1]], (1, 2)),
        ({"likes": GENRES, "hates": GENRES}, [["war"], ["drama", "comedy"]], (2,)),
        ({"likes": GENRES, "hates": GENRES}, [["war", "war"], ["drama", "comedy"]], (2, 2)),
        ({"query": Text(8), "age": float}, [["cup", "final"], 31], (2,)),
    ],
)
def test_a_list_is_a_matrix_if_it_can_be_and_otherwise_a_row_that_starts_with_a_list(
    features, x, shape
):
    assert Learner(2, features, size=1).margins(x).shape == shape


def test_text_is_the_counts_of_its_words_whatever_their_case():
    def saved(query):
        learner = Learner(2, {"age": float, "query": Text(), "tags": Text(8)}, size=1)
        learner.update({"age": 3, "query": query}, [0], clicked=[0])
        return learner.to_bytes()

    assert saved("The CUP, the Été!") == saved(["the", "the", "été", "cup"]) != saved("the cup été")
    assert saved(None) == saved("") == saved("?!") == saved([])


def test_text_has_fewer_buckets_in_label_and_pair_features():
    schema = {"words": Text()}
    learner = Learner([], schema, size=1, label_features=schema, pair_features=schema)
    assert learner.features == {"words": Text(2**20)}
    assert learner.label_features == learner.pair_features == {"words": Text(1024)}


NO_ROW = "has no row, and the learner has label_features"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: films(3), f"the label 0 {NO_ROW}"),
        (lambda: films(label_rows=ENCODED), "labels is a mapping.*leave out label_rows"),
        (lambda: films(IDS, label_rows=ENCODED[:2]), "2 label rows for 3 labels"),
        (lambda: films(IDS, label_rows=np.eye(3)), "label_rows has 3 columns.*4 label features"),
        (lambda: films(IDS, label_rows={"a": {}}), "label_rows has no row for the label 'b'"),
        (lambda: films(IDS, label_rows=TABLE[:2]), "index of label_rows has no row for.* 'c'"),
        (lambda: films(IDS, label_rows=TABLE.assign(id=1)), "label_rows.*extra 'id'"),
        (lambda: films(3, label_features=None, label_rows=ENCODED), "no label_features"),
        (lambda: films([], label_features=0), "label_features has no columns"),
        (lambda: films([], label_features=Hashed()), "1048576 columns.*limit of 4,096"),
        (lambda: films(pair_features=4097), "pair_features has 4097 columns"),
        (lambda: films(sharing=False), "label_features needs sharing"),
        (lambda: films(growth=-1), "growth is -1"),
        (lambda: films(sampling="wild"), "sampling is 'wild'.*centred"),
        (lambda: films(rescale=True, scaling="unit"), 'rescale=True needs scaling="auto"'),
        (lambda: Learner.paper(FILMS, 2, size=1, label_features=FILM), "paper's rule takes no"),
        (lambda: Learner.paper(3, 2, size=1, pair_features=1), "each of its labels learns alone"),
        (lambda: Text(0), "Text was given 0 buckets"),
    ],
)
def test_a_learner_that_cannot_be_built_says_why(build, message):
    with pytest.raises(ValueError, match=message):
        build()


LABEL_REFUSALS = [
    (lambda it: it.add_labels(["d"]), ValueError, f"the label 'd' {NO_ROW}"),
    (lambda it: it.set_labels(["a", "d"]), ValueError, f"the label 'd' {NO_ROW}"),
    (lambda it: it.set_label_rows(["a"]), ValueError, f"the label 'a' {NO_ROW}"),
    (lambda it: it.set_label_rows({"a": {}, "z": {}}), ValueError, "unknown label 'z'"),
    (lambda it: it.set_label_rows(["a", "a"], ENCODED[:2]), ValueError, "'a' is repeated"),
    (lambda it: it.add_labels({"d": {}, "a": {}}), ValueError, "'a' is already"),
    (lambda it: it.add_labels({"d": {"hue": 1}}), ValueError, "'d'.*unknown label features: 'hue'"),
    (lambda it: it.set_labels({"a": {}, "d": {"year": None}}), ValueError, "'d'.*NaN.*'year'"),
    (lambda it: it.add_labels({"d": {"year": "x"}}), TypeError, "'d'.*'year' is 'x'"),
    (lambda it: it.add_labels({"d": {"genre": [[1]]}}), TypeError, "a category must be a str"),
    (lambda it: it.add_labels({"d": None}), TypeError, "'d'.*must be a row"),
    (lambda it: it.select(X, pairs=[1, 2, 3]), ValueError, "no pair_features"),
    (lambda it: it.calibrate([X], pairs=[1]), ValueError, "no pair_features"),
]
PAIR_REFUSALS = [
    (lambda it: it.select(X), ValueError, "give pairs: a row for each of the eligible"),
    (lambda it: it.margins(X), ValueError, "give pairs"),
    (lambda it: it.select(X, pairs=[1, 2]), ValueError, "pairs has 2 rows.*3 eligible"),
    (lambda it: it.select(X, pairs=np.ones((3, 2))), ValueError, "2 columns.*1 pair features"),
    (lambda it: it.select(X, pairs=[1, 2, np.inf]), ValueError, r"pairs\[2\] is inf.*'score'"),
    (lambda it: it.select(X, pairs=7), TypeError, "pairs is of type int"),
    (lambda it: it.select(X, pairs={"z": 1}), ValueError, "unknown label 'z'"),
    (lambda it: it.select(X, pairs={"a": 1}, eligible=IDS), ValueError, "no row for the label 'b'"),
    (lambda it: it.select(X, pairs=[1, 2], eligible=["a", "a"]), ValueError, "repeats the label"),
    (lambda it: it.select_many([X, X], pairs=[[1, 2, 3]]), ValueError, "1 rows, but X has 2"),
    (lambda it: it.select_many([X, X], pairs=[[1, 2, 3], [1]]), ValueError, "row 1: pairs has 1"),
    (lambda it: it.select_many([X], pairs={"a": 1}), TypeError, "a mapping for each row"),
    (lambda it: it.update(X, ["a"], clicked=[]), ValueError, "each of the labels shown"),
    (lambda it: it.update(X, ["a"], clicked=[], pairs=[1, 2]), ValueError, "pairs has 2 rows"),
    (lambda it: it.update_full([X], [[0, 1, 0]]), ValueError, "update_full has no pair rows"),
    (lambda it: it.calibrate([X], pairs=[]), ValueError, "pairs has no rows"),
    (lambda it: it.add_labels({"d": [1]}), TypeError, "no label_features"),
]


@pytest.mark.parametrize(
    ("build", "call", "error", "message"),
    [(films, *case) for case in LABEL_REFUSALS] + [(paired, *case) for case in PAIR_REFUSALS],
)
def test_a_refused_call_names_the_cause_and_changes_nothing(build, call, error, message):
    learner = build()
    with pytest.raises(error, match=message):
        call(learner)
    assert learner.to_bytes() == build().to_bytes()


@pytest.mark.parametrize(
    "call",
    [
        lambda it, ids, rows: Learner(ids, 0, label_features=1, label_rows=rows, size=1),
        lambda it, ids, rows: it.set_label_rows(ids, rows),
        lambda it, ids, rows: it.select([], eligible=ids, pairs=rows),
        lambda it, ids, rows: it.select_many([[]], eligible=[ids], pairs=[rows]),
        lambda it, ids, rows: it.margins([], eligible=ids, pairs={"a": 1.0, "b": 2.0}),
    ],
)
def test_a_set_of_ids_is_refused_where_their_order_matters(call):
    learner = Learner({"a": [1], "b": [2]}, 0, label_features=1, pair_features=1, size=1)
    call(learner, ["a", "b"], np.eye(2, 1))
    with pytest.raises(TypeError, match="must be a list, since"):
        call(learner, {"a", "b"}, np.eye(2, 1))
    assert learner.select([], eligible={"a"}, pairs={"a": 1.0, "b": 2.0}).labels == ["a"]
