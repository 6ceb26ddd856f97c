"""A mesh with its connectivity and areas, each computed once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from osteomorph.core.geometry import unit
from osteomorph.core.mesh import Mesh


def graph(pairs: np.ndarray, count: int) -> sparse.csr_array:
    """The directed boolean graph of `count` nodes with the edges `pairs` (2, m)."""
    return sparse.csr_array((np.ones(pairs.shape[1], bool), (pairs[0], pairs[1])), shape=(count, count))


def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """The connected component of each of `count` nodes, given the edges `pairs` (2, m)."""
    return csgraph.connected_components(graph(pairs, count), directed=False)[1]


def sums(labels: np.ndarray, rows: np.ndarray, count: int = 0) -> np.ndarray:
    """The sum of `rows` (n, k) for each label."""
    return np.column_stack([np.bincount(labels, column, count) for column in rows.T])


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", first, second)


def tangents(normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two unit vectors that make a right-handed frame with each of `normals` (..., 3)."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=-1)]))
    return first, np.cross(normals, first)


@dataclass(frozen=True)
class Topology:
    """How faces meet. Arrays of pairs have the shape (2, count)."""

    edges: np.ndarray
    faces_per_edge: np.ndarray
    #: Faces that have an edge to themselves, and whether they are wound against each other.
    face_pairs: np.ndarray
    clashes: np.ndarray


@dataclass(frozen=True)
class Surface(Mesh):
    """A mesh that remembers what has been derived from it. Lengths are millimetres."""

    @cached_property
    def topology(self) -> Topology:
        starts, ends = self.faces.ravel(), self.faces[:, [1, 2, 0]].ravel()
        keys = (np.minimum(starts, ends).astype(np.int64) << 32) | np.maximum(starts, ends)
        order = np.argsort(keys)
        keys = keys[order]
        first = np.flatnonzero(np.diff(keys, prepend=-1))
        counts = np.diff(first, append=len(keys))
        shared, keys = first[counts == 2], keys[first]
        sides = np.stack([order[shared], order[shared + 1]])
        edges = np.stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32)
        return Topology(edges, counts, (sides // 3).astype(np.int32), starts[sides[0]] == starts[sides[1]])

    @cached_property
    def border(self) -> np.ndarray:
        """The vertices on an open edge."""
        is_open = np.zeros(len(self.vertices), bool)
        is_open[self.topology.edges[:, self.topology.faces_per_edge == 1]] = True
        return np.flatnonzero(is_open)

    @cached_property
    def sheets(self) -> np.ndarray:
        """For each face, the edge-connected piece that it belongs to."""
        return components(self.topology.face_pairs, len(self.faces))

    @cached_property
    def face_moments(self) -> np.ndarray:
        """For each face (m, 7): area, area × centroid, area × unit normal."""
        moments = np.empty((len(self.faces), 7))
        for at in range(0, len(moments), 16_384):
            block = moments[at : at + 16_384]
            a, b, c = (self.vertices.take(corner, axis=0) for corner in self.faces[at : at + 16_384].T)
            block[:, 4:] = normals = np.cross(b - a, c - a) / 2
            block[:, 0] = np.sqrt(dots(normals, normals))
            block[:, 1:4] = (a + b + c) * (block[:, :1] / 3)
        return moments

    @property
    def face_areas(self) -> np.ndarray:
        return self.face_moments[:, 0]

    @cached_property
    def vertex_moments(self) -> np.ndarray:
        """`face_moments` shared equally among each face's corners (n, 7)."""
        return self.gathered(self.face_moments) / 3

    @cached_property
    def normals(self) -> np.ndarray:
        return unit(self.vertex_moments[:, 4:])

    def gathered(self, face_values: np.ndarray) -> np.ndarray:
        """For each vertex, the sum of `face_values` (m, k) over its faces."""
        size = self.faces.size
        corners = (np.ones(size), self.faces.ravel(), np.arange(0, size + 1, 3))
        return sparse.csc_array(corners, shape=(len(self.vertices), len(self.faces))) @ face_values

    def part(self, chosen_faces: np.ndarray) -> "Surface":
        """The chosen faces (a mask or indices), without the vertices that they do not use."""
        faces = self.faces[chosen_faces]
        used = np.zeros(len(self.vertices), bool)
        used[faces] = True
        if used.all() and len(faces) == len(self.faces):
            return self
        return Surface(self.vertices[used], (np.cumsum(used) - 1)[faces])

    def closest(self, point: np.ndarray) -> np.ndarray:
        """The point of the surface nearest to `point`."""
        squares = self._squares - self.vertices @ (2 * point)  # The squared distances, less a constant.
        reach = np.linalg.norm(self.vertices[squares.argmin()] - point) + self._longest_edge
        near = (squares <= reach**2 - point @ point).take(self._first_corners)
        a, b, c = (self.vertices[self.faces[np.flatnonzero(near)]] - point).transpose(1, 0, 2)
        normals = unit(np.cross(b - a, c - a))
        feet = normals * dots(a, normals)[:, None]
        inside, options = dots(normals, normals) > 0.5, []
        for start, edge in ((a, b - a), (b, c - b), (c, a - c)):
            inside &= dots(np.cross(edge, feet - start), normals) >= 0
            along = np.clip(-dots(start, edge) / np.maximum(dots(edge, edge), 1e-30), 0, 1)
            options.append(start + along[:, None] * edge)
        found = np.vstack([feet[inside], *options])
        return point + found[dots(found, found).argmin()]

    @cached_property
    def _squares(self) -> np.ndarray:
        return dots(self.vertices, self.vertices)

    @cached_property
    def _first_corners(self) -> np.ndarray:
        return self.faces[:, 0].copy()

    @cached_property
    def _longest_edge(self) -> float:
        steps = np.subtract(*self.vertices.take(self.topology.edges, axis=0))
        return float(np.sqrt(dots(steps, steps).max()))


def joined(meshes: list[Mesh]) -> Surface:
    """Several meshes as one."""
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]
    return Surface(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces))
