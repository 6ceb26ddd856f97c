"""Fit the stage model and write the shipped file: python training/cvm_model.py WORK_FOLDER

WORK_FOLDER holds the networks that cvm_networks.py trained. This step needs no torch.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cvm_data
import numpy as np
from tqdm import tqdm

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.core.result import Corrections
from osteomorph.cvm import views
from osteomorph.cvm.analysis import Vertebrae, find_vertebrae
from osteomorph.cvm.cases import STAGES, agreement, evaluation_of, stage_counts
from osteomorph.cvm.model import SHIPPED, CvmModel, features_of, model_file
from osteomorph.cvm.ordinal import SHAPE_FEATURES, Ordinal
from osteomorph.learning.metrics import Evaluation
from osteomorph.learning.model_file import Card
from osteomorph.learning.runtime import Network


def sightings(model: CvmModel, films: list[cvm_data.Film]) -> Iterator[tuple[int, Vertebrae]]:
    """The index and the vertebrae of each film that is not refused."""
    for index, film in enumerate(tqdm(films, "reading", mininterval=20)):
        try:
            yield index, find_vertebrae(Picture(film.image[None]), model, Corrections())
        except Refusal as refusal:
            print(f"Refused {film.path.name}: {refusal}")


class Study:
    """The staged films as `model` reads them, and their cross-validation with the folds' stagers in `work`.

    `features` (n, m) leave out the stager's, and are NaN for a refused film. Without `work`, only the models
    without the stager can be cross-validated.
    """

    def __init__(self, model: CvmModel, work: Path | None) -> None:
        self.films = cvm_data.aariz()
        self.folds = cvm_data.folds(self.films)
        stager_of = {}
        for number, (_, tested) in enumerate(self.folds if work else [], 1):
            stager_of |= dict.fromkeys(tested, Network((work / f"stager-fold-{number}.onnx").read_bytes()))
        self.features = np.full((len(self.films), SHAPE_FEATURES + 256), np.nan)
        self.steps = np.zeros((len(self.films), 5))
        self.points = np.full((len(self.films), 13, 2), np.nan)
        for at, found in sightings(model, self.films):
            self.points[at] = views.to_image(found.sighting.film.to_source, found.points)
            self.features[at] = features_of(found.points, found.reading.features)
            if work:
                cut = found.sighting.film.cut(found.reading.view, views.READER_SHAPE)
                self.steps[at] = stager_of[at]([cut])[0].mean(axis=(0, 2, 3))
        self.staged = np.flatnonzero(np.isfinite(self.features[:, 0]))

    def column(self, name: str) -> np.ndarray:
        return np.array([getattr(film, name) for film in self.films])

    def fit(self, rows: np.ndarray, columns: int | None = None) -> Ordinal:
        features = self.features[rows, :columns]
        return Ordinal.blank(features).fitted(features, self.column("stage")[rows])

    def cross_validated(self, columns: int | None = None, with_stager: bool = True) -> np.ndarray:
        """Probabilities (n, 6) from models that did not learn the film's stage; zeros for a refused film."""
        found = np.zeros((len(self.films), 6))
        for fold in self.folds:
            training, testing = (np.intersect1d(rows, self.staged) for rows in fold)
            ordinal, features = self.fit(training, columns), self.features[testing, :columns]
            if with_stager:
                ordinal, features = ordinal.joined(), np.hstack([features, self.steps[testing]])
            found[testing] = ordinal.probabilities(features)
        return found

    def evaluation(self, probabilities: np.ndarray, members: np.ndarray | slice = slice(None)) -> Evaluation:
        return evaluation_of(
            self.column("stage")[members], probabilities[members], self.column("group")[members]
        )

    def results(self) -> dict[str, dict]:
        """The card's figures. Each is [value, low, high]."""
        held, devices, crossed = self.column("held_out"), self.column("device"), self.cross_validated()
        whole = self.evaluation(crossed)
        return {
            "cross-validated": agreement(whole),
            "held out": agreement(self.evaluation(crossed, held)),
            "recall by stage": {name: whole.recall(index) for index, name in enumerate(STAGES)},
            "by device": {
                str(name): agreement(self.evaluation(crossed, devices == name)) for name in np.unique(devices)
            },
        }


def main(work: Path) -> None:
    files = {"finder": "finder-2.onnx", "reader": "reader-2.onnx", "stager": "stager.onnx"}
    graphs = {name: (work / file).read_bytes() for name, file in files.items()}
    unfitted = Ordinal.blank(np.zeros((1, 1)))
    study = Study(CvmModel(model_file(Card("", "", ""), graphs, unfitted, unfitted)), work)
    card = Card(
        "CVM stage from a lateral cephalogram",
        "Two networks on ResNet18's first layers find C2–C4 and 13 landmarks. An ordinal regression stages "
        "16 shape ratios and 256 image features, and is averaged with a third network that stages the image.",
        "Landmarks: 62 ISBI 2015 cephalograms, and model-labelled points on 649 Aariz films. "
        "Stages: the Aariz training and validation films, from seven devices.",
        "Aariz: Khalid et al., Sci. Data 12:1336, staged by clinicians of Riphah International University; "
        "neck crops by Hyunchan An. ISBI 2015 images: Wang et al.; their points: Vietnamese Orthodontic "
        "Research Group. ImageNet weights: timm/resnet18.a1_in1k.",
        "Aariz: CC BY 4.0, as quoted by others. ISBI 2015 images: no terms found. Their points: MIT. "
        "ImageNet weights: Apache-2.0.",
        cases=stage_counts(study.column("stage")[study.staged]),
        results=study.results(),
        limits=[
            "The stages come from one institution, and mostly from mature spines.",
            "Fused or malformed vertebrae are not recognised as such.",
            "Not validated on projections of CT or CBCT.",
        ],
    )
    model_file(card, graphs, study.fit(study.staged).joined(), study.fit(study.staged, SHAPE_FEATURES)).save(
        SHIPPED
    )
    for name in ("cross-validated", "held out", "recall by stage"):
        print(name, {figure: round(estimate.value, 3) for figure, estimate in card.results[name].items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
