"""The speed of training and of the sensitivity analysis, on the real data that OSTEOMORPH_DATA names."""

import csv
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from interfaces import COMMAND, run
from sklearn.linear_model import LogisticRegression
from timing import seconds, table

from osteomorph.cranio.features import FEATURE_NAMES
from osteomorph.cranio.shape.cranial_image import Sampling
from osteomorph.cranio.shape.subtype import train_subtype
from osteomorph.learning.logistic import L1Logistic

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import shape_severity
from shape_data import real_domes

once = partial(seconds, repeats=1, warm_up=False)


def fitting() -> None:
    heads = real_domes()
    vaults, labels = shape_severity.vaults_of(heads), np.array([head.label for head in heads])
    row = table("Cross-validation, tuning and final fit", "Seconds", "Target")
    for estimator in ("discriminant", "logistic", "l1", "fused-lasso", "clustering-lasso"):
        taken = once(partial(shape_severity.train, vaults, labels.tolist(), estimator))
        row(f"severity, {len(heads)} heads, {estimator}", f"{taken:.1f}", 60)
    features, names = np.random.default_rng(0).normal(size=(48, len(FEATURE_NAMES))), list("abcd" * 12)
    subtypes = partial(train_subtype, features, list(FEATURE_NAMES), names, list(map(str, range(48))), {})
    row("subtype, 48 cases of random features", f"{once(subtypes):.1f}", "")

    x = np.array([Sampling().distances(vault) for vault in vaults])
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), labels == "metopic"
    row = table("One L1 fit, 248 × 4,950, λ = 1", "Seconds", "Objective")
    peer = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=100, max_iter=1000)
    for name, model in ("OsteoMorph", L1Logistic()), ("scikit-learn's liblinear", peer):
        taken = seconds(partial(model.fit, x, y))
        losses = np.logaddexp(0, np.where(y, -1, 1) * model.decision_function(x))
        row(name, f"{taken:.3f}", f"{losses.sum() + np.abs(model.coef_).sum():.3f}")


def commands(data: Path, folder: Path) -> None:
    with (data / "cvm/aariz/labels.csv").open() as file:
        films = [(data / "cvm/aariz" / row["image"], row["stage"]) for row in csv.DictReader(file)][::8]
    with (folder / "films.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "label"), *films])
    bone = min((data / "bone/vsd").glob("*emur*"))
    row = table("From a cold start, with reading and the report", "Seconds")
    for title, *arguments in (
        ("`train severity`, 248 heads", "train", "severity", data / "cranio/heads/labels.csv"),
        (f"`train cvm`, {len(films)} films", "train", "cvm", folder / "films.csv"),
        ("`sensitivity`, one femur", "sensitivity", bone),
    ):
        output = Path(tempfile.mkdtemp(dir=folder), "result")
        row(title, f"{once(partial(run, COMMAND, *arguments, '-o', output)):.1f}")


if __name__ == "__main__":
    if not (given := os.environ.get("OSTEOMORPH_DATA")):
        print("\nOSTEOMORPH_DATA is not set, so training was not timed.")
        sys.exit()
    fitting()
    with tempfile.TemporaryDirectory() as temporary:
        commands(Path(given).absolute(), Path(temporary))
