"""The head's frame and midline landmarks: found in the scan, or given by the user."""

from dataclasses import dataclass

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import unit
from osteomorph.core.volume import Volume
from osteomorph.cranio.cavity import Cavity, find_cavity
from osteomorph.cranio.frame import Frame
from osteomorph.cranio.midline import find_nasion, find_opisthion
from osteomorph.cranio.orientation import anatomical_frame, scanner_frame
from osteomorph.cranio.scan import Scan, checked_scan
from osteomorph.cranio.symmetry import symmetry_plane

#: The usual pitch of the two landmarks in an upright frame. They stand in for one outside the scan.
_USUAL_PITCH = {"nasion": -15.0, "opisthion": 250.0}
_USUAL_RADIUS = {"nasion": 1.35, "opisthion": 1.05}


@dataclass(frozen=True)
class Skull:
    """What no correction changes: the scan, its cavity, and the plane of best symmetry."""

    scan: Scan
    cavity: Cavity
    centre: np.ndarray
    normal: np.ndarray


@dataclass(frozen=True)
class Pose:
    """`frame` faces from opisthion to nasion. `anchors` are those two, estimated where not found."""

    frame: Frame
    landmarks: dict[str, np.ndarray | None]
    anchors: np.ndarray
    from_anatomy: bool

    def is_like(self, other: "Pose") -> bool:
        """Whether all that follows from the two is the same."""
        same_axes = np.array_equal(self.frame.axes, other.frame.axes)
        return same_axes and np.array_equal(self.anchors, other.anchors)


def find_skull(volume: Volume) -> Skull:
    scan = checked_scan(volume)
    cavity = find_cavity(scan)
    centre, normal, symmetry = symmetry_plane(scan, cavity)
    if symmetry < 0.35 or np.linalg.norm(centre - cavity.centre) > 0.3 * cavity.radius:
        raise Refusal(
            "The bone has no plane of symmetry, so this is no skull, or half of one. Give a whole head CT."
        )
    return Skull(scan, cavity, centre, normal)


def find_pose(skull: Skull, given: dict[str, np.ndarray]) -> Pose:
    """The symmetry plane runs through nasion, opisthion and `midline_top`: dragging any one turns it."""
    radius = skull.cavity.radius
    for name, point in given.items():
        if not 0.4 * radius < np.linalg.norm(point - skull.centre) < 2.2 * radius:
            raise Refusal(
                f"The landmark {name} is not on the head. Move it, or check that its file is this scan's."
            )
    rough, found, from_anatomy = _rough_pose(skull, given)
    nasion, opisthion = (
        rough.centre + _USUAL_RADIUS[name] * radius * rough.directions(_USUAL_PITCH[name], 0)
        if point is None
        else point
        for name, point in found.items()
    )
    front = unit(nasion - opisthion)
    top = given.get("midline_top", rough.centre + 1.1 * radius * np.cross(rough.axes[0], front))
    right = unit(np.cross(front, top - nasion))
    frame = Frame.facing(
        skull.centre - right * ((skull.centre - nasion) @ right), front, np.cross(right, front)
    )
    forward, backward = frame.angles(np.array([nasion, opisthion]))[0]
    if right @ rough.axes[0] < 0.9 or not (-80 < forward < -5 and 185 < backward < 260):
        raise Refusal(
            "Nasion, opisthion and midline_top do not lie as on a skull. Put them back on the midline, "
            "or discard the corrections."
        )
    return Pose(frame, found, np.array([nasion, opisthion]), from_anatomy)


def _rough_pose(
    skull: Skull, given: dict[str, np.ndarray]
) -> tuple[Frame, dict[str, np.ndarray | None], bool]:
    """A frame counts only if the landmarks turn up where it expects them."""
    if "nasion" in given and "opisthion" in given:
        frames = [_frame_of_landmarks(skull, given["nasion"], given["opisthion"]), None]
    else:
        anatomical = anatomical_frame(skull.scan, skull.cavity, skull.centre, skull.normal)
        frames = [anatomical, scanner_frame(skull.centre, skull.normal)]
    for frame in filter(None, frames):
        found = {
            name: given[name] if name in given else find(skull.scan, skull.cavity, frame)
            for name, find in (("nasion", find_nasion), ("opisthion", find_opisthion))
        }
        if any(point is not None for point in found.values()):
            return frame, found, frame is frames[0]
    raise Refusal(
        "The skull base is not in the scan, or not recognised, so front and top are unknown. "
        "Give a CT that reaches the foramen magnum, or give the landmarks nasion and opisthion."
    )


def _frame_of_landmarks(skull: Skull, nasion: np.ndarray, opisthion: np.ndarray) -> Frame:
    line = nasion - opisthion
    front = unit(line - skull.normal * (line @ skull.normal))
    up = np.cross(skull.normal, front)
    return Frame.facing(skull.centre, front, up * np.sign(up @ (skull.centre - nasion) or 1)).pitched(-25)
