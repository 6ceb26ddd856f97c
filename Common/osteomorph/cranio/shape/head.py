"""A head as the shape models take it: surfaces, landmarks, and what a CT shows of the sutures."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import transformed
from osteomorph.core.mesh import Mesh
from osteomorph.cranio.shape.frame import SKIN_LANDMARKS, head_to_ras, opisthion_frame
from osteomorph.cranio.shape.suitability import defect
from osteomorph.cranio.shape.vault import Vault


@dataclass(frozen=True)
class Head:
    """`surfaces` are "skin", "bone" or both. `landmarks` are those that are known, in RAS mm.

    `right` is the normal of a skull's symmetry plane. `unfit` says why no model can judge the head, where
    its surfaces cannot show that themselves.
    """

    surfaces: dict[str, Mesh]
    landmarks: dict[str, np.ndarray]
    right: np.ndarray | None = None
    sutures: dict[str, str] = field(default_factory=dict)
    features: dict[str, float | None] | None = None
    unfit: str | None = None
    is_phantom: bool = False
    _vaults: dict[tuple[str, str], Vault] = field(default_factory=dict, repr=False, init=False)

    def frame(self, base_plane: str) -> np.ndarray:
        """The matrix to RAS of the nasion–"tragion" or nasion–"opisthion" frame."""
        marks = self.landmarks | (
            {"nasion": self.landmarks["sellion"]} if "sellion" in self.landmarks else {}
        )
        needed: tuple[str, ...] = SKIN_LANDMARKS
        if base_plane == "opisthion":
            marks, needed = (
                self.landmarks,
                ("nasion", "opisthion", *SKIN_LANDMARKS[1:] * (self.right is None)),
            )
        if absent := [name for name in needed if name not in marks]:
            raise Refusal(
                f"The base plane needs landmarks that were not found: {', '.join(absent)}. Place them."
            )
        if base_plane == "tragion":
            return head_to_ras(marks)
        right = marks["tragion_right"] - marks["tragion_left"] if self.right is None else self.right
        return opisthion_frame(marks["nasion"], marks["opisthion"], right)

    def any_frame(self) -> np.ndarray:
        """For showing the head: the frame that its landmarks allow, or else RAS itself."""
        for base_plane in "tragion", "opisthion":
            with suppress(Refusal):
                return self.frame(base_plane)
        return np.eye(4)

    def vault(self, surface: str, base_plane: str) -> Vault:
        """The vault as it is, whole or not."""
        if (surface, base_plane) not in self._vaults:
            self._vaults[surface, base_plane] = Vault.of(
                self.surfaces[surface], self.frame(base_plane), surface
            )
        return self._vaults[surface, base_plane]

    def whole_vault(self, surface: str, base_plane: str) -> Vault:
        """The vault for a model of this surface and base plane, or a refusal with the cause."""
        if surface not in self.surfaces:
            raise Refusal(
                f"The model scores {surface}, and this surface is {next(iter(self.surfaces), 'missing')}. "
                "Give a model of that surface, from `osteomorph train severity`."
            )
        if self.unfit:
            raise Refusal(self.unfit)
        vault = self.vault(surface, base_plane)
        if reason := defect(vault):
            raise Refusal(reason)
        return vault


def check_on_surface(landmarks: dict[str, np.ndarray], mesh: Mesh, radius: float) -> None:
    """Refuse a landmark that is far from the surface of a head of this radius."""
    for name, point in landmarks.items():
        offsets = mesh.vertices - point
        if (gap := np.sqrt(np.einsum("ij,ij->i", offsets, offsets).min())) > 0.3 * radius:
            raise Refusal(
                f"The landmark {name} lies {gap:.3g} mm from the surface. Move it there. If all are off, the "
                "head and the landmarks differ in units, or one is LPS and the other RAS."
            )


def check_base_plane(points: list[np.ndarray], centre: np.ndarray, radius: float) -> None:
    """Refuse a nasion, left tragion and right tragion that cannot be those of the head about `centre`."""
    nasion, left, right = points
    if np.linalg.norm(np.cross(left - nasion, right - nasion)) < 0.5 * radius**2:
        raise Refusal("Nasion and tragions lie too close together, or in a line. Place them again.")
    if transformed(np.linalg.inv(head_to_ras(dict(zip(SKIN_LANDMARKS, points, strict=True)))), centre)[2] < 0:
        raise Refusal(
            "The head lies below its nasion and tragions: left and right are exchanged, or it is mirrored. "
            "Check the tragions."
        )
