"""Label features from a table of items, and pair features from a log's own columns."""

import math

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist import DataFileError, Learner, Ledger, Text
from shortlist._logs import LogOptions, messages_for, open_log

ITEMS = pd.DataFrame(
    {
        "year": [1995, 2009, 2017, 1979],
        "item_id": [11, 12, 13, 14],
        "studio": ["Fox", "Pixar", "Pixar", "Fox"],
        "genres": [["crime", "drama"], ["family"], ["family", "music"], []],
        "plot": [
            "A crew robs a bank",
            "An old man flies away",
            "A boy meets the dead",
            "No one hears you",
        ],
    }
)
SCHEMA = {
    "year": float,
    "studio": ["Fox", "Pixar"],
    "genres": ["crime", "drama", "family", "music"],
    "plot": Text(),
}
ROWS = ITEMS.set_index("item_id").to_dict("index")


@pytest.fixture
def log():
    rng, rows = np.random.default_rng(0), []
    for request in range(50):
        for position, label in zip([1, 3], rng.permutation([11, 12, 13]).tolist(), strict=False):
            shown = {"position": position, "item_id": label, "click": int(rng.random() < 0.3)}
            pair = {"score": rng.integers(9) / 8, "badge": ["new", "hot"][rng.integers(2)]}
            rows.append({"request_id": request, **shown, "age": request % 5, **pair})
    return pd.DataFrame(rows)


def taught(log, learner, pairs=()):
    for _, rows in log.groupby("request_id"):
        given = rows[list(pairs)] if pairs else None
        learner.update([rows.age.iloc[0]], rows.item_id, rewards=rows.click, pairs=given)
    return learner


def margins(learner, **more):
    return learner.margins([2], **more).tolist()


@pytest.mark.parametrize("format", ["csv", "json", "parquet", "frame", "indexed"])
def test_items_teach_what_label_rows_do(tmp_path, log, format):
    items = {"frame": ITEMS, "indexed": ITEMS.set_index("item_id")}.get(format, tmp_path / "items")
    if format in ("csv", "parquet"):
        getattr(ITEMS, f"to_{format}")(items)
    elif format == "json":
        ITEMS.to_json(items, orient="records", lines=True)
    learner = shortlist.train(log, items=items).learner
    twin = taught(log, Learner(ROWS, ["age"], label_features=SCHEMA, size=2))
    assert learner.label_features == twin.label_features
    assert (learner.labels, margins(learner)) == ([11, 12, 13, 14], margins(twin))


def test_pair_columns_teach_what_pair_rows_do(train, saved, tmp_path, log):
    log.to_csv(tmp_path / "log", index=False)
    schema = {"score": float, "badge": ["hot", "new"]}
    twin = Learner([11, 12, 13], ["age"], pair_features=schema, size=2)
    start, expected = saved(twin), taught(log, twin, schema).to_bytes()
    assert train(tmp_path / "log", "--pairs", "score,badge").learner.to_bytes() == expected
    assert train(tmp_path / "log", *start).learner.to_bytes() == expected


def test_pair_rows_stay_with_their_labels_across_an_empty_position(log):
    options = {"size": 2, "examination": [1, 0.6, 0.3]}
    learner = shortlist.train(log, pairs="score", **options).learner
    twin = Learner([11, 12, 13], ["age"], pair_features=["score"], size=2, examination=[1, 0.3])
    pairs = [[0.5]] * 3
    assert margins(learner, pairs=pairs) == margins(taught(log, twin, ["score"]), pairs=pairs)


def test_a_model_goes_on_with_new_items_and_new_rows(log):
    old = {11: ROWS[11] | {"year": 1900}, 12: ROWS[12]}
    model = Learner(old, ["age"], label_features=SCHEMA, size=2)
    learner = shortlist.train(log, model=model, items=ITEMS[ITEMS.item_id != 12]).learner
    assert model.rounds == 0
    twin = taught(log, Learner(ROWS, ["age"], label_features=SCHEMA, size=2))
    assert margins(learner) == margins(twin)
    with pytest.raises(
        DataFileError, match="new label 13 has no row of them; give it one with items="
    ):
        shortlist.train(log, model=model)
    with pytest.raises(DataFileError, match="items: it has no row for the new label 13"):
        shortlist.train(log, model=model, items=ITEMS.head(2))


def test_a_gap_that_the_model_cannot_take_is_blamed_on_the_items(log, tmp_path):
    ITEMS.assign(year=[1995, None, 2017, 1979]).to_csv(tmp_path / "films.csv", index=False)
    model = Learner(ROWS, ["age"], label_features=SCHEMA, size=2)
    with pytest.raises(DataFileError, match=r"films\.csv, line 3: 'year' has no number"):
        shortlist.train(log, model=model, items=tmp_path / "films.csv")


def test_a_label_with_no_item_has_missing_features(log):
    with pytest.warns(
        UserWarning, match="no row for 1 label, whose features count as missing: '12'"
    ):
        learner = shortlist.train(log, items=ITEMS.loc[[0, 2, 3], ["item_id", "year"]]).learner
    rows = [[1995], [None], [2017], [1979]]
    twin = Learner(
        list(ROWS), ["age"], label_features=["year"], label_rows=rows, size=2, missing="mean"
    )
    assert learner.to_bytes() == taught(log, twin).to_bytes()


def test_a_ledgers_log_takes_items_too(tmp_path):
    ledger = Ledger(Learner([11, 12], ["age"], size=2), log=tmp_path / "log")
    twin = Learner({11: ROWS[11], 12: ROWS[12]}, ["age"], label_features=SCHEMA, size=2)
    for each in (ledger, twin):
        each.add_labels([13] if each is ledger else {13: ROWS[13]})
    ledger.record([3], [13, 11], id=1)
    ledger.click(1, 13)
    ledger.settle(math.inf)
    twin.update([3], [13, 11], clicked=[13])
    learner = shortlist.train(tmp_path / "log", items=ITEMS, prior_variance=1).learner
    assert margins(learner) == margins(twin)


def test_wide_items_keep_their_commonest_values_within_the_limit():
    count = np.arange(9000)
    items = pd.DataFrame({"id": count, "brand_id": np.maximum(count // 2, 10), "kind": count % 3})
    items["genres"] = np.where(count % 2, "Action|Comedy", "Action|Drama")
    items.loc[0, "genres"] = "Comedy|Drama"
    log = pd.DataFrame({"label": [0, 1], "click": [1, 0]})
    result = shortlist.train(log, items=items, categories="kind")
    features = result.learner.label_features
    assert (features["kind"], features["genres"]) == (["0", "1", "2"], Text(1024))
    assert (len(features["brand_id"]), features["brand_id"][0]) == (4096 - 3 - 1024, "10")
    assert any("'brand_id' keeps its 3,069 commonest values" in note for note in result.notes)


def test_items_get_fewer_columns_beside_very_many_words_in_the_requests():
    queries = [" ".join(f"w{row}x{word}" for word in range(512)) for row in range(64)]
    log = pd.DataFrame({"label": [11, 12] * 32, "click": [0, 1] * 32, "query": queries})
    with open_log(
        log, LogOptions.of({"items": ITEMS[["item_id", "plot"]]}), messages_for(log)
    ) as read:
        assert next(read.events()).label_features == {"plot": Text(2**24 // (64 * 512))}


@pytest.mark.parametrize(
    ("items", "words"),
    [
        (ITEMS.assign(item_id=[11, 12, 13, 11]), "row 3: the label '11' is also on row 0"),
        (ITEMS.assign(item_id=[11, None, 13, 14]), "row 1: 'item_id' is empty"),
        (ITEMS.assign(item_id=[1, 2, 3, 4]), "it has none of the labels"),
        (ITEMS[["item_id"]], "no column that describes the labels"),
        (ITEMS.head(0), "it has no rows"),
        (
            ITEMS.assign(v=[[0.5] * 5000] * 4),
            "have 5,001 numbers, and a learner takes at most 4,096",
        ),
    ],
    ids=range(6),
)
def test_items_that_cannot_serve_are_refused(log, items, words):
    with pytest.raises(DataFileError, match=words):
        shortlist.train(log, items=items)


def test_flags_that_cannot_go_with_items_or_pairs_are_refused(refused, saved, tmp_path, log):
    log.to_csv(path := tmp_path / "log", index=False)
    ITEMS.to_csv(items := tmp_path / "items")
    start = saved(Learner([], ["age"], size=1))
    assert "has no label features" in refused(path, "--items", items, *start)
    assert "has no pair features" in refused(path, "--pairs", "score", *start)
    assert "cannot go with --items" in refused(path, "--items", items, "--rule", "paper")
    assert "cannot go with --pairs" in refused(path, "--pairs", "score", "--no-sharing")
    assert "has another use" in refused(path, "--pairs", "click")
    assert "is also the input" in refused(path, "--items", items, "--output", items)


def test_the_first_item_of_a_file_of_words_is_not_taken_for_a_header(tmp_path):
    rows = "".join(f"N{9 * k}\t{['news', 'sport'][k % 2]}\t\n" for k in range(6))
    log = pd.DataFrame({"label": ["N0", "N9"], "click": [1, 0]})
    for header, name in ("", "column 2"), ("id\tsection\t\n", "section"):
        (tmp_path / "items").write_text(header + rows)
        learner = shortlist.train(log, items=tmp_path / "items").learner
        assert (len(learner.labels), learner.label_features) == (6, {name: ["news", "sport"]})
