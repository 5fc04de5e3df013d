"""A report as a figure, a page and a notebook's view."""

import pickle
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from shortlist import Learner, simulate
from shortlist.datasets import synthetic

HOSTILE = ["<script>x</script>", r"$\nope{$", "a & b", "_first", "日本語", "--><b>", "\x1b[2J\x00"]
AS_SHOWN = [*HOSTILE[:-1], r"\x1b[2J\x00"]


def report_on(labels, rows=400, **options):
    data = synthetic(rows, len(labels), 2)
    learner = Learner(labels, 2, **options or {"size": 2})
    return simulate(learner, data.X, data.Y, probabilities=data.probabilities, baselines=True)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = [], [], {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.setdefault(self.tags[-1] if self.tags else "", []).append(data)


def test_the_plots_draw_the_reports_numbers():
    report = report_on(["a", "b", "c"], rows=1000)
    plots = {axes.get_title(): axes for axes in report.plot().axes}
    learner, random, fixed = (line.get_ydata() for line in plots["Precision"].lines)
    assert learner == pytest.approx(report.curves["recent_precision"].reshape(10, 10).mean(axis=1))
    assert random.mean() == pytest.approx(report.baselines["random"].precision)
    assert fixed.mean() == pytest.approx(report.baselines["best_fixed"].precision)
    assert plots["Regret so far"].lines[0].get_ydata()[-1] == pytest.approx(report.regret)
    assert set(plots["Slate length"].lines[0].get_ydata()) == {2}
    assert len(plots["Calibration of shown labels"].lines[1].get_xdata()) > 1
    bars = plots["Shows and clicks by label"]
    order = [report.labels.index(name.get_text()) for name in bars.get_yticklabels()]
    assert [bar.get_width() for bar in bars.patches] == [
        *report.shows[order],
        *report.clicks[order],
    ]


def test_names_stay_text_in_a_page_that_needs_nothing_else():
    html = report_on(HOSTILE).to_html()
    page = Page(html)
    assert not {"script", "b", "link", "img"} & set(page.tags)
    assert page.tags.count("svg") == 6
    assert all(link.startswith("#") for link in page.links)
    assert "http" not in html
    assert set(AS_SHOWN) <= set(page.texts["td"]) & set(page.texts["text"])


def test_names_stay_text_in_a_saved_plot(tmp_path):
    report_on(HOSTILE).plot(tmp_path / "plot.SVG")
    assert set(AS_SHOWN) <= set(ElementTree.parse(tmp_path / "plot.SVG").getroot().itertext())


def test_characters_that_no_font_has_give_one_warning(tmp_path):
    with pytest.warns(UserWarning, match="fonts lack") as caught:
        report_on(["\U00013000", "\U00013001"]).plot(tmp_path / "plot.png")
    assert len(caught) == 1
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_stays_small_with_many_labels_and_long_names():
    html = report_on([f"{i} {'long' * 200}" for i in range(5000)], rows=50).to_html()
    assert "the first 1,000 of 5,000" in html
    assert len(html) < 600_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("labels", "rows"), [(2, 0), (0, 3), (30, 1)])
def test_a_run_with_nothing_to_show_is_still_drawn(labels, rows):
    learner = Learner(labels, 0, miss_cost=0)
    report = simulate(learner, np.empty((rows, 0)), np.zeros((rows, labels)), baselines=True)
    assert report.plot()._repr_png_().startswith(b"\x89PNG")


def test_without_matplotlib_a_notebook_gets_the_table_and_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    report = report_on(["a", "b", "c"])
    assert f"{report.precision:.3f}" in Page(report._repr_html_()).texts["td"]
    assert "pip install" in report._repr_html_()
    for view in (report.plot, report.to_html):
        with pytest.raises(ImportError, match=r"pip install 'shortlist\[plot\]'"):
            view()


def test_a_report_can_come_back_from_another_process():
    report = report_on(["a", "b", "c"])
    copy = pickle.loads(pickle.dumps(report))
    assert copy.to_dict() == report.to_dict()
    assert copy.curves["regret"].tolist() == report.curves["regret"].tolist()


def test_simulating_imports_nothing_heavy_and_submodules_come_when_asked_for():
    program = """
import sys, shortlist
shortlist.simulate(shortlist.Learner(1, 0, size=1), [[]], [[1]])
heavy = {"matplotlib", "tqdm", "scipy", "narwhals", "shortlist.datasets", "shortlist.theory"}
print(*heavy & set(sys.modules), shortlist.datasets.__name__, shortlist.theory.__name__)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "shortlist.datasets shortlist.theory\n", done.stderr
