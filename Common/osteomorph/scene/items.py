"""What a result shows, as plain descriptions. Each becomes one node, and one file on export.

They are made off the interface's thread; only `fill` touches the scene.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkTable
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals

from osteomorph.core.colours import BONE, PALETTE, YELLOW, Colour
from osteomorph.core.mesh import Mesh
from osteomorph.core.result import Table
from osteomorph.core.tables import spreadsheet_text
from osteomorph.core.volume import Volume
from osteomorph.scene.meshes import to_polydata
from osteomorph.scene.mrml import Node, fill_image, to_vtk_matrix
from osteomorph.scene.segments import set_segment


@dataclass
class Item(ABC):
    """`key` names the file, and the node's role in its case; `title` is what the user reads."""

    key: str
    title: str
    visible: bool = field(default=True, kw_only=True)
    node_class: ClassVar[str]
    suffix: ClassVar[str | None] = None

    def add_display(self, node: Node) -> None:
        node.CreateDefaultDisplayNodes()

    @abstractmethod
    def fill(self, node: Node) -> None:
        """Replace the node's content with this item's."""


@dataclass
class Points(Item):
    """Named landmarks in RAS mm. One that is None stays unplaced, for the user to place."""

    positions: dict[str, np.ndarray | None]
    colour: Colour = YELLOW
    editable: bool = True
    labelled: bool = True
    glyph_percent: float = 2.0
    in_slices: bool = True
    node_class = "vtkMRMLMarkupsFiducialNode"
    suffix = ".mrk.json"

    def fill(self, node: Node) -> None:
        node.RemoveAllControlPoints()
        for name, position in self.positions.items():
            index = node.AddControlPoint([0.0] * 3 if position is None else list(position), name)
            if position is None:
                node.UnsetNthControlPointPosition(index)
        display = _style_markups(node, self.colour, self.editable, self.labelled)
        display.SetGlyphScale(self.glyph_percent)
        display.SetVisibility2D(self.in_slices)


@dataclass
class Curve(Item):
    """A smooth curve through control `points` (n, 3) in RAS mm. Its correction is named by `key`."""

    points: np.ndarray
    colour: Colour = YELLOW
    editable: bool = True
    node_class = "vtkMRMLMarkupsCurveNode"
    suffix = ".mrk.json"

    def fill(self, node: Node) -> None:
        points = vtkPoints()
        points.SetData(numpy_to_vtk(np.asarray(self.points, float), deep=True))
        node.SetControlPointPositionsWorld(points)
        for index in range(len(self.points)):
            node.SetNthControlPointLabel(index, f"{self.key}-{index + 1}")
        display = _style_markups(node, self.colour, self.editable, labelled=False)
        display.SetGlyphScale(1.0)
        display.SetLineThickness(0.6)


@dataclass
class ClosedCurve(Curve):
    node_class = "vtkMRMLMarkupsClosedCurveNode"


def _style_markups(node: Node, colour: Colour, editable: bool, labelled: bool) -> Node:
    node.SetLocked(not editable)
    display = node.GetDisplayNode()
    display.SetSelectedColor(*colour)
    display.SetPointLabelsVisibility(labelled)
    display.SetPropertiesLabelVisibility(False)
    display.SetTextScale(2.5)
    return display


@dataclass
class Surface(Item):
    """A mesh. The first of `scalars` (a value a vertex, by name) colours it over `scalar_range`."""

    mesh: Mesh
    colour: Colour = BONE
    scalars: dict[str, np.ndarray] = field(default_factory=dict)
    scalar_range: tuple[float, float] | None = None
    colour_table: str = "vtkMRMLColorTableNodeFileViridis.txt"
    opacity: float = 1.0
    node_class = "vtkMRMLModelNode"
    suffix = ".vtp"

    def __post_init__(self) -> None:
        normals = vtkPolyDataNormals()
        normals.SplittingOff()
        normals.ConsistencyOff()
        normals.SetInputData(to_polydata(self.mesh, self.scalars))
        normals.Update()
        self.polydata = normals.GetOutput()

    def fill(self, node: Node) -> None:
        node.SetAndObservePolyData(self.polydata)
        display = node.GetDisplayNode()
        display.SetColor(*self.colour)
        display.SetOpacity(self.opacity)
        display.SetScalarVisibility(bool(self.scalars))
        if self.scalars:
            display.SetActiveScalarName(next(iter(self.scalars)))
            if node.GetScene().GetNodeByID(self.colour_table):
                display.SetAndObserveColorNodeID(self.colour_table)
            if self.scalar_range:
                display.SetScalarRangeFlag(display.UseManualScalarRange)
                display.SetScalarRange(*self.scalar_range)


@dataclass
class Segments(Item):
    """Binary masks by name, all on one grid or on whole-voxel crops of it. The user may edit them."""

    masks: dict[str, Volume]
    colours: dict[str, Colour]
    hidden_in_3d: tuple[str, ...] = ()
    node_class = "vtkMRMLSegmentationNode"
    suffix = ".seg.nrrd"

    def fill(self, node: Node) -> None:
        node.GetSegmentation().RemoveAllSegments()
        for name, mask in self.masks.items():
            set_segment(node, name, mask, self.colours[name])
        for name in set(self.hidden_in_3d) & set(self.masks):
            node.GetDisplayNode().SetSegmentVisibility3D(name, False)
            node.GetDisplayNode().SetSegmentVisibility2DFill(name, False)


@dataclass
class Image(Item):
    """A derived image: (k, j, i) voxels with their geometry."""

    volume: Volume
    node_class = "vtkMRMLScalarVolumeNode"
    suffix = ".nrrd"

    def fill(self, node: Node) -> None:
        node.SetIJKToRASMatrix(to_vtk_matrix(self.volume.ijk_to_ras))
        node.SetAndObserveImageData(fill_image(vtkImageData(), self.volume.array))


@dataclass
class Transform(Item):
    """A linear transform from RAS, offered to the user and applied to nothing."""

    matrix: np.ndarray
    node_class = "vtkMRMLLinearTransformNode"
    suffix = ".tfm"

    def fill(self, node: Node) -> None:
        node.SetMatrixTransformToParent(to_vtk_matrix(self.matrix))


@dataclass
class TextTable(Item):
    table: Table
    node_class = "vtkMRMLTableNode"

    def fill(self, node: Node) -> None:
        table = vtkTable()
        for at, name in enumerate(self.table.columns):
            column = vtkStringArray()
            column.SetName(name)
            for row in self.table.rows:
                column.InsertNextValue(row[at] if _is_number(row[at]) else spreadsheet_text(row[at]))
            table.AddColumn(column)
        node.SetAndObserveTable(table)
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)


def _is_number(text: str) -> bool:
    return text.lstrip("+-").replace(".", "", 1).isdigit()


@dataclass
class Series:
    """One line of a plot, or with `joined` off, its points alone."""

    name: str
    x: np.ndarray
    y: np.ndarray
    colour: Colour | None = None
    joined: bool = True


@dataclass
class Plot(Item):
    """One of Slicer's own plots."""

    x_label: str
    y_label: str
    series: list[Series]
    node_class = "vtkMRMLPlotChartNode"

    def fill(self, node: Node) -> None:
        remove_series(node)
        scene = node.GetScene()
        for at, series in enumerate(self.series):
            # VTK logs an error when it draws a series of fewer than two points.
            known = np.flatnonzero(np.isfinite(series.y))
            if not len(known):
                continue
            rows = known.repeat(2) if len(known) == 1 else slice(None)
            table = scene.AddNewNodeByClass("vtkMRMLTableNode", series.name)
            table.SetHideFromEditors(True)
            for name, values in (("x", series.x), ("y", series.y)):
                column = numpy_to_vtk(np.asarray(values, float)[rows], deep=True)
                column.SetName(name)
                table.AddColumn(column)
            line = scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode", series.name)
            line.SetAndObserveTableNodeID(table.GetID())
            line.SetXColumnName("x")
            line.SetYColumnName("y")
            line.SetPlotType(line.PlotTypeScatter)
            line.SetLineStyle(line.LineStyleSolid if series.joined else line.LineStyleNone)
            line.SetMarkerStyle(line.MarkerStyleNone if series.joined else line.MarkerStyleCircle)
            line.SetColor(*(series.colour or PALETTE[at % len(PALETTE)]))
            node.AddAndObservePlotSeriesNodeID(line.GetID())
        node.SetTitle(self.title[:1].upper() + self.title[1:])
        node.SetLegendVisibility(len(self.series) > 1)
        node.SetLegendFontSize(12)
        node.SetXAxisTitle(self.x_label)
        node.SetYAxisTitle(self.y_label)


def remove_series(node: Node) -> None:
    """Remove the series and tables that only this chart uses. Other nodes have none."""
    if node.IsA(Plot.node_class):
        lines = [node.GetNthPlotSeriesNode(at) for at in range(node.GetNumberOfPlotSeriesNodes())]
        node.RemoveAllPlotSeriesNodeIDs()
        for line in filter(None, lines):
            for part in filter(None, (line.GetTableNode(), line)):
                node.GetScene().RemoveNode(part)
