"""What SpineFlock found, and the measurements that follow from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from osteomorph.core.geometry import arc_lengths
from osteomorph.core.picture import Picture
from osteomorph.core.result import Result, Table
from osteomorph.spine import curves
from osteomorph.spine.blobs import Blobs
from osteomorph.spine.evaluation import RUNS, Evaluation
from osteomorph.spine.flocks import Flocks
from osteomorph.spine.levels import Count
from osteomorph.spine.search import CLEAR, Sighting
from osteomorph.spine.settings import LESION, LEVELS, SpineSettings


@dataclass(frozen=True)
class FrameAxis:
    """One frame of a cine. `axis` is None where no spine is in view."""

    axis: np.ndarray | None
    confidence: float


@dataclass(frozen=True)
class Row:
    """One frame's spine, in pixels. `breaks` says for each step between `vertebrae` whether it is a gap.

    `arches` (n, 2) and the canal's `walls` (n, 2, 2) are NaN where they do not show. `confidence` is
    None where the user said where the spine is.
    """

    fan: np.ndarray
    blobs: Blobs
    flocks: Flocks
    axis: np.ndarray
    vertebrae: np.ndarray
    breaks: np.ndarray
    pitch: float
    arches: np.ndarray
    walls: np.ndarray
    confidence: float | None
    #: The paper's blobs may hold several vertebrae each, so nothing is counted on them.
    by_paper: bool = False
    #: What the search found before any click; None where the user drew the axis.
    sighting: Sighting | None = None

    @property
    def gaps(self) -> np.ndarray:
        """The middle of each gap."""
        return (self.vertebrae[:-1] + self.vertebrae[1:])[self.breaks & (not self.by_paper)] / 2

    @property
    def posterior(self) -> np.ndarray:
        return self.arches[np.isfinite(self.arches[:, 0])]


@dataclass(frozen=True)
class Profile:
    """A measure along the spine: `values` in `unit` at distances `along` the axis. NaN where not seen."""

    title: str
    unit: str
    along: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class SpineResult(Result):
    """`row` is the spine in `frame`. `frames` is empty for a still. `marks` and `drawn` are the user's."""

    picture: Picture
    frame: int
    frames: list[FrameAxis]
    row: Row
    count: Count
    spacing_mm: tuple[float, float] | None
    marks: dict[str, np.ndarray]
    drawn: np.ndarray | None
    evaluation: Evaluation | None
    model: str
    settings: SpineSettings

    @property
    def unit(self) -> str:
        return "mm" if self.spacing_mm else "px"

    @property
    def length(self) -> float:
        """Of the axis, in `unit`."""
        return float(arc_lengths(self._scaled(self.row.axis))[-1])

    @property
    def lesion_level(self) -> str | None:
        return self.count.counted if self.count.confirmed else None

    def _scaled(self, pixels: np.ndarray) -> np.ndarray:
        return pixels * (self.spacing_mm or 1)

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        row, unit, axis = self.row, self.unit, self._scaled(self.row.axis)
        along = curves.project(axis, self._scaled(row.vertebrae))[0]
        spacing = np.where(row.breaks, np.nan, np.diff(along))
        canal = np.linalg.norm(self._scaled(row.walls[:, 1] - row.walls[:, 0]), axis=1)
        return {
            "curvature": Profile(
                "Curvature", f"°/{unit}", arc_lengths(axis), np.degrees(curves.curvature(axis))
            ),
            "spacing": Profile("Vertebral spacing", unit, (along[:-1] + along[1:]) / 2, spacing),
            "canal_width": Profile("Canal width", unit, along, canal),
        }

    def _median(self, name: str) -> float | None:
        values = self.profiles[name].values
        return float(np.nanmedian(values)) if np.isfinite(values).any() else None

    def model_version(self) -> str | None:
        return None if self.row.by_paper else self.model

    def fields(self) -> dict[str, Any]:
        row = self.row
        return {
            "axis_px": row.axis.round(2),
            "vertebrae_px": row.vertebrae.round(2),
            "posterior_px": row.posterior.round(2) if len(row.posterior) else None,
            "reduction": row.flocks.reduction,
            "confidence": row.confidence,
            "blobs": len(row.blobs),
            "flocks": len(row.flocks),
            "pitch_px": row.pitch,
            "gaps_after": np.flatnonzero(row.breaks),
            "levels": self.count.levels,
            "lesion": {
                "level": self.lesion_level,
                "unconfirmed_level": None if self.count.confirmed else self.count.counted,
                "vertebra": self.count.lesion,
                "reason": self.count.reason,
            },
            "spacing_mm": self.spacing_mm,
            "unit": self.unit,
            "measurements": self._measurements(),
            "profiles": {
                name: {"unit": profile.unit, "along": profile.along, "values": profile.values}
                for name, profile in self.profiles.items()
            },
            "frame": self.frame,
            "frames": [
                {"axis_px": None if each.axis is None else each.axis.round(1), "confidence": each.confidence}
                for each in self.frames
            ],
            "evaluation": self.evaluation and self.evaluation.fields(),
        }

    def _measurements(self) -> dict[str, Any]:
        calibrated = self.spacing_mm is not None
        return {
            "vertebra_count": None if self.row.by_paper else len(self.row.vertebrae),
            "length_px": arc_lengths(self.row.axis)[-1],
            "length_mm": self.length if calibrated else None,
            "median_spacing_mm": self._median("spacing") if calibrated else None,
            "median_canal_width_mm": self._median("canal_width") if calibrated else None,
        }

    def summary(self) -> dict[str, Any]:
        return self._measurements() | {
            "gaps": int(self.row.breaks.sum()),
            "confidence": self.row.confidence,
            "reduction": self.row.flocks.reduction,
            "lesion_level": self.lesion_level,
        }

    def answer(self) -> list[str]:
        count, gaps = self.count, int(self.row.breaks.sum())
        if self.row.by_paper and self.evaluation:
            return [
                f"The paper's method chose {len(self.row.vertebrae)} blobs, with an F-score of "
                f"{self.evaluation.f_score:.2f} against your truth.",
                f"Flocking removed {self.row.flocks.reduction:.0%} of the items.",
                "A blob may hold several vertebrae, so this method gives no count and no levels.",
            ]
        sentences = [
            f"The spine is traced over {self.length:.0f} {self.unit}, "
            f"with {len(self.row.vertebrae)} vertebrae in view."
        ]
        if count.confirmed:
            sentences.append(f"The lesion's upper pole is at {count.counted}, by the count you confirmed.")
        elif count.counted:
            sentences.append(
                f"Check each counted vertebra: if the count is right, confirm that the lesion's upper pole "
                f"is at {count.counted}."
            )
        elif LESION in self.marks:
            sentences.append(f"The lesion has no level: {count.reason}.")
        elif not any(count.levels) and any(name in self.marks for name in LEVELS):
            sentences.append(f"No levels are given: {count.reason}.")
        if gaps:
            sentences.append(f"The row has {gaps} gap{'s' * (gaps > 1)}, across which no level is counted.")
        if self.frames:
            seen = sum(frame.axis is not None for frame in self.frames)
            sentences.append(f"This is frame {self.frame}; {seen} of {len(self.frames)} frames show a spine.")
        if not self.spacing_mm:
            sentences.append("The image has no calibration: place a ruler for millimetres.")
        return sentences + self.doubts()

    def doubts(self) -> list[str]:
        row, doubts = self.row, []
        if row.confidence is not None and row.confidence < CLEAR:
            doubts.append("The spine is faint: check that the axis lies on it.")
        in_view = arc_lengths(row.axis)[-1] / row.pitch
        if (~row.breaks).sum() < 0.65 * in_view and not row.by_paper:
            doubts.append("The vertebrae are not distinct along much of the axis: the count is unreliable.")
        return doubts

    def tables(self) -> list[Table]:
        row, unit = self.row, self.unit
        measures = [
            ["Length of the axis", _number(self.length, unit)],
            ["Blobs chosen" if row.by_paper else "Vertebrae in view", str(len(row.vertebrae))],
            ["Median spacing", _number(self._median("spacing"), unit)],
            ["Median canal width", _number(self._median("canal_width"), unit)],
            ["Blobs, and flocks", f"{len(row.blobs)}, {len(row.flocks)}"],
            ["Reduction by flocking", f"{row.flocks.reduction:.0%}"],
            ["Confidence", "not rated" if row.confidence is None else f"{row.confidence:.2f}"],
        ]
        spacings = ["gap" if np.isnan(step) else f"{step:.1f}" for step in self.profiles["spacing"].values]
        each = zip(self.count.levels, [*spacings, ""], self.profiles["canal_width"].values, strict=False)
        vertebrae = [
            [str(number), level or "", step, _number(canal)]
            for number, (level, step, canal) in enumerate(each, 1)
        ]
        return [
            Table("Measurements", ["Measure", "Value"], measures),
            Table("Vertebrae", ["Vertebra", "Level", f"To the next ({unit})", f"Canal ({unit})"], vertebrae),
            *(_evaluation_tables(self.evaluation) if self.evaluation else []),
        ]


def _number(value: float | None, unit: str = "") -> str:
    return "not seen" if value is None or np.isnan(value) else f"{value:.1f} {unit}".strip()


def _evaluation_tables(evaluation: Evaluation) -> list[Table]:
    errors = {
        "RMSE of the axis": evaluation.rmse_px,
        "RMSE of a fit to the flocks' centroids": evaluation.flock_rmse_px,
        "RMSE of the drawn curve": evaluation.drawn_rmse_px,
    }
    figures = [
        ["Spine blobs", str(evaluation.spine.sum())],
        ["False connections", str(evaluation.false_connections)],
        ["False eliminations", str(evaluation.false_eliminations)],
        ["F-score", f"{evaluation.f_score:.3f}"],
        *([name, _number(value, "px")] for name, value in errors.items() if np.isfinite(value)),
    ]
    histories = evaluation.histories.values()
    generations = [
        [str(at), *(f"{runs[:, at].mean():.3f} ± {runs[:, at].std(ddof=1):.3f}" for runs in histories)]
        for at in np.unique(np.linspace(0, evaluation.flocked.shape[1] - 1, 6).round().astype(int))
    ]
    return [
        Table("Against the truth", ["Measure", "Value"], figures),
        Table(f"F-score over {RUNS} runs", ["Generation", "With flocking", "Without"], generations),
    ]
