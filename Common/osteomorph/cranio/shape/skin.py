"""The skin of a head CT as a 3D photograph would show it, and its landmarks."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import affine, unit
from osteomorph.core.mesh import Mesh
from osteomorph.core.resampling import isosurface, resample
from osteomorph.core.volume import Volume
from osteomorph.cranio.frame import Frame
from osteomorph.cranio.pose import Pose, Skull
from osteomorph.cranio.scan import SKIN_HU, SOFT_TISSUE_HU
from osteomorph.cranio.settings import CranioSettings
from osteomorph.cranio.shape.finder import SURE_LIKENESS, shipped_finders
from osteomorph.cranio.shape.frame import SKIN_LANDMARKS
from osteomorph.cranio.shape.head import Head, check_base_plane, check_on_surface
from osteomorph.cranio.shape.relief import Relief
from osteomorph.cranio.shape.suitability import CUT_OFF
from osteomorph.cranio.wall import SOLID_ANGLE, Wall, at

#: A CT's landmarks on the skin. The sellion is the skin's nasion; `nasion` is on the bone.
ON_SKIN = ("sellion", "tragion_left", "tragion_right")
_USUAL_EAR_ASYMMETRY_MM = 8.0


@dataclass(frozen=True)
class Skin:
    """`landmarks` are ON_SKIN in RAS mm, each None where no face was found."""

    mesh: Mesh
    landmarks: dict[str, np.ndarray | None]
    is_doubtful: bool


def find_skin(skull: Skull, pose: Pose, wall: Wall) -> Skin | None:
    """None where the scan shows no skin."""
    if wall.skin is None:
        return None
    mesh, radius = _outer_surface(skull, wall), skull.cavity.radius
    nasion, opisthion = pose.anchors
    span = np.linalg.norm(nasion - opisthion)
    # The ears lie about three quarters of the way from the nasion to the opisthion, and a little higher.
    starts = [
        nasion + span * np.array([[0, 0.04, -0.06], [-0.5, -back, up], [0.5, -back, up]]) @ pose.frame.axes
        for back in (0.72, 0.82)
        for up in (0.06, 0.14)
    ]
    try:
        points, likeness = _level_landmarks(Relief.of(mesh), np.array(starts), pose.frame)
    except Refusal:
        points, likeness = np.zeros((3, 3)), 0.0
    # The skull vouches for the pose, so a poorer likeness will do than on a mesh alone.
    if (
        likeness < 0.52
        or np.linalg.norm(points[0] - nasion) > 0.4 * radius
        or unit(points[2] - points[1]) @ pose.frame.axes[0] < 0.975
    ):
        return Skin(mesh, dict.fromkeys(ON_SKIN), False)
    return Skin(mesh, dict(zip(ON_SKIN, points, strict=True)), likeness < SURE_LIKENESS)


def _level_landmarks(relief: Relief, starts: np.ndarray, frame: Frame) -> tuple[np.ndarray, float]:
    """Where the ears found are far from mirror images, each is tried as the guide to the other."""

    def mirrored(point: np.ndarray) -> np.ndarray:
        return frame.world(frame.local(point) * [-1, 1, 1])

    def excess_mm(points: np.ndarray) -> float:
        return max(0.0, float(np.linalg.norm(mirrored(points[1]) - points[2])) - _USUAL_EAR_ASYMMETRY_MM)

    finder = shipped_finders()[0]
    found = [finder.find(relief, starts)]
    nose, left, right = found[0][0]
    if excess_mm(found[0][0]):
        for guided in ([nose, left, mirrored(left)], [nose, mirrored(right), right]):
            found.append(finder.find(relief, np.array([guided]), len(finder.steps) - 1))
    return max(found, key=lambda each: each[1] - 0.01 * excess_mm(each[0]))


def head_of_ct(
    skull: Skull,
    pose: Pose,
    wall: Wall,
    skin: Skin | None,
    given: dict[str, np.ndarray],
    settings: CranioSettings,
) -> Head:
    """The head's surfaces and landmarks, with those that are `given` in place of those found."""
    radius = skull.cavity.radius
    if given.keys() >= set(SKIN_LANDMARKS):
        given = {"sellion": given["nasion"]} | given
    on_skin = {name: given[name] for name in ON_SKIN if name in given}
    found = pose.landmarks | (skin.landmarks if skin else {}) | on_skin
    landmarks = {name: point for name, point in found.items() if point is not None}
    surfaces = {"bone": wall.mesh(wall.outer)}
    if skin and settings.surface != "bone":
        surfaces["skin"] = skin.mesh
        check_on_surface(on_skin, skin.mesh, 1.2 * radius)
    if on_skin and landmarks.keys() >= set(ON_SKIN[1:]):
        points = [landmarks.get("sellion", pose.anchors[0]), *(landmarks[name] for name in ON_SKIN[1:])]
        check_base_plane(points, skull.centre, radius)
    unscanned = SOLID_ANGLE[wall.vault & ~wall.scanned].sum() / (4 * np.pi)
    return Head(surfaces, landmarks, pose.frame.axes[0], unfit=CUT_OFF if unscanned > 0.01 else None)


def _outer_surface(skull: Skull, wall: Wall) -> Mesh:
    assert wall.skin is not None
    ct, frame, radius = skull.scan.volume, wall.frame.pitched(-25), skull.cavity.radius
    step, vault = radius / 40, frame.local(wall.points(wall.skin)[wall.vault])
    low = np.append(vault.min(axis=0)[:2] - [0.3 * radius, 3 * step], -1.6 * radius)
    high = vault.max(axis=0) + np.array([0.3 * radius, 0.5 * radius, 3 * step])
    grid = affine(step * frame.axes, frame.world(low))
    hu = resample(ct, grid, tuple(((high - low) / step).astype(int)[::-1]), outside=-1000).array
    # A holder, tubes and cloth are thin: they fall away, and the ears and nose grow back.
    tissue = hu > SKIN_HU
    pieces = ndimage.label(ndimage.binary_erosion(tissue, iterations=2))[0]
    core = pieces == np.bincount(pieces[::2, ::2, ::2].ravel())[1:].argmax() + 1
    head = ndimage.binary_dilation(core, iterations=14, mask=tissue) | ~tissue
    mesh = isosurface(
        Volume(np.where(head, np.clip(hu, -1000, SOFT_TISSUE_HU), -1000).astype(np.float32), grid), SKIN_HU
    )

    # Where something lies on the scalp, the wall knows how thick the scalp is around it.
    pitch, side = wall.frame.angles(mesh.vertices)
    offsets = mesh.vertices - wall.frame.centre
    limit = (at(wall.skin, pitch, side) + 0.5) / np.linalg.norm(offsets, axis=1)
    on_scalp = (at(wall.vault, pitch, side) > 0.5) & (pitch > 20) & ((np.abs(side) < 50) | (pitch < 170))
    vertices = wall.frame.centre + offsets * np.where(on_scalp, np.minimum(limit, 1), 1)[:, None]

    # The edge of the scan is no skin.
    indices, margin = ct.indices(mesh.vertices), 0.8 * step / ct.spacing[::-1] - 0.5
    scanned = ((indices > margin) & (indices < np.array(ct.array.shape) - 1 - margin)).all(axis=1)
    return Mesh(vertices, mesh.faces[scanned[mesh.faces].all(axis=1)])
