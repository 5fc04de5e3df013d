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


class DefaultRule:
    def __init__(
        self,
        labels,
        d,
        exploration=0.7,
        prior_variance=4.0,
        base_rate=0.5,
        covariance="full",
        scaling="auto",
        examination=(1.0,),
    ):
        self.exploration, self.looks, self.diagonal = exploration, examination, covariance != "full"
        self.w0 = np.r_[logit(base_rate), np.zeros(d)]
        self.A0 = np.diag(1 / np.r_[4.0, np.full(d, prior_variance)])
        self.scale = (lambda x: x) if scaling == "none" else unit
        self.history = [] if scaling == "auto" else None
        self.rounds, self.w, self.A, self.shows = 0, {}, {}, {}
        self.add_labels(labels)

    def add_labels(self, labels):
        for label in labels:
            self.w[label], self.A[label], self.shows[label] = self.w0, self.A0, 0

    def remove_labels(self, labels):
        for label in labels:
            del self.w[label], self.A[label], self.shows[label]
            for _, feedback in self.history or []:
                if isinstance(feedback, dict):
                    feedback.pop(label, None)

    def margins(self, x):
        z = np.r_[1.0, self.scale(x)]
        return np.array([w @ z for w in self.w.values()])

    def widths(self, x):
        z = np.r_[1.0, self.scale(x)]
        shows = np.array(list(self.shows.values()))
        boost = 1 + np.log(np.maximum(1, shows.sum() / max(1, len(shows)) / (shows + 256))) / 2
        return (
            self.exploration * boost * np.sqrt([z @ np.linalg.solve(A, z) for A in self.A.values()])
        )

    def update(self, x, shown, rewards):
        looks = [self.looks[min(j, len(self.looks) - 1)] for j in range(len(shown))]
        self.round(x, dict(zip(shown, zip(rewards, looks, strict=True), strict=True)))

    def update_full(self, x, rewards):
        self.round(x, {label: (y, 1.0) for label, y in zip(self.w, rewards, strict=True)})

    def round(self, x, feedback):
        self.rounds += 1
        self._learn(x, feedback)
        if self.history is not None:
            self.history.append((x, feedback))
            if self.rounds in 2 ** np.arange(9):
                self._refit([x for x, _ in self.history if x is not None])
            if self.rounds == 256:
                self.history = None

    def decay(self, keep):
        self._decay(keep)
        if self.history is not None:
            self.history.append((None, keep))

    def calibrate(self, X):
        self._refit(X)
        self.history = None

    def _refit(self, rows):
        self.scale, _ = fit_scaling(rows)
        self.add_labels(list(self.w))
        for x, what in self.history:
            self._decay(what) if x is None else self._learn(x, what)

    def _decay(self, keep):
        for label, old in self.A.items():
            self.A[label] = keep * old + (1 - keep) * self.A0
            moved = np.linalg.solve(self.A[label], old @ (self.w[label] - self.w0))
            self.w[label] = self.w0 + keep * moved

    def _learn(self, x, feedback):
        z = np.r_[1.0, self.scale(x)]
        for label, (y, e) in feedback.items():
            Pz = np.linalg.solve(self.A[label], z)
            gain, h = implicit_step(self.w[label] @ z, z @ Pz, y, e)
            self.w[label] = self.w[label] + gain * Pz
            self.A[label] = self.A[label] + h * (
                np.diag(z * z) if self.diagonal else np.outer(z, z)
            )
            self.shows[label] += 1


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
