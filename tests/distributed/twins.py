"""Running a sharded learner beside the one `Learner` that it must equal."""

import numpy as np

FEATURES = 4


def rows(rng, count, features=FEATURES):
    """Rows that both rules accept. Some are zero, where many labels tie."""
    X = rng.normal(size=(count, features))
    X /= np.maximum(1, np.linalg.norm(X, axis=1, keepdims=True))
    return X * (rng.random((count, 1)) > 0.1)


def play(sharded, single, rng, batches, count=40):
    """Both select and learn. Equal slates have equal ids, margins, widths and scores."""
    for _ in range(batches):
        X = rows(rng, count, single.features)
        slates = single.select_many(X)
        assert sharded.select_many(X) == slates
        # One label at random joins an empty slate, so that every run learns something.
        shown = [ids or [int(rng.choice(single.labels))] for ids in slates.labels]
        clicked = [
            [i for i in ids if rng.random() < 0.25 + 0.5 * (x[i % FEATURES] > 0)]
            for x, ids in zip(X, shown, strict=True)
        ]
        for learner in (sharded, single):
            learner.update_many(X, shown, clicked=clicked)


def assert_same_state(sharded, single):
    assert sharded.to_learner().to_bytes() == single.to_bytes()


def locations(sharded):
    """Each shard's node and process."""
    return sharded._driver.group.call_all("location")


def actors(sharded):
    return sharded._driver.group._actors
