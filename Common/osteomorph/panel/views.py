"""Laying out Slicer's views and centring them on a result. Without a main window these do nothing."""

from collections.abc import Sequence

import numpy as np
import slicer
from vtkmodules.vtkCommonMath import vtkMatrix3x3

from osteomorph.core.geometry import affine
from osteomorph.scene.mrml import Node, to_vtk_matrix

_THREE_D = '<view class="vtkMRMLViewNode" singletontag="1"/>'
_PLOT = '<view class="vtkMRMLPlotViewNode" singletontag="PlotView1"/>'
_RED, _YELLOW = (f'<view class="vtkMRMLSliceNode" singletontag="{name}"/>' for name in ("Red", "Yellow"))


def _split(direction: str, first: str, second: str, first_percent: int) -> str:
    parts = ((first, first_percent), (second, 100 - first_percent))
    items = "".join(f'<item splitSize="{10 * percent}">{part}</item>' for part, percent in parts)
    return f'<layout type="{direction}" split="true">{items}</layout>'


OVERVIEW, IMAGE_OVER_PLOT, IMAGE_BESIDE_PLOT = "Overview", "ImageOverPlot", "ImageBesidePlot"
#: Layouts that Slicer lacks, with the numbers by which saved scenes know them.
_LAYOUTS = {
    OVERVIEW: (
        7301,
        _split(
            "horizontal", _split("vertical", _THREE_D, _PLOT, 65), _split("vertical", _RED, _YELLOW, 50), 58
        ),
    ),
    IMAGE_OVER_PLOT: (7302, _split("vertical", _RED, _PLOT, 70)),
    IMAGE_BESIDE_PLOT: (7303, _split("horizontal", _RED, _PLOT, 60)),
}


def register_layouts() -> None:
    """Called at start-up, so that a scene saved in one of our layouts opens in it."""
    if manager := slicer.app.layoutManager():
        layouts = manager.layoutLogic().GetLayoutNode()
        for number, description in _LAYOUTS.values():
            if not layouts.IsLayoutDescription(number):
                layouts.AddLayoutDescription(number, description)


def set_layout(name: str) -> None:
    """`name` is one of ours, or completes a constant of vtkMRMLLayoutNode, such as `FourUpView`."""
    if manager := slicer.app.layoutManager():
        register_layouts()
        manager.setLayout(
            _LAYOUTS[name][0]
            if name in _LAYOUTS
            else getattr(slicer.vtkMRMLLayoutNode, f"SlicerLayout{name}")
        )


def slice_through(
    view: str, centre: np.ndarray, rightwards: np.ndarray, up: np.ndarray, size_mm: float
) -> None:
    """Turn a slice view to the plane of two unit RAS vectors, and show `size_mm` of it about `centre`."""
    if manager := slicer.app.layoutManager():
        node = manager.sliceWidget(view).mrmlSliceNode()
        axes = np.array([rightwards, up, np.cross(rightwards, up)])
        # With a name, since Slicer logs an error on opening a scene whose view has an unnamed plane.
        rotation = vtkMatrix3x3()
        rotation.DeepCopy(axes.T.ravel().tolist())
        if node.HasSliceOrientationPreset("Result"):
            node.RemoveSliceOrientationPreset("Result")
        node.AddSliceOrientationPreset("Result", rotation)
        node.GetSliceToRAS().DeepCopy(to_vtk_matrix(affine(axes, centre)))
        width, height, depth = node.GetFieldOfView()
        node.SetFieldOfView(
            size_mm * width / min(width, height), size_mm * height / min(width, height), depth
        )
        node.SetXYZOrigin(0, 0, 0)
        node.UpdateMatrices()


def show_in_slices(
    volume: Node, views: Sequence[str] = ("Red", "Yellow", "Green"), face_on: bool = False
) -> None:
    """Fit a volume to slice views. `face_on` turns them to a flat image's own plane."""
    if manager := slicer.app.layoutManager():
        for name in views:
            logic = manager.sliceWidget(name).sliceLogic()
            logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
            logic.GetSliceNode().SetOrientationToDefault()
            if face_on:
                logic.RotateSliceToLowestVolumeAxes()
            logic.FitSliceToBackground()


def look_at(centre: np.ndarray, towards_camera: np.ndarray, up: np.ndarray, radius_mm: float) -> None:
    """Aim the 3D view so that a sphere about `centre` (RAS mm) fills it."""
    if manager := slicer.app.layoutManager():
        view = manager.threeDWidget(0).threeDView()
        view.mrmlViewNode().SetBoxVisible(False)
        view.mrmlViewNode().SetAxisLabelsVisible(False)
        camera = view.cameraNode()
        distance = radius_mm / np.sin(np.radians(camera.GetViewAngle() / 2))
        camera.SetFocalPoint(*centre)
        camera.SetPosition(*(centre + distance * towards_camera / np.linalg.norm(towards_camera)))
        camera.SetViewUp(*up)
        camera.SetParallelScale(radius_mm)
        camera.ResetClippingRange()


def show_plot(chart: Node) -> None:
    """Show a chart in the layout's first plot view."""
    if (manager := slicer.app.layoutManager()) and manager.plotViewCount:
        manager.plotWidget(0).mrmlPlotViewNode().SetPlotChartNodeID(chart.GetID())


def edit_segments(segmentation: Node, source: Node) -> None:
    """Open the Segment Editor on a segmentation, over the volume `source`."""
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(source)


def add_legend(model: Node, title: str) -> Node:
    """Give a model that scalars colour a legend, which shows while the model does."""
    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(model)
    legend.SetTitleText(title.replace(", ", ",\n").replace(" (", "\n("))
    legend.SetLabelFormat("%.2g")
    legend.SetSize(0.08, 0.35)
    for text in (legend.GetTitleTextProperty(), legend.GetLabelTextProperty()):
        text.SetFontSize(6)
    return legend
