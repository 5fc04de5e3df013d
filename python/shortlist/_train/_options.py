"""The options of a new learner: the user's, and those of the log that go with them."""

from collections.abc import Mapping
from typing import Any

_LENGTH = ("size", "miss_cost", "min_size", "max_size", "position_costs")
# A log holds what was chosen for these, which is chosen again if what decided it is overridden.
_DECIDED_BY = {
    "sharing": [{"base_rate"}],
    "growth": [{"exploration"}],
    "sampling": [{"exploration"}],
    "rescale": [{"scaling"}, {"exploration", "base_rate"}],
}


def merged(logged: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in logged.items() if value is not None}
    rule = kept.get("rule", "default")
    if given.get("rule", rule) != rule:
        kept = {name: value for name, value in kept.items() if name in (*_LENGTH, "unknown")}
    stale = {
        name
        for name, causes in _DECIDED_BY.items()
        if kept.get(name) and any(cause <= given.keys() for cause in causes)
    }
    if "miss_cost" in given and "size" in kept:
        stale |= {*_LENGTH, "sharing"}
    if "size" in given:
        stale |= set(_LENGTH)
    return {name: value for name, value in kept.items() if name not in stale} | dict(given)
