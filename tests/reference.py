"""The two rules in plain NumPy, solving with the precision matrix directly: the tests' oracle."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit


def unit(x):
    norm = np.linalg.norm(x)
    return x / norm if norm else x


def fit_scaling(rows):
    """The function that automatic scaling makes of some rows, and whether they are sparse."""
    X = np.array(rows, float)
    count, d = X.shape
    sparse = d > 0 and 4 * np.count_nonzero(X == 0) >= 3 * X.size
    standard = np.ones(d, bool)
    m = 0.0
    if sparse:
        standard = ((X != 0).sum(0) > count / 2) & ((X != 0) & (X != 1)).any(0)
        m = max(1.0, np.count_nonzero(X[:, ~standard]) / count)
    n = standard.sum()
    means, deviations = np.zeros(n), np.zeros(n)
    for j, column in enumerate(X[:, standard].T):
        ranked = np.sort(column)
        moved = np.clip(column, ranked[count // 50], ranked[-1 - count // 50])
        moved = moved if np.ptp(moved) else column
        means[j] = moved.mean()
        deviations[j] = moved.std() if np.ptp(moved) else abs(means[j]) or 1.0

    def scale(x):
        z = np.zeros(d)
        if d:
            u = (x[standard] - means) / deviations
            far = np.abs(u) > 4
            u[far] = np.sign(u[far]) * (4 + np.log(np.abs(u[far]) / 4))
            z[standard] = u / np.sqrt(n + m)
            rest = x[~standard]
            z[~standard] = unit(np.sign(rest) * np.log1p(np.abs(rest))) * np.sqrt(m / (n + m))
        return z * 4 / max(4, np.linalg.norm(z))

    return scale, sparse


class SharedModel:
    """A weight and a variance for each product of z with ψ, and then for each pair feature."""

    def __init__(self, d, label_features, pair_features, base_rate, chosen_length):
        V = np.empty((1 + d, 1 + label_features))
        V[0, 1:], V[1:, 0], V[1:, 1:] = 0.125, 0.2, 0.5
        V[0, 0] = 0.01 if chosen_length else 4
        self.v0 = np.r_[V.ravel(), np.full(pair_features, 2.0)]
        self.w0 = np.r_[logit(base_rate), np.zeros(len(self.v0) - 1)]
        self.restart()

    def restart(self):
        self.w, self.v = self.w0, self.v0

    def learn(self, F, say, y, e):
        gain, h = implicit_step(self.w @ F, say * self.v @ F**2, y, e)
        self.w, self.v = self.w + say * gain * self.v * F, 1 / (1 / self.v + say * h * F**2 / 4)

    def decay(self, keep):
        v = 1 / (keep / self.v + (1 - keep) / self.v0)
        self.w, self.v = self.w0 + keep * v / self.v * (self.w - self.w0), v


class DefaultRule:
    """With label features, `labels` maps ids to rows. `pairs` always maps ids to rows."""

    def __init__(
        self,
        labels,
        d,
        *,
        label_features=None,
        pair_features=None,
        size=None,
        miss_cost=None,
        max_size=None,
        exploration=None,
        prior_variance=None,
        base_rate=None,
        sharing=None,
        growth=None,
        covariance="full",
        scaling="auto",
        examination=(1.0,),
    ):
        self.sides = label_features or 0, pair_features or 0
        if sharing is None:
            sharing = any(self.sides) or (size is not None and base_rate is None)
        if growth is None:
            growth = 0.125 if exploration is None else 0.0
        base_rate = base_rate or 0.5
        if exploration is None:
            exploration = (
                0.45 if size else max(0.3, 0.6 * (logit(1 - miss_cost) - logit(base_rate)))
            )
        prior_variance = prior_variance or (1.0 if any(self.sides) else 4.0)

        self.exploration, self.growth, self.looks = exploration, growth, examination
        self.size, self.max_size, self.diagonal = size, max_size or np.inf, covariance != "full"
        self.shared = SharedModel(d, *self.sides, base_rate, size is None) if sharing else None
        self.w0 = np.r_[0.0 if sharing else logit(base_rate), np.zeros(d)]
        self.A0 = np.diag(1 / np.r_[2.0 if sharing else 4.0, np.full(d, prior_variance)])
        self.scale = (lambda x: x) if scaling == "none" else unit
        self.scale_label = self.scale_pair = self.scale
        self.history = [] if scaling == "auto" else None
        self.rounds = self.short_rounds = 0
        self.w, self.A, self.shows, self.decayed_shows, self.rows = {}, {}, {}, {}, {}
        self.add_labels(labels)

    def add_labels(self, labels):
        for label in labels:
            self.w[label], self.A[label] = self.w0, self.A0
            self.shows[label] = self.decayed_shows[label] = 0
            self.rows[label] = labels[label] if isinstance(labels, dict) else np.empty(0)

    def remove_labels(self, labels):
        for label in labels:
            for each in self.w, self.A, self.shows, self.decayed_shows, self.rows:
                del each[label]
            for x, feedback, _ in self.history or []:
                if x is not None:
                    feedback.pop(label, None)

    def set_label_rows(self, rows):
        self.rows |= rows

    def moments(self, x, pairs):
        """Each label's margin, and its q."""
        z, moments = np.r_[1.0, self.scale(x)], np.empty((2, len(self.w)))
        for k, label in enumerate(self.w):
            moments[:, k] = self.w[label] @ z, z @ np.linalg.solve(self.A[label], z)
            if self.shared:
                F = self._products(z, label, pairs and pairs[label])
                moments[:, k] += self.shared.w @ F, self.shared.v @ F**2
        return moments

    def margins(self, x, pairs=None):
        return self.moments(x, pairs)[0]

    def widths(self, x, pairs=None):
        n = np.array(list(self.shows.values()))
        boost = 1 + np.log(np.maximum(1, n.sum() / max(1, len(n)) / (n + 256))) / 2
        H = n @ n / max(1, n.sum()) if self.size else 4 * self.short_rounds / max(1, len(n))
        factor = self.exploration * boost + self.growth * np.log(np.maximum(1, H / (n + 32)))
        return factor * np.sqrt(self.moments(x, pairs)[1])

    def update(self, x, shown, rewards, pairs=None):
        feedback = {
            label: (y, self.looks[min(j, len(self.looks) - 1)], pairs and pairs[label])
            for j, (label, y) in enumerate(zip(shown, rewards, strict=True))
        }
        self.round(x, feedback, False)

    def update_full(self, x, rewards):
        self.round(x, {k: (y, 1.0, None) for k, y in zip(self.w, rewards, strict=True)}, True)

    def round(self, x, feedback, is_full):
        self.rounds += 1
        self.short_rounds += len(feedback) < min(self.max_size, len(self.w))
        self._learn(x, feedback, is_full)
        if self.history is not None:
            self.history.append((x, feedback, is_full))
            if self.rounds in 2 ** np.arange(9):
                self._refit([x for x, *_ in self.history if x is not None])
            if self.rounds == 256:
                self.history = None

    def decay(self, keep):
        self._decay(keep)
        if self.history is not None:
            self.history.append((None, keep, None))

    def calibrate(self, X, pairs=None):
        self._refit(X, pairs)
        self.history = None

    def _refit(self, rows, pairs=None):
        self.scale, _ = fit_scaling(rows)
        if self.sides[0]:
            self.scale_label, _ = fit_scaling([*self.rows.values()] or [np.zeros(self.sides[0])])
        if self.sides[1]:
            kept = [r for x, seen, _ in self.history if x is not None for *_, r in seen.values()]
            kept = kept or [np.zeros(self.sides[1])]
            self.scale_pair, _ = fit_scaling(kept if pairs is None else pairs)
        if self.shared:
            self.shared.restart()
        self.add_labels(dict(self.rows))
        for x, what, is_full in self.history:
            self._decay(what) if x is None else self._learn(x, what, is_full)

    def _decay(self, keep):
        if self.shared:
            self.shared.decay(keep)
        for label, old in self.A.items():
            self.A[label] = keep * old + (1 - keep) * self.A0
            moved = np.linalg.solve(self.A[label], old @ (self.w[label] - self.w0))
            self.w[label] = self.w0 + keep * moved
            self.decayed_shows[label] *= keep

    def _products(self, z, label, pair):
        psi = np.r_[1.0, self.scale_label(self.rows[label])]
        return np.r_[np.outer(z, psi).ravel(), self.scale_pair(pair) if self.sides[1] else []]

    def _learn(self, x, feedback, is_full):
        z, before = np.r_[1.0, self.scale(x)], self.shared and self.shared.w
        for label, (y, e, pair) in feedback.items():
            self.shows[label] += 1
            self.decayed_shows[label] += 1
            offset = 0.0
            if self.shared:
                F = self._products(z, label, pair)
                offset = (before if is_full else self.shared.w) @ F
                self.shared.learn(F, 32 / (32 + self.decayed_shows[label]), y, e)
            Pz = np.linalg.solve(self.A[label], z)
            gain, h = implicit_step(offset + self.w[label] @ z, z @ Pz, y, e)
            self.w[label] = self.w[label] + gain * Pz
            self.A[label] = self.A[label] + h * (
                np.diag(z * z) if self.diagonal else np.outer(z, z)
            )


def implicit_step(margin, q, y, e):
    p0 = expit(margin)
    weight = 1.0 if e == 1 else y + (1 - y) * e * (1 - p0) / (1 - e * p0)
    low, high = margin + q * (y - weight) - 1e-9, margin + q * y + 1e-9
    p = expit(brentq(lambda t: t - margin - q * (y - weight * expit(t)), low, high, xtol=1e-15))
    return y - weight * p, p * (1 - p) if e == 1 else e * p * (1 - p) ** 2 / (1 - e * p)


# For each link: L, g = −L′, and c′ and c″ for a radius.
LINKS = {
    "square": (lambda m: (1 - m) ** 2 / 2, lambda m: 1 - m, lambda R: ((1 + R) ** 2, 1.0)),
    "logistic": (
        lambda m: np.log1p(np.exp(-m)),
        lambda m: expit(-m),
        lambda R: (expit(R) ** 2, expit(R) * expit(-R)),
    ),
    "exponential": (
        lambda m: np.exp(-m),
        lambda m: np.exp(-m),
        lambda R: (np.exp(2 * R), np.exp(-R)),
    ),
}


class PaperRule:
    def __init__(
        self,
        labels,
        d,
        link="logistic",
        radius=1.0,
        norm_bound=None,
        delta=0.05,
        alpha=None,
        project="all",
    ):
        self.L, self.g, constants = LINKS[link]
        self.c1, self.c2 = constants(radius)
        self.d, self.R, self.U, self.delta = d, radius, norm_bound, delta
        self.alpha, self.project = alpha, project
        self.rounds, self.w, self.A = 0, {}, {}
        self.add_labels(labels)

    def add_labels(self, labels):
        for label in labels:
            self.w[label], self.A[label] = np.zeros(self.d), np.eye(self.d)

    def remove_labels(self, labels):
        for label in labels:
            del self.w[label], self.A[label]

    def margins(self, x):
        return np.clip([w @ x for w in self.w.values()], -self.R, self.R)

    def widths(self, x):
        q = np.array([x @ np.linalg.solve(A, x) for A in self.A.values()])
        t, d, c1, c2 = self.rounds + 1, self.d, self.c1, self.c2
        if self.alpha is not None:
            return np.sqrt(self.alpha * q * np.log(t + 1))
        growth = d * c1 / c2**2 * np.log(1 + (t - 1) / d) if d else 0.0
        doubt = np.log(max(1, len(self.w)) * (t + 4) / self.delta)
        noise = 12 / c2 * (c1 / c2 + 3 * self.L(-self.R)) * doubt
        if self.U is not None:
            return np.sqrt(q * (self.U**2 + growth + noise))
        return np.sqrt(np.minimum(q * (2 * growth + noise), 4 * self.R**2))

    def update(self, x, shown, rewards):
        self.rounds += 1
        clipped = dict(zip(self.w, self.margins(x), strict=True))
        for label in self.w if self.project == "all" else shown:
            if excess := self.w[label] @ x - clipped[label]:
                direction = np.linalg.solve(self.A[label], x)
                self.w[label] = self.w[label] - excess / (x @ direction) * direction
        for label, y in zip(shown, rewards, strict=True):
            s = 2 * y - 1
            self.A[label] = self.A[label] + np.outer(x, x)
            step = self.g(s * clipped[label]) * s / self.c2
            self.w[label] = self.w[label] + step * np.linalg.solve(self.A[label], x)

    def update_full(self, x, rewards):
        self.update(x, list(self.w), rewards)
