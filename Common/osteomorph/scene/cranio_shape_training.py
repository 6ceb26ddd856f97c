"""`osteomorph train severity` and `subtype`: from a table's rows to a model."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.progress import Progress, silent
from osteomorph.core.tables import CaseRow
from osteomorph.cranio.features import FEATURE_NAMES
from osteomorph.cranio.names import NOT_SEEN
from osteomorph.cranio.settings import CranioSettings
from osteomorph.cranio.shape import severity_training
from osteomorph.cranio.shape import subtype as subtype_training
from osteomorph.cranio.shape.assessment import feature_settings
from osteomorph.cranio.shape.head import Head
from osteomorph.cranio.shape.settings import SeveritySettings, SubtypeSettings
from osteomorph.cranio.shape.severity import CONTROL
from osteomorph.learning.folds import require_patients
from osteomorph.learning.training import Training
from osteomorph.scene.corrections import given_beside
from osteomorph.scene.cranio import CranioSutureLogic
from osteomorph.scene.logic import Run


def severity(rows: list[CaseRow], settings: SeveritySettings, progress: Progress) -> Training:
    # Only bone is declared: a skull among the skins must be noticed, and not be taken for one.
    reading = CranioSettings(surface="bone" if settings.surface == "bone" else None)
    cases = _Cases(rows, severity_training.LEAST_PATIENTS, [CONTROL])
    vaults = cases.read(reading, lambda head: head.whole_vault(settings.surface, settings.base), progress)
    oldest = max(row.age_months or 0 for row in cases.rows)
    return cases.noted(
        severity_training.train_severity(
            vaults, cases.labels, cases.patients, settings, oldest, _second_half(progress)
        )
    )


def subtype(rows: list[CaseRow], settings: SubtypeSettings, progress: Progress) -> Training:
    cases = _Cases(rows, subtype_training.LEAST_PATIENTS, [])
    features = np.array(
        cases.read(CranioSettings(**dataclasses.asdict(settings)), _features, progress), float
    )
    return cases.noted(
        subtype_training.train_subtype(
            features,
            list(FEATURE_NAMES),
            cases.labels,
            cases.patients,
            feature_settings(settings),
            _second_half(progress),
        )
    )


def _features(head: Head) -> list[float | None]:
    if head.features is None:
        raise Refusal("The subtype is read from the sutures, which only a CT shows.")
    if NOT_SEEN in head.sutures.values():
        raise Refusal("Not every suture is seen in the scan.")
    return list(head.features.values())


def _second_half(progress: Progress) -> Progress:
    return lambda fraction, step: progress(0.5 + fraction / 2, step)


class _Cases:
    """The table's usable rows. Too few are refused before any file is read, and again after."""

    def __init__(self, rows: list[CaseRow], least: int, needed: list[str]) -> None:
        self.rows = [row for row in rows if row.label]
        self.left_out = {row.line: "It has no label." for row in rows if not row.label}
        self._least, self._needed, self._has_phantom = least, [*needed, *self.labels], False
        self._lines_by_caution: dict[str, list[str]] = {}
        if not self.rows:
            raise Refusal("The table has no labels. Give them in a column named `label`.")
        self._require_enough()

    @property
    def labels(self) -> list[str]:
        return [str(row.label) for row in self.rows]

    @property
    def patients(self) -> list[str]:
        return [
            f"patient {row.patient.casefold()}" if row.patient else f"line {row.line}" for row in self.rows
        ]

    def read(self, settings: CranioSettings, extract: Callable[[Head], Any], progress: Progress) -> list[Any]:
        logic, values = CranioSutureLogic(), []
        for at, row in enumerate(self.rows):
            progress(at / len(self.rows) / 2, f"Measuring head {at + 1} of {len(self.rows)}")
            try:
                run = Run(logic.read_file(row.file), settings, given_beside(row.file))
                result = logic.analyse(run, silent)
                values.append(extract(result.head))
                self._has_phantom |= result.head.is_phantom
                for caution in result.cautions:
                    self._lines_by_caution.setdefault(caution, []).append(str(row.line))
            except Refusal as refusal:
                self.left_out[row.line] = str(refusal)
        self.rows = [row for row in self.rows if row.line not in self.left_out]
        self._require_enough()
        return values

    def noted(self, training: Training) -> Training:
        card = training.model.card
        if self._has_phantom:
            card = dataclasses.replace(card, phantom=True, data="Generated phantoms, wholly or in part")
        model = dataclasses.replace(training.model, card=card)
        cautions = [f"Line {', '.join(lines)}: {text}" for text, lines in self._lines_by_caution.items()]
        left_out = dict(sorted(self.left_out.items()))
        return dataclasses.replace(training, model=model, notes=training.notes + cautions, left_out=left_out)

    def _require_enough(self) -> None:
        try:
            require_patients(np.array(self.labels), np.array(self.patients), self._least, self._needed)
        except Refusal as refusal:
            for line, cause in self.left_out.items():
                raise Refusal(
                    f"{refusal} {len(self.left_out)} rows were left out, such as line {line}: {cause}"
                ) from None
            raise
