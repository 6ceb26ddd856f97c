"""How well predictions for unseen cases match the truth, with confidence intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

#: The prediction for a case that got no class. It counts as a miss.
NO_CLASS = -1


class Estimate(NamedTuple):
    """A figure and its 95% confidence interval."""

    value: float
    low: float
    high: float

    def text(self, form: str = ".1%") -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


def proportion(hits: np.ndarray, patients: np.ndarray | None = None) -> Estimate:
    """The share of true `hits`, with Wilson's interval. Scans of one patient count as one observation."""
    if not len(hits):
        return Estimate(np.nan, np.nan, np.nan)
    count = len(hits) if patients is None else len(np.unique(patients))
    share, z2 = float(np.mean(hits)), 1.96**2 / count
    centre, half = share + z2 / 2, np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    return Estimate(share, max(0.0, (centre - half) / (1 + z2)), min(1.0, (centre + half) / (1 + z2)))


def bootstrap(statistic: Callable[[np.ndarray], float], patients: np.ndarray, draws: int = 500) -> Estimate:
    """`statistic(indices of cases)` on all cases, with its interval over resampled patients."""
    members = [np.flatnonzero(patients == one) for one in np.unique(patients)]
    picks = np.random.default_rng(0).integers(len(members), size=(draws, len(members)))
    values = [statistic(np.concatenate([members[one] for one in pick])) for pick in picks]
    finite = [value for value in values if np.isfinite(value)] or [np.nan]
    low, high = np.percentile(finite, [2.5, 97.5])
    return Estimate(statistic(np.arange(len(patients))), float(low), float(high))


def area_under_roc(positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive case outscores a negative one; NaN without both."""
    hits, rest = scores[positive], np.sort(scores[~positive])
    if not (len(hits) and len(rest)):
        return np.nan
    below = np.searchsorted(rest, hits, "left") + np.searchsorted(rest, hits, "right")
    return float(below.mean() / 2 / len(rest))


def quadratic_kappa(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Cohen's kappa with quadratic weights, for classes that are numbered in order."""
    by_chance = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    return float(1 - np.mean((truth - predicted) ** 2) / by_chance) if by_chance else np.nan


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's coefficient; NaN for fewer than three pairs, or where one side does not vary."""
    from scipy import stats

    if len(first) < 3 or not np.ptp(first) or not np.ptp(second):
        return np.nan
    return float(stats.spearmanr(first, second).statistic)


@dataclass(frozen=True)
class Evaluation:
    """Predictions for unseen cases.

    `truth` and `predicted` (n,) index `classes`. `scores` (n, classes) rise with each class's likelihood.
    """

    classes: list[str]
    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    patients: np.ndarray

    def confusion(self) -> np.ndarray:
        """Counts by true class (rows) and prediction (columns); the last column is `NO_CLASS`."""
        counts = np.zeros((len(self.classes), len(self.classes) + 1), int)
        np.add.at(counts, (self.truth, self.predicted), 1)
        return counts

    def accuracy(self) -> Estimate:
        return proportion(self.truth == self.predicted, self.patients)

    def recall(self, index: int) -> Estimate:
        members = self.truth == index
        return proportion(self.predicted[members] == index, self.patients[members])

    def roc(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates of one class against the rest."""
        from sklearn.metrics import roc_curve

        return roc_curve(self.truth == index, self.scores[:, index])[:2]

    def auc(self, index: int) -> Estimate:
        positive, scores = self.truth == index, self.scores[:, index]
        return bootstrap(lambda cases: area_under_roc(positive[cases], scores[cases]), self.patients)

    def fields(self) -> dict[str, Any]:
        """The figures for a model card. Each estimate is [value, low, high]."""
        return {
            "classes": self.classes,
            "confusion": self.confusion(),
            "accuracy": self.accuracy(),
            "recall": {name: self.recall(index) for index, name in enumerate(self.classes)},
            "auc": {name: self.auc(index) for index, name in enumerate(self.classes)},
        }
