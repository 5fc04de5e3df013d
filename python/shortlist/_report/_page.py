"""A study as HTML."""

from ._extra import require_matplotlib
from ._html import document, inline, section, table, text
from ._study import Study
from ._table import captions, cells, write_offs

_MOST_LABELS = 1000


def page(study: Study) -> str:
    return document(study.title, fragment(study))


def fragment(study: Study) -> str:
    parts = [
        *(f"<p>{text(fact, 1000)}</p>" for fact in study.facts),
        table(cells(study), "scroll"),
        f"<p>{text(' '.join(captions(study)), 1000)}</p>",
        _plots(study),
        _labels(study),
    ]
    return section(study.title, parts)


def _plots(study: Study) -> str:
    try:
        require_matplotlib()
    except ImportError as error:
        return f"<p>The {text(error)}</p>"
    from matplotlib.figure import Figure

    from ._figure import rendered
    from ._panels import fill, panels
    from ._styles import styled

    keys = "".join(
        f'<span><i style="border-top: 3px {style["linestyle"]} {style["color"]}"></i>'
        f"{text(series.name)}</span>"
        for series, style in styled(study)
    )
    pictures = []
    for panel in panels(study):
        figure = Figure(figsize=(4.2, 3.3), layout="constrained")
        fill(figure.add_subplot(), panel, study)
        pictures.append(inline(rendered(figure, "svg").decode(), figure.axes[0].get_title()))
    return f'<div class="legend">{keys}</div>\n<div class="plots">\n{"".join(pictures)}</div>'


def _labels(study: Study) -> str:
    order, shows, clicks = (column[:_MOST_LABELS] for column in study.by_label())
    labels, repeats = study.first.labels, len(study.series[0].reports)
    form = ",.0f" if repeats == 1 else ",.1f"
    rows = [
        [
            labels[at],
            f"{shown:{form}}",
            f"{hits:{form}}",
            f"{hits / shown:.3f}" if shown else "-",
            f"{relevant:,}",
            f"{hits / relevant:.3f}" if relevant else "-",
        ]
        for at, shown, hits, relevant in zip(
            order, shows, clicks, study.first.relevant[order], strict=True
        )
    ]
    caption = "Most shown first" + (f", with {study.series[0].name}" if study.swept else "")
    if len(labels) > len(rows):
        caption += f". These are the first {len(rows):,} of {len(labels):,}"
    if repeats > 1:
        caption += ". Counts are means over the shuffles"
    listing = table(
        [["label", "shows", "clicks", "click rate", "relevant", "recall"], *rows], "scroll long"
    )
    missed = "".join(f"<p>{text(line, 2000)}</p>\n" for line in write_offs(study, 30))
    return f"<h2>Labels</h2>\n{missed}<p>{text(caption)}.</p>\n{listing}"
