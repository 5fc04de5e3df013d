"""Which series are drawn over time, and how. The colours are safe for colour-blind readers."""

from typing import Any

from matplotlib import colormaps
from matplotlib.colors import to_hex

from ._study import Series, Study

BLUE, PALE_BLUE, GREY = "#0072b2", "#b3d7ee", "#8a8a8a"
BY_KIND: dict[str, dict[str, Any]] = {
    "learner": {"color": BLUE, "linestyle": "solid", "linewidth": 2.2, "zorder": 3},
    "no_exploration": {"color": "#e69f00", "linestyle": "solid", "linewidth": 1.4},
    "full_feedback": {"color": "#009e73", "linestyle": "dashed", "linewidth": 1.4},
    "best_fixed": {"color": "#333333", "linestyle": "dashed", "linewidth": 1.2},
    "random": {"color": GREY, "linestyle": "dotted", "linewidth": 1.4},
}


def styled(study: Study) -> list[tuple[Series, dict[str, Any]]]:
    """Where `miss_cost` is swept, each value has its own rivals, which would be too many lines."""
    if not study.swept:
        return [(series, BY_KIND[series.kind]) for series in study.series]
    learners = study.learners
    shades = (
        colormaps["plasma"](0.8 * at / max(len(learners) - 1, 1)) for at in range(len(learners))
    )
    lines = [
        (series, BY_KIND["learner"] | {"color": to_hex(shade), "linewidth": 1.7})
        for series, shade in zip(learners, shades, strict=True)
    ]
    return lines + [(each, BY_KIND[each.kind]) for each in study.series if not each.setting]
