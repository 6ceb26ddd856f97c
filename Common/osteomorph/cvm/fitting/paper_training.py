"""Training and cross-validating the paper's three models."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage

from osteomorph.core.errors import Refusal
from osteomorph.core.progress import Progress, silent
from osteomorph.core.result import Table
from osteomorph.cvm import paper
from osteomorph.cvm.cases import StagedFilm, agreement, agreement_table, evaluation_of, stage_counts
from osteomorph.cvm.fitting.paper_networks import AttentionUNet, Classifier
from osteomorph.learning import loop
from osteomorph.learning.folds import patient_folds
from osteomorph.learning.model_file import Card, ModelFile
from osteomorph.learning.training import Training

_BATCH = 16


@dataclass(frozen=True)
class Plan:
    """`size` scales the paper's inputs; `folds` of its five are run. It states no width and no epochs."""

    size: float = 1.0
    width: int = 64
    epochs: int = 30
    folds: int = 5


def augmented(random: np.random.Generator, *images: np.ndarray) -> list[np.ndarray]:
    """The same turn of up to 20° and flips for all; brightness and contrast for the first.

    The paper also changes hue and saturation, which leaves a grey image as it is.
    """
    angle, (down, across) = random.uniform(-20, 20), random.choice([-1, 1], 2)
    first, *rest = (
        ndimage.rotate(image[::down, ::across].astype(np.float32), angle, reshape=False, order=1)
        for image in images
    )
    brightness, contrast = random.uniform(0.8, 1.2, 2)
    first = (brightness * (first.mean() + contrast * (first - first.mean()))).clip(0, 1)
    return [image[None] for image in (first, *rest)]


def _examples(case: StagedFilm, size: float) -> dict[str, tuple[np.ndarray, np.ndarray | int]]:
    """Each network's input and target."""
    film, box = case.film, paper.true_box(case.film, case.points)
    detector, whole, roi = (paper.shape_of(name, size) for name in ("detector", "whole", "roi"))
    (left, top), (right, bottom) = np.rint(box * detector[::-1] / film.image.shape[::-1]).astype(int)
    inside = np.zeros(detector, bool)
    inside[top:bottom, left:right] = True
    crop, mask = paper.resized(film, roi, box), paper.true_mask(case.points, box, roi)
    return {
        "detector": (paper.resized(film, detector), inside),
        "segmentor": (crop, mask),
        "classifier1": (paper.resized(film, whole), case.stage),
        "classifier2": (crop, case.stage),
        "classifier3": (mask, case.stage),
    }


def _draws(examples: list[tuple[np.ndarray, np.ndarray | int]]) -> loop.Draw:
    def draw(random: np.random.Generator) -> list[np.ndarray | float]:
        image, target = examples[random.integers(len(examples))]
        return (
            [*augmented(random, image), target]
            if isinstance(target, int)
            else [*augmented(random, image, target)]
        )

    return draw


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union of two boxes."""
    shared = np.prod((np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])).clip(0))
    return float(shared / (np.prod(first[1] - first[0]) + np.prod(second[1] - second[0]) - shared))


def _test(model: paper.PaperModel, case: StagedFilm) -> tuple[np.ndarray, list[float]]:
    """The three models' probabilities (3, 6), zero for a refusal, and the IoU of the ROI and of the mask."""
    probabilities, overlaps = np.zeros((3, 6)), [0.0, 0.0]
    for number in (1, 2, 3):
        with suppress(Refusal):
            answer = model.stage(case.film, number)
            probabilities[number - 1] = answer.probabilities
            if number == 2:
                overlaps[0] = _overlap(answer.box, paper.true_box(case.film, case.points))
            if answer.mask is not None:
                truth = paper.true_mask(case.points, answer.box, paper.shape_of("roi", model.size))
                overlaps[1] = (truth & answer.mask).sum() / (truth | answer.mask).sum()
    return probabilities, overlaps


def train_paper(
    cases: list[StagedFilm],
    plan: Plan,
    progress: Progress = silent,
    checkpoints: Path | None = None,
) -> Training:
    """Cross-validate by patient. The model that comes back is the last fold's, as in the paper's figures."""
    torch.manual_seed(0)
    stages, patients = np.array([case.stage for case in cases]), np.array([case.patient for case in cases])
    examples = [_examples(case, plan.size) for case in cases]
    folds = patient_folds(stages, patients)[: plan.folds]
    outcomes = []
    for fold, (training, testing) in enumerate(folds):
        arrays = {}
        for at, (name, (image, target)) in enumerate(examples[0].items()):
            network = Classifier() if isinstance(target, int) else AttentionUNet(plan.width)

            def report(done: float, step: str, fold: int = fold, at: int = at, name: str = name) -> None:
                progress((fold + (at + done) / 5) / len(folds), f"Fold {fold + 1}, {name}: {step}")

            loop.train(
                network,
                network.loss,
                _draws([examples[index][name] for index in training]),
                steps=max(1, plan.epochs * len(training) // _BATCH),
                rate=1e-3 if isinstance(target, int) else 0.1 / plan.width,
                batch=_BATCH,
                decay=0,
                checkpoint=checkpoints and checkpoints / f"{name}-{fold + 1}.pt",
                progress=report,
            )
            arrays[name] = np.frombuffer(loop.exported(network, (1, *image.shape)), np.uint8)
        parameters = {"method": "paper", **asdict(plan)}
        model = paper.PaperModel(ModelFile("cvm", Card("", "", ""), arrays, parameters))
        outcomes += [_test(model, cases[index]) for index in testing]

    tested = np.concatenate([testing for _, testing in folds])
    probabilities, overlaps = (np.array(column) for column in zip(*outcomes, strict=True))
    evaluations = {
        f"Model {number}": evaluation_of(stages[tested], probabilities[:, number - 1], patients[tested])
        for number in (3, 2, 1)
    }
    iou = dict(zip(("ROI detector", "Segmentor"), overlaps.mean(axis=0), strict=True))
    card = Card(
        "CVM stage by the paper's three models",
        f"Attention U-Nets of width {plan.width} and ResNet50, inputs at {plan.size:g} of the paper's size, "
        f"{plan.epochs} epochs, {len(folds)} of five folds. The weights are the last fold's.",
        f"{len(cases)} staged radiographs. Masks are drawn through model-labelled or corrected landmarks.",
        cases=stage_counts(stages),
        results={name: agreement(evaluation) for name, evaluation in evaluations.items()} | {"IoU": iou},
        limits=["The probabilities are not calibrated."],
    )
    overlap = Table(
        "Overlap with the labels", ["Module", "Mean IoU"], [[k, f"{v:.3f}"] for k, v in iou.items()]
    )
    return Training(
        ModelFile("cvm", card, arrays, parameters), evaluations, [agreement_table(evaluations), overlap]
    )
