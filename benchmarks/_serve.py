"""The loop that serves a catalogue's requests with a learner, and scores it."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ._catalogues import Catalogue


def click_rate(
    build: Callable[..., Any], catalogue: Catalogue, seed: int, sample: bool = False
) -> float:
    """The mean true chance of a click on a shown label. `build` is `Learner`, or works like it."""
    rng = np.random.default_rng(seed)
    users, labels = catalogue.click_chances.shape
    rows, affinities = catalogue.label_rows, catalogue.affinities
    arrivals = deque(rng.permutation(labels).tolist())
    stock = [arrivals.popleft() for _ in range(catalogue.stock or labels)]

    options: dict[str, Any] = {"size": catalogue.size, "unknown": "skip"}
    if rows is not None:
        options |= {"label_features": rows.shape[1], "label_rows": rows[stock]}
    if affinities is not None:
        options |= {"pair_features": 1}
    learner = build(list(stock), catalogue.user_rows.shape[1], **options)

    def pairs(user: int, ids: list[int]) -> dict[str, Any]:
        return {} if affinities is None else {"pairs": affinities[user, ids, None]}

    to_arrive, expected, pending = len(arrivals), 0.0, []
    for now, user in enumerate(rng.integers(users, size=catalogue.rounds).tolist()):
        while to_arrive - len(arrivals) < to_arrive * now // catalogue.rounds:
            learner.remove_labels([stock.pop(0)])
            stock.append(arrivals.popleft())
            learner.add_labels(stock[-1:], **({} if rows is None else {"rows": rows[stock[-1:]]}))

        request: dict[str, Any] = {"explore": "sample", "seed": now} if sample else {}
        if catalogue.candidates:
            drawn = rng.choice(len(stock), catalogue.candidates, replace=False)
            eligible = [stock[position] for position in drawn]
            request |= {"eligible": eligible, **pairs(user, eligible)}
        slate = learner.select(catalogue.user_rows[user], **request).labels

        chances = catalogue.click_chances[user, slate]
        expected += chances.sum()
        pending.append((user, slate, rng.random(len(slate)) < catalogue.click_share * chances))
        if len(pending) == catalogue.batch:
            for who, shown, clicks in pending:
                learner.update(catalogue.user_rows[who], shown, rewards=clicks, **pairs(who, shown))
            pending.clear()
    return float(expected / (catalogue.rounds * catalogue.size))
