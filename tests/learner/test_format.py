"""A reader written from docs/format.md reads every saved file, and scores as the learner does."""

import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from shortlist import Hashed, Learner, Text

HERE = Path(__file__).parent
SCORES = json.loads((HERE / "saved_scores.json").read_text())


class Fields(io.BytesIO):
    def take(self, layout):
        values = struct.unpack("<" + layout, self.read(struct.calcsize("<" + layout)))
        return values[0] if len(values) == 1 else values

    def text(self):
        return self.read(self.take("Q")).decode()

    def id(self):
        return self.text() if self.take("?") else self.take("q")

    def item(self, kind):
        return kind() if callable(kind) else self.take(kind)

    def option(self, kind):
        return self.item(kind) if self.take("?") else None

    def list(self, kind):
        return [self.item(kind) for _ in range(self.take("Q"))]

    def row(self):
        return dict(self.list("Id"))


def read_features(f):
    kind = f.take("B")
    if kind < 2:
        width = f.take("Q")
        if kind and f.version > 1:
            f.list(f.text), f.list(f.text), f.list(lambda: (f.text(), f.take("?")))
        return Hashed(width) if kind else width, width

    def column():
        code = f.take("B")
        return float if code in (0, 4, 5) else Text(f.take("Q")) if code == 3 else f.list(f.id)

    columns = dict(f.list(lambda: (f.text(), column())))
    width = sum(
        1 if it is float else getattr(it, "buckets", 0) or len(it) for it in columns.values()
    )
    return columns if kind == 3 else list(columns), width


def add_columns(f, kinds):
    """Reads one addition into the named features that it extends."""
    of = f.text()
    columns, width = kinds[of]
    if f.take("?"):
        name, more = f.text(), f.list(f.id)
        kinds[of] = columns | {name: columns[name] + more}, width + len(more)
    else:
        more, added = read_features(f)
        kinds[of] = (columns or {}) | more, width + added


def read_scaling(f):
    def fitted():
        first = f.take("d"), f.list("Idd"), f.list("Id")
        return first + ((f.list("I"), f.take("Q"), f.list("I")) if f.version > 1 else ())

    def added():
        spans = f.take("I"), f.list(lambda: (f.take("I"), f.text(), f.take("d")))
        return spans, f.list(lambda: (f.take("IQ"), f.list("d"), f.take("dd")))

    if f.version > 1:
        f.added += f.option(added) is not None
    return f.option(fitted)


def read_monitor(f):
    tallies, bits, is_text = f.list("4Idd"), f.take("4Q"), f.take("?")
    suspects = f.list(lambda: (f.take("I"), f.list("d"), f.take("Id")))
    return tallies, bits, is_text, suspects, f.list("IBB")


def read_options(f):
    o = dict.fromkeys(["size", "miss_cost", "min_size", "max_size", "position_costs"])
    if f.take("?"):
        o.update(miss_cost=f.take("d"), min_size=f.take("Q"), max_size=f.option("Q"))
        o["position_costs"] = ["constant", "linear", None][f.take("B")]
        if o["position_costs"] is None:
            costs = iter(f.list("d"))
            o["position_costs"] = [
                [next(costs) for _ in range(s + 1)] for s in range(o["max_size"])
            ]
    else:
        o["size"] = f.take("Q")
    if f.take("?"):
        o.update(link=f.text(), radius=f.take("d"), norm_bound=f.option("d"), delta=f.take("d"))
        o.update(alpha=f.option("d"), project=f.text())
        o["curvature"] = f.option("d") if f.version > 1 else None
    else:
        o.update(exploration=f.take("d"), prior_variance=f.take("d"), base_rate=f.take("d"))
        o.update(sharing=False, growth=0, sampling="centred", rescale=False)
        if f.version > 1:
            o.update(sharing=f.take("?"), growth=f.take("d"), sampling=f.text())
    o.update(covariance=f.text(), scaling=f.text(), missing=f.text(), unknown=f.text())
    o["examination"] = f.option(lambda: f.list("d"))
    return o | ({"rescale": f.take("?")} if f.version > 1 else {})


def read(data):
    f = Fields(data)
    magic, f.version = f.take("8sI")
    assert magic == b"SHORTLST"
    f.added = 0
    kinds = {"row": read_features(f)}
    for of in "label", "pair":
        kinds[of] = (f.version > 1 and f.option(lambda: read_features(f))) or (None, 0)
    built_with = [of for of, (_, width) in kinds.items() if width or of == "row"]
    if f.version > 1:
        f.list(lambda: add_columns(f, kinds))
    (features, d), (label_features, m), (pair_features, r) = kinds.values()
    model = {"features": features, "options": read_options(f), "labels": f.list(f.id)}
    model |= {"label_features": label_features, "pair_features": pair_features}
    sharing = model["options"].get("sharing")
    model["label rows"] = [f.row() for _ in model["labels"] if m]
    model["rounds"] = f.take("Q")
    model["scaling"] = read_scaling(f)
    model["label scaling"] = m and (read_scaling(f), f.take("?"))[0]
    model["pair scaling"] = r and read_scaling(f)
    model["short rounds"] = f.version > 1 and f.take("Q")
    if model["options"].get("rescale"):
        model["monitors"] = [read_monitor(f) for _ in range(len(built_with) + f.added)]

    def kept_round():
        row, shown = f.row(), f.list("Idd")
        return row, shown, [f.row() for _ in shown if r], sharing and f.take("?"), f.take("d")

    def cells(count):
        return [f.take("dd") for _ in range(count)]

    model["history"] = f.option(lambda: f.list(kept_round))
    diagonal = model["diagonal"] = f.take("?")
    if sharing:
        model["lines"] = dict([(-1, cells(1 + m)), *f.list(lambda: (f.take("I"), cells(1 + m)))])
        model["pair cells"] = cells(r)

    def shown_label():
        label = dict(zip(["position", "shows", "clicks"], f.take("IQd"), strict=True))
        label["recent shows"] = sharing and f.take("d")
        label["cells"], label["L"] = {}, np.eye(1 if diagonal else d + 1)
        for j in range(len(label["L"])):
            label["cells"][j] = f.take("dd")
            label["L"][j + 1 :, j] = [f.take("d") for _ in range(j + 1, len(label["L"]))]
        return label

    model["shown"] = f.list(shown_label)
    for column, cells in f.list(lambda: (f.take("I"), f.list("Idd"))) if diagonal else []:
        for number, *cell in cells:
            model["shown"][number]["cells"][column + 1] = cell
    assert f.read() == struct.pack("<I", zlib.crc32(data[:-4]))
    return model


@pytest.mark.parametrize("name", SCORES)
def test_the_documented_fields_hold_what_the_learner_reports(name):
    model, learner = read((HERE / "saved" / name).read_bytes()), Learner.load(HERE / "saved" / name)
    for field in "features", "label_features", "pair_features", "labels", "rounds":
        assert model[field] == getattr(learner, field)
    if model["history"] is None:
        model["options"]["covariance"] = "diagonal" if model["diagonal"] else "full"
    else:
        assert len(model["history"]) == learner.rounds
    assert learner.options.items() <= model["options"].items()
    counts = {label["position"]: (label["shows"], label["clicks"]) for label in model["shown"]}
    assert [counts.get(i, (0, 0)) for i in range(6)] == [*zip(learner.shows, learner.clicks)]  # noqa: B905


@pytest.mark.parametrize("name", ["full", "warming-up-diagonal", "diagonal", "chosen", "paper"])
def test_the_documented_weights_and_covariances_give_the_scores(name):
    name += ".v1.shortlist"
    model, then = read((HERE / "saved" / name).read_bytes()), SCORES[name]
    x, options = np.array(then["x"]), model["options"]
    if model["scaling"]:
        _, means, deviations = np.transpose(model["scaling"][1])
        x = (x - means) / deviations / np.sqrt(4)
    elif options["scaling"] == "unit":
        x /= np.linalg.norm(x)
    z = np.r_[1, x]
    assert model["shown"]
    for label in model["shown"]:
        unmet = 0, options.get("prior_variance")
        w, D = np.transpose([label["cells"].get(j, unmet) for j in range(5)])
        margin, q = w @ z, D @ (z if model["diagonal"] else label["L"].T @ z) ** 2
        if "alpha" in options:
            margin, factor = np.clip(margin, -1, 1), np.sqrt(0.25 * np.log(model["rounds"] + 2))
        else:
            factor = options["exploration"]
        assert margin == pytest.approx(then["margins"][label["position"]], abs=1e-11)
        assert factor * np.sqrt(q) == pytest.approx(then["widths"][label["position"]], abs=1e-11)


def test_the_documented_shared_model_gives_the_offsets():
    name = "described.v2.shortlist"
    model, then = read((HERE / "saved" / name).read_bytes()), SCORES[name]

    def scaled(x, scaling):
        _, means, deviations = np.transpose(scaling[1])
        return (x - means) / deviations / np.sqrt(len(means))

    z = np.r_[1, scaled(then["x"], model["scaling"])]
    weights = np.array([model["lines"][column] for column in range(-1, 4)])[:, :, 0]
    assert len(model["shown"]) == 6
    for label in model["shown"]:
        at = label["position"]
        row = [model["label rows"][at].get(column, 0) for column in range(3)]
        offset = z @ weights @ np.r_[1, scaled(row, model["label scaling"])]
        offset += model["pair cells"][0][0] * scaled(then["pairs"][at], model["pair scaling"])[0]
        own = z @ [label["cells"][j][0] for j in range(5)]
        assert offset + own == pytest.approx(then["margins"][at], abs=1e-11)
