"""`osteomorph train cvm`: from a table's rows to a model."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.progress import Progress
from osteomorph.core.tables import CaseRow
from osteomorph.cvm.analysis import find_vertebrae
from osteomorph.cvm.cases import StagedFilm
from osteomorph.cvm.fine_tuning import fine_tune
from osteomorph.cvm.model import default_model, features_of
from osteomorph.cvm.settings import CvmTrainingSettings
from osteomorph.learning.folds import merged_duplicates
from osteomorph.learning.training import Training
from osteomorph.scene.corrections import given_beside
from osteomorph.scene.pictures import read_picture

MIN_PATIENTS = 20
_TORCH_PACKAGES = ("torch", "onnx", "safetensors", "huggingface_hub")


def _read(row: CaseRow) -> tuple[StagedFilm, np.ndarray]:
    if row.label not in list("123456"):
        raise Refusal("Its stage is not one of CS1 to CS6.")
    found = find_vertebrae(read_picture(row.file), default_model(), given_beside(row.file))
    patient = row.patient or f"line {row.line}"
    case = StagedFilm.of(found.sighting.film, found.points, int(row.label), patient, found.corrected)
    return case, features_of(found.points, default_model().feature_maps(found.sighting.film, found.reading))


def train(rows: list[CaseRow], settings: CvmTrainingSettings, progress: Progress) -> Training:
    uses_torch = settings.method == "paper" or bool(settings.epochs)
    if uses_torch and (missing := [name for name in _TORCH_PACKAGES if not find_spec(name)]):
        raise Refusal(
            f"Training networks needs {', '.join(missing)}. Install OsteoMorph's `train` extra; in Slicer, "
            "use the PyTorch extension for torch and `slicer.util.pip_install` for the rest. "
            "The default method without epochs needs none of them."
        )
    reading_share = 0.1 if uses_torch else 0.9
    read, left_out = [], {}
    for at, row in enumerate(rows):
        progress(reading_share * at / len(rows), f"Reading radiograph {at + 1} of {len(rows)}")
        try:
            read.append(_read(row))
        except Refusal as refusal:
            left_out[row.line] = str(refusal)
    features = np.array([one for _, one in read])
    patients = np.array([case.patient for case, _ in read])
    patients = merged_duplicates(patients, features, 0.01) if len(read) > 1 else patients
    cases = [replace(case, patient=str(patient)) for (case, _), patient in zip(read, patients, strict=True)]
    if (count := len(set(patients))) < MIN_PATIENTS or len({case.stage for case in cases}) < 2:
        first = next((f" Line {line} was left out: {cause}" for line, cause in left_out.items()), "")
        raise Refusal(
            f"Too few cases: training needs {MIN_PATIENTS} patients and two stages, and the usable rows have "
            f"{count} patients and {len({case.stage for case in cases})} stages.{first}"
        )

    def rest(done: float, step: str) -> None:
        progress(reading_share + (1 - reading_share) * done, step)

    if settings.method == "paper":
        from osteomorph.cvm.fitting.paper_training import Plan, train_paper

        plan = Plan(settings.size, settings.width, settings.epochs or Plan.epochs, settings.folds)
        return replace(train_paper(cases, plan, rest), left_out=left_out)
    return replace(fine_tune(cases, features, settings.epochs, rest), left_out=left_out)
