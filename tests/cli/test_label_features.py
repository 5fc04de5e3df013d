"""`simulate` and `inspect` with label features, and the labels that a run wrote off."""

import os
from html import escape
from pathlib import Path

import numpy as np
import pytest

import shortlist
from shortlist import Learner, Text
from shortlist.datasets import load


@pytest.fixture
def files(command):
    rows = (f"{i % 2},t{i % 2 * 6 + i // 2 % 6}|t{i % 2 * 6 + i // 12 % 6}\n" for i in range(120))
    Path("rows").write_text("night,tags\n" + "".join(rows))
    topics = (f"{'dark' if k >= 6 else 'light'},t{k}\n" for k in reversed(range(13)))
    Path("items").write_text("mood,topic\n" + "".join(topics))


def test_simulate_gives_the_items_rows_to_their_labels(command, files):
    figures = command("simulate rows --tags tags --items items --size 2 --save m --json").json
    data = load("rows", tags="tags")
    rows = {name: ["dark" if int(name[1:]) >= 6 else "light"] for name in data.label_names}
    twin = Learner(rows, ["night"], label_features={"mood": ["dark", "light"]}, size=2)
    assert figures["precision"] == shortlist.simulate(twin, data.X, data.Y, shuffle=0).precision
    assert Learner.load("m").to_bytes() == twin.to_bytes()


def test_the_flags_that_a_refusal_of_items_advises_apply_to_them(command, files):
    rows = (f"t{k},{k % 3},{k if k else '1e999'}\n" for k in range(12))
    Path("odd").write_text("topic,floor,code\n" + "".join(rows))
    line = "simulate rows --tags tags --items odd --save m"
    assert "give --ignore or --categories 'code'" in command(line).err
    command(f"{line} --ignore code --categories floor")
    assert Learner.load("m").label_features == {"floor": ["0", "1", "2"]}
    assert "there is no column 'cod'" in command(f"{line} --ignore cod").err
    assert "there is no column 'cod'" in command(f"{line} --categories cod").err
    assert "columns of --items" in command("simulate rows --tags tags --categories night").err


def test_items_that_come_down_a_pipe_can_have_a_column_ignored(command, files):
    reader, writer = os.pipe()
    with open(writer, "w") as pipe:
        pipe.write("topic,floor,code\n" + "".join(f"t{k},{k % 3},{k * k}\n" for k in range(12)))
    command(f"simulate rows --tags tags --items /dev/fd/{reader} --ignore code --save m")
    os.close(reader)
    assert Learner.load("m").label_features == ["floor"]


def test_the_new_options_have_flags(command, files):
    flags = "--no-sharing --growth 0.25 --sampling centred --no-rescale"
    options = command(f"simulate rows --tags tags {flags} --json").json["options"]
    names = ("sharing", "growth", "sampling", "rescale")
    assert [options[name] for name in names] == [False, 0.25, "centred", False]
    assert (
        "cannot go with --items"
        in command("simulate rows --tags tags --items items --no-sharing").err
    )


def test_inspect_tells_of_every_kind_of_feature(command):
    sides = {"label_features": {"genre": ["a", "b"], "year": float}, "pair_features": 2}
    learner = Learner({"m": ["a", 1995]}, {"query": Text(), "age": float}, size=1, **sides)
    learner.update({"query": "heist", "age": 3}, ["m"], clicked=["m"], pairs=[[1, 2]])
    learner.save("m")
    facts = command("inspect m --json").json
    assert facts["label_features"] == {"count": 2, "kind": "named", "names": ["genre", "year"]}
    assert facts["pair_features"] == {"count": 2, "kind": "numbered", "names": None}
    assert "of labels 2, named: 'genre', 'year'" in command("inspect m").out


def test_a_report_names_the_labels_that_were_written_off(command):
    # Nothing is a miss for the label that comes first, so no other is ever tried.
    labels = ["<a>", "<b>", "<c>"]
    first = Learner(labels, 1, size=1, exploration=0).select([0])[0]
    rare, common = (label for label in labels if label != first)
    Y = np.array(
        [[{first: 4, rare: 1, common: 2}[label] > i for label in labels] for i in range(4)]
    )
    report = shortlist.simulate(Learner(labels, 1, size=1, exploration=0), np.zeros((4, 1)), Y)
    assert (report.relevant.tolist(), report.written_off) == (Y.sum(0).tolist(), [common, rare])
    page, names = report._repr_html_(), f"By their relevant rows: {common} (2), {rare} (1)."
    assert escape(names) in page
    assert "<td>4</td><td>4</td><td>1.000</td><td>4</td><td>1.000</td>" in page
    assert "<td>0</td><td>0</td><td>-</td><td>2</td><td>0.000</td>" in page

    np.savez("rows.npz", X=np.zeros((4, 1)), Y=Y, labels=labels)
    line = "simulate rows.npz --size 1 --exploration 0 --no-shuffle"
    assert command(f"{line} --json").json["written_off"] == [common, rare]
    assert f"no hit: 2 labels.\n{names}" in command(line).out
