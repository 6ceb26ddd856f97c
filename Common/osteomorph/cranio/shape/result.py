"""What the shape of a head says."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from osteomorph.core.result import Result, Table
from osteomorph.cranio.shape.comparison import Change, Stored
from osteomorph.cranio.shape.severity import CONTROL, SeverityModel, percentile_of
from osteomorph.cranio.shape.traits import TRAITS
from osteomorph.cranio.shape.vault import CELL_SHARE, DIRECTIONS, Vault, coarse
from osteomorph.learning.model_file import ModelFile

_RIGHT, _FRONT, _UP = np.moveaxis(DIRECTIONS, -1, 0)
_ZONES = {"forehead": _FRONT > 0.45, "side": np.abs(_FRONT) <= 0.45, "back": _FRONT < -0.45}
#: Each region's share of each cell. The midline's cells belong half to either side.
REGIONS = {
    name: (cells & (_UP < 0.85)) * (1 + sign * np.sign(_RIGHT.round(9))) / 2
    for zone, cells in _ZONES.items()
    for name, sign in ((f"left {zone}", -1), (f"right {zone}", 1))
} | {"top": (_UP >= 0.85) * 1.0}


@dataclass(frozen=True)
class Shape(Result):
    """`type` is the class, or None with the `reason`. With a reason, `severity` is extrapolated.

    `vault` is None unless the whole of it was seen. `traits` are (value, percentile) by name.
    """

    model: SeverityModel
    base_plane: str
    vault: Vault | None = None
    type: str | None = None
    severity: dict[str, float] | None = None
    reason: str | None = None
    disagreement: str | None = None
    traits: dict[str, tuple[float, float]] | None = None
    subtype: str | None = None
    subtype_reason: str | None = None
    subtype_model: ModelFile | None = None
    nearest: list[tuple[Stored, float]] = field(default_factory=list)
    change: Change | None = None

    @property
    def normalised(self) -> dict[str, float] | None:
        """The severity from −1 to 1."""
        if not self.severity:
            return None
        return dict(
            zip(self.severity, self.model.normalised(np.array(list(self.severity.values()))), strict=True)
        )

    @property
    def leading_type(self) -> str | None:
        """The type whose score is shown: the highest, or the one that an earlier scan had."""
        if not self.severity:
            return None
        if self.change and self.change.before.type in self.severity:
            return self.change.before.type
        return max(self.severity, key=self.severity.__getitem__)

    @cached_property
    def contributions(self) -> np.ndarray | None:
        """What each cell of the vault adds to the leading type's score, against the mean control."""
        return (
            self.model.contributions(self.vault, self.leading_type)
            if self.vault and self.leading_type
            else None
        )

    def regions(self) -> dict[str, float] | None:
        added = self.contributions
        return (
            None if added is None else {name: float(np.sum(added * cells)) for name, cells in REGIONS.items()}
        )

    def maps(self) -> list[tuple[str, str, np.ndarray]]:
        """What colours the vault: key, title with unit, and values on its grid."""
        maps = [("change-map", "change of shape (mm)", self.change.shape_mm)] if self.change else []
        if self.vault and self.contributions is not None:
            square_dm = 2 * np.pi * CELL_SHARE * (self.vault.size / 100) ** 2
            maps.append(("score-map", f"{self.leading_type} score per dm²", self.contributions / square_dm))
        return maps

    def marks(self, name: str) -> dict[str, float]:
        """A type's score now and, where it is known, at the earlier scan."""
        now = (self.severity or {})[name]
        earlier = (
            {"earlier scan": now - self.change.severity[name]} if self.change and self.change.severity else {}
        )
        return {"this head": now} | earlier

    def shape_fields(self) -> dict[str, Any]:
        return {
            "class": self.type,
            "severity": self.severity,
            "severity_normalised": self.normalised,
            "extrapolated": bool(self.severity and self.reason),
            "reason": self.reason,
            "disagreement": self.disagreement,
            "regions": self.severity and {"type": self.leading_type, "added_score": self.regions()},
            "traits": self.traits and {n: {"value": v, "percentile": p} for n, (v, p) in self.traits.items()},
            "nearest": [{"case": other.name, "distance_mm": distance} for other, distance in self.nearest],
            "change": self.change and self.change.fields(),
            "surface": self.vault and self.vault.surface,
            "base_plane": self.base_plane,
            "model": self.model.file.version,
            "vault_radii_mm": self.vault and coarse(self.vault.radii).round(2).ravel(),
        }

    def fields(self) -> dict[str, Any]:
        return {"shape": self.shape_fields(), "subtype": self.subtype, "subtype_reason": self.subtype_reason}

    def answer(self) -> list[str]:
        name, sentences = self.leading_type, []
        if self.type == CONTROL:
            count = len(self.model.types)
            those = "none of the three trained types" if count == 3 else "none of the trained types"
            sentences.append(f"Shape: {those} ({', '.join(self.model.types)}). That does not mean healthy.")
        elif self.type:
            sentences.append(f"Shape: {self.type} synostosis, {self._severity_text(self.type)}.")
        else:
            sentences.append(f"Shape: no class. {self.reason}")
            if self.severity:
                scores = ", ".join(f"{each} {score:+.1f}" for each, score in self.severity.items())
                sentences.append(f"Extrapolated severity: {scores}.")
        if name and self.severity and self.change and self.change.severity:
            now, by = self.severity[name], self.change.severity[name]
            sentences.append(
                f"Since the earlier scan, the {name} score went from {now - by:+.1f} to {now:+.1f}."
            )
        if self.subtype and self.subtype_model:
            source = ", by a demonstration model of phantoms" * self.subtype_model.card.phantom
            sentences.append(f"Sagittal subtype: {self.subtype}{source}.")
        elif self.subtype_model:
            sentences.append(f"No subtype. {self.subtype_reason}")
        return sentences + ([self.disagreement] if self.disagreement else [])

    def _severity_text(self, name: str) -> str:
        assert self.severity and self.normalised
        return f"severity {self.severity[name]:+.1f} ({self.normalised[name]:+.2f} on a scale from −1 to 1)"

    def tables(self) -> list[Table]:
        tables = []
        if self.severity and self.normalised and (regions := self.regions()):
            rows = [
                [name, f"{score:+.1f}", f"{self.normalised[name]:+.2f}", self._among_cases(name, score)]
                for name, score in self.severity.items()
            ]
            title = "Severity, extrapolated" if self.reason else "Severity"
            tables.append(Table(title, ["Type", "Score", "−1 to 1", "Percentile of cases"], rows))
            rows = [[name, f"{added:+.1f}"] for name, added in sorted(regions.items(), key=lambda r: -r[1])]
            tables.append(Table(f"Where the {self.leading_type} score comes from", ["Region", "Adds"], rows))
        if self.traits:
            rows = [
                [TRAITS[name][0], f"{value:.1f}", f"{percentile:.0f}", TRAITS[name][1]]
                for name, (value, percentile) in self.traits.items()
            ]
            tables.append(
                Table("Sagittal traits", ["Trait", "% of radius", "Percentile", "Typical of"], rows)
            )
        if self.change:
            change = self.change
            rows = [[f"{name} score", f"{by:+.1f}"] for name, by in (change.severity or {}).items()] + [
                ["growth of the mean radius", f"{change.growth:+.1%}"],
                ["most outward, beyond growth", f"{change.shape_mm.max():.1f} mm"],
                ["most inward, beyond growth", f"{-change.shape_mm.min():.1f} mm"],
            ]
            tables.append(Table("Change since the earlier scan", ["Measure", "Change"], rows))
        if self.nearest:
            rows = [[other.name, other.type or "no class", f"{mm:.1f}"] for other, mm in self.nearest]
            tables.append(Table("Nearest cases of the cohort", ["Case", "Class", "Distance (mm)"], rows))
        return tables

    def _among_cases(self, name: str, score: float) -> str:
        return f"{percentile_of(score, self.model.score_percentiles(name)[1]):.0f}" if score > 0 else ""

    def summary(self) -> dict[str, Any]:
        scores = {f"severity_{name}": (self.severity or {}).get(name) for name in self.model.types}
        extrapolated = "yes" if self.severity and self.reason else None
        return {
            "shape_class": self.type,
            **scores,
            "severity_extrapolated": extrapolated,
            "subtype": self.subtype,
        }

    def model_version(self) -> str:
        return ", ".join(model.version for model in (self.model.file, self.subtype_model) if model)

    def doubts(self) -> list[str]:
        return [text for text in (self.reason, self.disagreement) if text]
