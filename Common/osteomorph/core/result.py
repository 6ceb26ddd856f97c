"""What every analysis returns, and what a user may have corrected."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from osteomorph.core.volume import Volume


@dataclass(frozen=True)
class Corrections:
    """What the user gave or changed, by name. Positions are RAS millimetres."""

    landmarks: dict[str, np.ndarray] = field(default_factory=dict)
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    segments: dict[str, Volume] = field(default_factory=dict)

    def names(self) -> list[str]:
        return sorted({*self.landmarks, *self.curves, *self.segments})

    def __or__(self, newer: "Corrections") -> "Corrections":
        return Corrections(
            self.landmarks | newer.landmarks, self.curves | newer.curves, self.segments | newer.segments
        )


@dataclass(frozen=True)
class Table:
    """Rows of text for people to read, in the panel, the scene and the report."""

    title: str
    columns: list[str]
    rows: list[list[str]]


class Result(ABC):
    """The typed result of one analysis."""

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """This analysis' part of result.json. Arrays and numpy numbers are allowed."""

    @abstractmethod
    def answer(self) -> list[str]:
        """The answer in plain sentences, the most important first."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """The figures behind the answer."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """This case's columns of summary.csv: numbers, text or None."""

    def model_version(self) -> str | None:
        """The version of the trained model that contributed, if one did."""
        return None

    def doubts(self) -> list[str]:
        """Why a person should look at this case. A cohort's report lists these."""
        return []


def plain(value: Any) -> Any:
    """`value` as JSON holds it: built-in types, and None for what is not a finite number."""
    if isinstance(value, float):
        return float(f"{value:.8g}") if math.isfinite(value) else None
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return plain(value.tolist()) if isinstance(value, (np.ndarray, np.generic)) else value
