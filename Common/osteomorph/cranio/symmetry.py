"""The skull's plane of symmetry, in 3D."""

import numpy as np
from scipy import ndimage

from osteomorph.core.geometry import affine, sphere_directions, unit
from osteomorph.core.volume import Volume
from osteomorph.cranio.cavity import Cavity
from osteomorph.cranio.scan import Scan

_GRID = 72
_REACH = 1.75
_SETTLED_MM = 0.01


def symmetry_plane(scan: Scan, cavity: Cavity) -> tuple[np.ndarray, np.ndarray, float]:
    """A point, the unit normal, and the correlation of the bone with its mirror image in that plane."""
    rough, fine = _bone_maps(scan, cavity)
    points = _probes(rough, cavity)
    normals = sphere_directions(700)[:350]
    few = points[::5]
    mirrored = few - 2 * ((few - cavity.centre) @ normals.T).T[..., None] * normals[:, None]
    scores = _correlation(rough.sample(few), rough.sample(mirrored))
    # An egg is nearly symmetric in many planes. Each distinct one is refined before they are compared.
    planes = []
    for _ in range(4):
        normal = normals[scores.argmax()]
        scores[np.abs(normals @ normal) > 0.93] = -1
        planes.append(_refined(fine, points[::2], *_refined(rough, few, cavity.centre, normal)[:2]))
    return _refined(fine, points, *max(planes, key=lambda plane: plane[2])[:2])


def _bone_maps(scan: Scan, cavity: Cavity) -> list[Volume]:
    """Where bone is, blurred much and little, on a grid about the cavity; NaN where nothing was scanned."""
    step = 2 * _REACH * cavity.radius / _GRID
    corner = cavity.centre - step * (_GRID - 1) / 2
    k, j = np.indices((_GRID, _GRID))
    starts = corner + step * np.stack([0 * j, j, k], axis=-1)
    hu = scan.coarse_rays(starts, np.array([1.0, 0, 0]), step * np.arange(_GRID))
    bone, seen = (hu > cavity.threshold_hu).astype(np.float32), np.isfinite(hu).astype(np.float32)
    maps = []
    for sigma in (1.5, 0.8):
        blurred = ndimage.gaussian_filter(bone, sigma) / np.maximum(
            ndimage.gaussian_filter(seen, sigma), 1e-3
        )
        maps.append(Volume(np.where(seen, blurred, np.nan), affine(np.eye(3) * step, corner)))
    return maps


def _probes(bone: Volume, cavity: Cavity) -> np.ndarray:
    """Points in and near bone."""
    ijk = np.argwhere(bone.array > 0.12)[:, ::-1]
    points = bone.ijk_to_ras[:3, 3] + ijk * bone.spacing
    points = points[np.linalg.norm(points - cavity.centre, axis=1) < (_REACH - 0.1) * cavity.radius]
    return points[np.random.default_rng(0).permutation(len(points))[:4000]]


def _correlation(own: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    both = np.isfinite(own + mirrored)
    count = np.maximum(both.sum(axis=-1, keepdims=True), 1)
    a, b = (
        np.where(both, v - np.where(both, v, 0).sum(axis=-1, keepdims=True) / count, 0)
        for v in (own, mirrored)
    )
    return (a * b).sum(axis=-1) / np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1) + 1e-9)


def _refined(
    bone: Volume, points: np.ndarray, on_plane: np.ndarray, normal: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    own = bone.sample(points)
    tilts = np.linalg.svd(normal[None])[2][1:]

    def plane(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return on_plane + change[..., 2:] * normal, unit(normal + change[..., :2] @ tilts / 60)

    def mirrored(changes: np.ndarray) -> np.ndarray:
        point, across = plane(changes)
        heights = across @ points.T - np.sum(point * across, axis=1, keepdims=True)
        return bone.sample(points - 2 * heights[..., None] * across[:, None])

    change = np.zeros(3)
    for _ in range(7):
        # Gauss–Newton, with slopes taken over a millimetre so that the grid's facets do not stall it.
        values, *moved = mirrored(change + 0.5 * np.eye(4, 3, -1))
        slopes = (moved - values).T / 0.5
        usable = np.isfinite(slopes.sum(axis=1) + own)
        weights = 1 / np.sqrt(1 + ((own - values)[usable] / 0.15) ** 2)
        step = np.linalg.lstsq(slopes[usable] * weights[:, None], (own - values)[usable] * weights)[0]
        change += np.clip(1.5 * step, -4, 4)
        if np.abs(step).max() < _SETTLED_MM:
            break
    return *plane(change), float(_correlation(own, mirrored(change[None])[0]))
