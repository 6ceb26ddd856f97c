"""What CranioSuture found on a surface, and how it is told."""

from dataclasses import dataclass
from typing import Any

from osteomorph.core.mesh import Mesh
from osteomorph.cranio.head_result import HeadResult
from osteomorph.cranio.names import NOT_SEEN, SUTURES
from osteomorph.cranio.shape.finder import Found
from osteomorph.cranio.shape.relief import Relief

NEEDS_CT = "only a CT shows it"


@dataclass(frozen=True)
class SurfaceResult(HeadResult):
    """The result for a 3D photograph, a dome, a skull's model or a segmentation.

    `face` is what the search for the landmarks found, where there was one.
    """

    face: tuple[Relief, Found] | None

    @property
    def mesh(self) -> Mesh:
        return self.head.surfaces[self.surface]

    @property
    def surface(self) -> str:
        return next(iter(self.head.surfaces))

    def _comparable_with_norms(self) -> dict[str, float | None]:
        values = self.measurements.values
        return values if self.surface == "bone" else {"circumference_mm": values["circumference_mm"]}

    def _why_unplaced(self, name: str) -> str:
        on_other = name == "opisthion" if self.surface == "skin" else name.startswith("tragion")
        return f"it does not lie on the {self.surface}" if on_other else super()._why_unplaced(name)

    def fields(self) -> dict[str, Any]:
        unseen = {"state": NOT_SEEN, "seen_fraction": 0.0, "length_mm": None, "mean_width_mm": None}
        sutures = dict.fromkeys(SUTURES, unseen | {"reason": NEEDS_CT})
        return super().fields() | {"surface": self.surface, "sutures": sutures, "features": None}

    def answer(self) -> list[str]:
        girth = "circumference_mm" if self.surface == "skin" else "bone_circumference_mm"
        return [*self.shape.answer(), self._headline("cephalic_index", girth), *self.cautions]
