"""What a BoneCurvature result shows in a scene."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from osteomorph.bone import surface as meshes
from osteomorph.bone.regions import outlines
from osteomorph.bone.result import BoneResult
from osteomorph.core.colours import YELLOW, Colour
from osteomorph.core.errors import Refusal
from osteomorph.core.mesh import Mesh
from osteomorph.scene.items import Item, Points, Surface
from osteomorph.scene.meshes import mesh_from_polydata, to_polydata
from osteomorph.scene.mrml import Node

HIGHLIGHT = YELLOW
_WHITE = (1.0, 1.0, 1.0)
_COLOUR_TABLE = "vtkMRMLColorTableNodeFileDivergingBlueRed.txt"
#: Lifts what is drawn on the surface clear of it.
_LIFT_MM = 0.15


@dataclass
class CurvatureModel(Surface):
    """The maps as point arrays, and each face's region number as the cell array `region`."""

    face_ids: np.ndarray = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        regions = numpy_to_vtk(self.face_ids, deep=True)
        regions.SetName("region")
        self.polydata.GetCellData().AddArray(regions)


@dataclass
class Overlay(Item):
    """A model in one colour that is only looked at: a dragged landmark passes through it."""

    polydata: vtkPolyData
    colour: Colour
    line_width: int = 2
    node_class = "vtkMRMLModelNode"

    def fill(self, node: Node) -> None:
        node.SetAndObservePolyData(self.polydata)
        node.SetSelectable(False)
        display = node.GetDisplayNode()
        display.SetColor(*self.colour)
        display.SetLineWidth(self.line_width)
        display.SetLighting(self.polydata.GetNumberOfPolys() > 0)


class SavedOverlay(Overlay):
    suffix = ".vtp"


def map_items(result: BoneResult) -> list[Item]:
    surface = result.map.surface
    edges = outlines(surface, result.regions)
    lifted = surface.vertices[edges] + _LIFT_MM * surface.normals[edges]
    return [
        CurvatureModel(
            "curvature",
            "curvature",
            surface,
            scalars={name: values.astype(np.float32) for name, values in result.map.arrays().items()},
            scalar_range=(-1, 1),
            colour_table=_COLOUR_TABLE,
            face_ids=result.regions.face_ids,
        ),
        Overlay("outlines", "region outlines", _lines(lifted), (0.1, 0.1, 0.1)),
    ]


def anatomy_items(result: BoneResult) -> list[Item]:
    items = [highlight_item(None)]
    if result.bones:
        items.append(Points("landmarks", "landmarks", result.labelled_landmarks(), _WHITE))
        segments = np.vstack([segment for bone in result.bones for segment in bone.guides()])
        items.append(SavedOverlay("axes", "axes and planes", _lines(segments), _WHITE, 3))
    return items


def highlight_item(region: meshes.Surface | None) -> Item:
    polydata = vtkPolyData()
    if region:
        polydata = to_polydata(Mesh(region.vertices + _LIFT_MM * region.normals, region.faces))
    return Overlay("highlight", "chosen region", polydata, HIGHLIGHT)


def region_mesh(curvature_model: Any, region_id: int) -> meshes.Surface:
    """One region, read from the model, so that it needs no new run after a scene is reopened."""
    polydata = curvature_model and curvature_model.GetPolyData()
    ids = polydata and polydata.GetCellData().GetArray("region")
    if not ids or region_id < 1 or not (chosen := vtk_to_numpy(ids) == region_id).any():
        raise Refusal(f"There is no region {region_id}. Press Apply, and choose one from the table.")
    mesh = mesh_from_polydata(polydata)
    return meshes.Surface(mesh.vertices, mesh.faces).part(chosen)


def _lines(segments: np.ndarray) -> vtkPolyData:
    """Line segments (count, 2, 3)."""
    polydata, cells = to_polydata(Mesh(segments.reshape(-1, 3), np.empty((0, 3), int))), vtkCellArray()
    cells.SetData(2, numpy_to_vtkIdTypeArray(np.arange(2 * len(segments), dtype=np.int64), deep=True))
    polydata.SetLines(cells)
    return polydata
