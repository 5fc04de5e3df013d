"""Catalogues whose labels have features: six made from MovieLens 100K, and a synthetic one.

MovieLens is the work of GroupLens (Harper and Konstan, 2015), and may not be redistributed.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats: TypeAlias = NDArray[np.float64]

MOVIELENS = Path(os.environ.get("SHORTLIST_MOVIELENS") or Path.home() / ".cache/shortlist-worlds")
_GENRES, _EMBEDDING, _EMBEDDING_USERS = 18, 16, 300


@dataclass(frozen=True)
class Catalogue:
    """Users, labels, and how requests come."""

    user_rows: Floats
    label_rows: Floats | None
    # By user and label.
    click_chances: NDArray[Any]
    rounds: int
    # One pair feature, by user and label.
    affinities: Floats | None = None
    # If given, only so many labels are in stock, and the rest replace the oldest at an even pace.
    stock: int | None = None
    # If given, each request may be shown only so many labels, drawn at random.
    candidates: int | None = None
    # The share of clicks that the learner hears of.
    click_share: float = 1.0
    # The requests between two deliveries of feedback.
    batch: int = 1
    size: int = 5

    def without_features(self) -> Self:
        return replace(self, label_rows=None, affinities=None)


def synthetic(labels: int = 1000, features: int = 20, label_features: int = 10) -> Catalogue:
    """Logistic labels. Their features explain 60% of the variance of their weights."""
    rng = np.random.default_rng(0)
    users = rng.standard_normal((3000, features))
    rows = rng.standard_normal((labels, label_features))
    shared = rows @ rng.standard_normal((label_features, 1 + features))
    own = rng.standard_normal(shared.shape)
    weights = np.sqrt(0.6 / label_features) * shared + np.sqrt(0.4) * own
    margins = weights[:, 0] - 5 + 0.8 / np.sqrt(features) * (users @ weights[:, 1:].T)
    return Catalogue(users, rows, expit(margins), rounds=20_000)


def catalogues() -> dict[str, Catalogue]:
    """All seven by name, or the synthetic one, with a note, if MovieLens is not there."""
    missing = [name for name in ("u.data", "u.item", "u.user") if not (MOVIELENS / name).is_file()]
    if missing:
        print(
            f"Skipping the film catalogues: there is no {MOVIELENS / missing[0]}. Set "
            "SHORTLIST_MOVIELENS to the folder of MovieLens 100K.\n",
            flush=True,
        )
    return ({} if missing else _film_catalogues()) | {"synthetic": synthetic()}


def _film_catalogues() -> dict[str, Catalogue]:
    """A user clicks the films that they rated 4 or 5, less the 30% that stand for their past."""
    people, films, likes = _read_movielens()
    past = likes & (np.random.default_rng(0).random(likes.shape) < 0.3)
    future, seen = likes & ~past, past.sum(axis=1)

    # The mean row of a user's past films, shrunk towards the mean of all films.
    tastes = (past @ films + films.mean(axis=0)) / (1 + seen[:, None])
    genres = Catalogue(np.column_stack([people, np.log1p(seen), tastes]), films, future, 8000)
    noise = np.random.default_rng(0).standard_normal(films.shape)

    # The users whose likes give the embeddings make no requests.
    held_out = slice(_EMBEDDING_USERS, None)
    _, values, vectors = np.linalg.svd(likes[:_EMBEDDING_USERS].astype(float), full_matrices=False)
    items = vectors[:_EMBEDDING].T * np.sqrt(values[:_EMBEDDING])
    users = past[held_out] @ items
    users /= np.linalg.norm(users, axis=1, keepdims=True).clip(1e-12)
    embeddings = Catalogue(users, items, future[held_out], 8000)

    return {
        "genres": genres,
        "genres, churn, rare clicks": replace(genres, rounds=30_000, stock=200, click_share=0.1),
        "embeddings": embeddings,
        "embeddings, churn": replace(embeddings, rounds=20_000, stock=200, click_share=0.3),
        "re-ranking": replace(embeddings, candidates=50, affinities=users @ items.T),
        "useless features": replace(genres, label_rows=noise, rounds=15_000, stock=200),
    }


def _read_movielens() -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each user's age and sex, each film's genres and year, and who liked which."""

    def records(name: str) -> list[list[str]]:
        with (MOVIELENS / name).open(encoding="latin-1") as file:
            return [line.rstrip("\n").split("|") for line in file if line.strip()]

    people = np.array([(float(age), sex == "M") for _, age, sex, *_ in records("u.user")])
    # One film has no date.
    films = np.array(
        [
            [*map(float, fields[-_GENRES:]), float(date[-4:]) if date else 1995]
            for _, _, date, *fields in records("u.item")
        ]
    )
    user, film, stars, _ = np.loadtxt(MOVIELENS / "u.data", dtype=np.int64, unpack=True)
    likes = np.zeros((len(people), len(films)), bool)
    likes[user - 1, film - 1] = stars >= 4
    return people, films, likes
