"""A reader written from docs/format.md reads every saved file, and scores as the learner does."""

import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from shortlist import Hashed, Learner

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


def read_features(f):
    kind = f.take("B")
    if kind < 2:
        width = f.take("Q")
        return Hashed(width) if kind else width, width
    columns = dict(f.list(lambda: (f.text(), f.option(lambda: f.list(f.id)) or float)))
    width = sum(1 if values is float else len(values) for values in columns.values())
    return columns if kind == 3 else list(columns), width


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
    else:
        o.update(exploration=f.take("d"), prior_variance=f.take("d"), base_rate=f.take("d"))
        o.update(sharing=False, growth=0, sampling="centred", rescale=False)
    o.update(covariance=f.text(), scaling=f.text(), missing=f.text(), unknown=f.text())
    return o | {"examination": f.option(lambda: f.list("d"))}


def read(data):
    f = Fields(data)
    assert f.take("8sI") == (b"SHORTLST", 1)
    features, d = read_features(f)
    model = {"features": features, "options": read_options(f), "labels": f.list(f.id)}
    model["rounds"] = f.take("Q")
    model["scaling"] = f.option(lambda: (f.take("d"), f.list("Idd"), f.list("Id")))
    model["history"] = f.option(lambda: f.list(lambda: (f.list("Id"), f.list("Idd"), f.take("d"))))
    diagonal = model["diagonal"] = f.take("?")

    def shown_label():
        label = dict(zip(["position", "shows", "clicks"], f.take("IQd"), strict=True))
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
    for field in "features", "labels", "rounds":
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
