"""A study's plots as one Matplotlib figure, and figures as files. pyplot is never used."""

import io
import os
import warnings
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .._files import FilePath, replacing
from ._label_panel import as_text
from ._panels import fill, panels
from ._study import Study, shortened
from ._styles import styled

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")
# Names stay text in SVG and PDF, and the same report gives the same SVG.
_SAVING = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "shortlist"}


class NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png")


def draw(study: Study) -> Figure:
    lines = [Line2D([], [], label=series.name, **style) for series, style in styled(study)]
    columns = min(len(lines), 6 if len(study.swept) < 2 else 3)
    height = 6.85 + 0.25 * ((len(lines) - 1) // columns)
    figure = NotebookFigure(figsize=(12, height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.08)  # type: ignore[union-attr, call-arg]
    for at, panel in enumerate(panels(study), 1):
        fill(figure.add_subplot(2, 3, at), panel, study)
    figure.suptitle(shortened(f"{study.title}: {study.facts[0]}", 120), **as_text())
    figure.legend(handles=lines, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def format_of(path: FilePath) -> str:
    ending = Path(os.fsdecode(path)).suffix[1:].lower() or "png"
    if ending not in _FORMATS:
        endings = ", ".join(f".{each}" for each in _FORMATS)
        raise ValueError(
            f"cannot draw {os.fsdecode(path)!r}: its name must end in one of {endings}"
        )
    return ending


def save(figure: Figure, path: FilePath) -> None:
    picture = rendered(figure, format_of(path))
    with replacing(path) as file:
        file.write(picture)


def rendered(figure: Figure, ending: str) -> bytes:
    """Matplotlib warns of each character that its fonts lack. Once is enough; SVG needs none."""
    picture = io.BytesIO()
    undated = {"metadata": dict.fromkeys(["Creator", "Date", "Format", "Type"])}
    with rc_context(_SAVING), warnings.catch_warnings(record=True) as caught:  # type: ignore[arg-type]
        warnings.simplefilter("always", UserWarning)
        figure.savefig(picture, format=ending, **(undated if ending == "svg" else {}))  # type: ignore[arg-type]
    lacking = "the plot's fonts lack characters of some names: SVG and HTML can show them"
    problems = (str(warning.message) for warning in caught)
    fonts = ("Glyph ", "Matplotlib currently does not support")
    for problem in dict.fromkeys(lacking if each.startswith(fonts) else each for each in problems):
        if problem != lacking or ending != "svg":
            warnings.warn(problem, stacklevel=4)
    return picture.getvalue()
