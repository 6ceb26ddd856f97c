"""What CranioSuture tells of any head, whether it came as a CT or as a surface."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from osteomorph.core.result import Result, Table
from osteomorph.cranio.measurements import MEASUREMENTS, Measurements
from osteomorph.cranio.norms import norms
from osteomorph.cranio.settings import CranioSettings
from osteomorph.cranio.shape.head import Head
from osteomorph.cranio.shape.result import Shape


@dataclass(frozen=True)
class HeadResult(Result):
    """Positions are RAS millimetres. `shape` is what the model reads from `head`."""

    settings: CranioSettings
    landmarks: dict[str, np.ndarray | None]
    measurements: Measurements
    head: Head
    shape: Shape
    cautions: list[str]

    @cached_property
    def norms(self) -> dict[str, dict[str, Any]]:
        return norms(self._comparable_with_norms(), self.settings.age_months, self.settings.sex)

    def _comparable_with_norms(self) -> dict[str, float | None]:
        return self.measurements.values

    def _why_unplaced(self, name: str) -> str:
        return "it is outside the scan, or not recognised"

    def fields(self) -> dict[str, Any]:
        missing = {name: self._why_unplaced(name) for name, point in self.landmarks.items() if point is None}
        return {
            "landmarks": self.landmarks,
            "measurements": self.measurements.values,
            "norms": self.norms,
            "reasons": self.measurements.reasons | missing,
            **self.shape.fields(),
        }

    def _headline(self, *names: str) -> str:
        reasons = self.measurements.reasons
        return " ".join(
            f"{MEASUREMENTS[name][0]} not measured: {reasons[name]}."
            if name in reasons
            else f"{MEASUREMENTS[name][0]} {self._shown(name)}."
            for name in names
        )

    def _shown(self, name: str) -> str:
        _, unit, decimals = MEASUREMENTS[name]
        value = self.measurements.values[name]
        if value is None:
            return f"not measured: {self.measurements.reasons[name]}"
        return f"{value:.{decimals}f} {unit}".strip()

    def _norm(self, name: str) -> str:
        if not (norm := self.norms.get(name)):
            return ""
        score = "" if norm["z"] is None else f", z = {norm['z']:+.1f}"
        return f"{norm['expected']:.{MEASUREMENTS[name][2]}f} ({norm['source']}){score}"

    def tables(self) -> list[Table]:
        columns = ["Measurement", "Value", "Norm"][: 3 if self.norms else 2]
        rows = [[label, self._shown(name), self._norm(name)] for name, (label, _, _) in MEASUREMENTS.items()]
        return [Table("Measurements", columns, [row[: len(columns)] for row in rows]), *self.shape.tables()]

    def summary(self) -> dict[str, Any]:
        return self.shape.summary() | self.measurements.values

    def model_version(self) -> str:
        return self.shape.model_version()

    def doubts(self) -> list[str]:
        return self.cautions + self.shape.doubts()
