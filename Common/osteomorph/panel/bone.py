"""BoneCurvature's panel."""

from pathlib import Path
from typing import Any

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import vtk_to_numpy

from osteomorph.bone.settings import THRESHOLDS
from osteomorph.core.errors import Refusal
from osteomorph.panel import views
from osteomorph.panel.process import CommandProcess
from osteomorph.panel.tables import fill_table
from osteomorph.panel.widget import AnalysisWidget
from osteomorph.scene.case import Case
from osteomorph.scene.mrml import Node

_SLIDERS = {"ridge_percentile": "ridgeSlider", "pit_percentile": "pitSlider"}


def _maps() -> dict[str, str]:
    return {
        "k_c_shifted": _("Shape index, mean-shifted"),
        "k_c": _("Shape index"),
        "mean": _("Mean curvature (1/mm)"),
        "gaussian": _("Gaussian curvature (1/mm²)"),
        "k_max": _("Largest curvature (1/mm)"),
        "k_min": _("Smallest curvature (1/mm)"),
    }


def _segment(node: Node | None, selector: Any) -> str | None:
    return selector.currentSegmentID() or None if node and node.IsA("vtkMRMLSegmentationNode") else None


class BonePanel(AnalysisWidget):
    study: CommandProcess | None = None

    def setup_module(self) -> None:
        ui = self.ui
        ui.mapBox.addItems(list(_maps().values()))
        ui.mapBox.connect("currentIndexChanged(int)", self._show_map)
        ui.otherSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._offer_segments)
        ui.regionTable.itemSelectionChanged.connect(self._highlight)
        ui.regionButton.clicked.connect(self._export_region)
        ui.placeButton.clicked.connect(self.place_landmark)
        ui.studyButton.clicked.connect(self._toggle_study)
        ui.studyReportButton.clicked.connect(self._open_study)
        self._study_report = ""
        # A node that has only just been added is not yet known to the segment selectors.
        self._segment_timer = qt.QTimer()
        self._segment_timer.setSingleShot(True)
        self._segment_timer.timeout.connect(self._offer_segments)
        bandwidth = self.settings.controls["bandwidth"]
        value, bandwidth.decimals = bandwidth.value, 8
        bandwidth.minimum, bandwidth.value = 1e-8, value
        # While a slider moves, each run finishes before the next starts, so that the view keeps up.
        self._threshold_timer = qt.QTimer()
        self._threshold_timer.setInterval(30)
        self._threshold_timer.timeout.connect(self._follow_thresholds)
        for name, slider_name in _SLIDERS.items():
            slider, box = getattr(ui, slider_name), self.settings.controls[name]
            slider.value, slider.toolTip = box.value, box.toolTip
            slider.connect("valueChanged(double)", box.setValue)
            box.connect("valueChanged(double)", slider.setValue)
            box.connect("valueChanged(double)", lambda: self._threshold_timer.start())

    def cleanup(self) -> None:
        self._threshold_timer.stop()
        self._segment_timer.stop()
        self._stop_study()
        super().cleanup()

    def apply(self, arrange: bool = True) -> None:
        ui = self.ui
        if arrange and (node := self.input_node()):
            with self.errors_shown():
                self._offer_segments()
                other = ui.otherSelector.currentNode()
                self.logic.choose(
                    node, _segment(node, ui.segmentSelector), other, _segment(other, ui.otherSegmentSelector)
                )
        super().apply(arrange)

    def refresh_module(self, case: Case | None) -> None:
        ui, node = self.ui, self.input_node()
        choice = self.logic.choice(node) if node and node.GetScene() else None
        ui.otherSelector.setCurrentNode(choice and choice.other_hip)
        self._offer_segments()
        self._segment_timer.start(0)
        if choice:
            for selector, segment in (
                (ui.segmentSelector, choice.segment),
                (ui.otherSegmentSelector, choice.other_segment),
            ):
                if segment:
                    selector.setCurrentSegmentID(segment)
        tables = case.get("tables") if case else []
        regions: Any = next(
            (table for table in tables if table["title"] == "Regions"), {"columns": [], "rows": []}
        )
        was_blocked = ui.regionTable.blockSignals(True)
        fill_table(ui.regionTable, regions["columns"], regions["rows"])
        ui.regionTable.horizontalHeader().stretchLastSection = False
        ui.regionTable.resizeColumnsToContents()
        ui.regionTable.blockSignals(was_blocked)
        ui.regionButton.enabled = False
        landmarks = case and case.node("landmarks")
        ui.placeButton.enabled = bool(landmarks and landmarks.GetNumberOfUndefinedControlPoints())
        self._show_map()

    def arrange_views(self, case: Case, result: Any) -> None:
        choice = self.logic.choice(case.input)
        # The map lies exactly on its input, which would show through it.
        for node, segment in ((case.input, choice.segment), (choice.other_hip, choice.other_segment)):
            if display := node and node.GetDisplayNode():
                display.SetSegmentVisibility3D(segment, False) if segment else display.SetVisibility(False)
        views.set_layout("OneUp3DView")
        points = result.map.surface.vertices
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        right, anterior, superior = result.view_axes()
        outwards = (
            0 if result.bone != "hip" or len(result.bones) == 2 else 1 if result.side == "right" else -1
        )
        radius = 1.05 * np.linalg.norm(points - centre, axis=1).max()
        views.look_at(centre, anterior + 1.5 * outwards * right, superior, radius)

    def _offer_segments(self, *event: Any) -> None:
        ui = self.ui
        for node, selector in (
            (self.input_node(), ui.segmentSelector),
            (ui.otherSelector.currentNode(), ui.otherSegmentSelector),
        ):
            segmentation = node if node and node.IsA("vtkMRMLSegmentationNode") else None
            if selector.currentNode() is not segmentation:
                selector.setCurrentNode(segmentation)
            selector.visible = segmentation is not None

    def _show_map(self, *event: Any) -> None:
        case = self.current_case()
        name, title = list(_maps().items())[self.ui.mapBox.currentIndex]
        model: Any = case and case.node("curvature")
        values = model and model.GetPolyData() and model.GetPolyData().GetPointData().GetArray(name)
        if not values:
            return
        limit = 1 if name.startswith("k_c") else max(np.percentile(np.abs(vtk_to_numpy(values)), 95), 1e-6)
        model.GetDisplayNode().SetActiveScalarName(name)
        model.GetDisplayNode().SetScalarRange(-limit, limit)
        views.add_legend(model, title)

    def _follow_thresholds(self) -> None:
        if self.worker:
            return
        self._threshold_timer.stop()
        case = self.current_case()
        record = case.get("record", {}) if case else {}
        if record.get("status") == "ok" and any(
            abs(record["settings"][name] - self.settings.controls[name].value) > 0.05 for name in _SLIDERS
        ):
            self.apply(arrange=False)

    def _chosen_region(self) -> int | None:
        rows = self.ui.regionTable.selectionModel().selectedRows()
        return int(self.ui.regionTable.item(rows[0].row(), 0).text()) if rows else None

    def _highlight(self) -> None:
        with self.errors_shown():
            self.ui.regionButton.enabled = self._chosen_region() is not None
            self.logic.highlight(self.input_node(), self._chosen_region())

    def _export_region(self) -> None:
        with self.errors_shown():
            model = self.logic.region_model(self.input_node(), self._chosen_region())
            slicer.util.showStatusMessage(_("Added the model {name}.").format(name=model.GetName()), 5000)

    def _toggle_study(self) -> None:
        if self.study:
            self._stop_study()
            self.ui.studyStatus.text = _("Stopped.")
            return
        with self.errors_shown():
            meshes, output = self.ui.studyInput.currentPath, self.ui.studyOutput.currentPath
            if not (meshes and output):
                raise Refusal(_("Choose a folder of meshes and a folder for the results."))
            self.ensure_dependencies()
            options = [f"{each.option}={self.settings.controls[each.name].value}" for each in THRESHOLDS]
            arguments = ["sensitivity", f"--output={output}", *options, "--", meshes]
            self.study = CommandProcess(arguments, self._on_study_line, self._on_study_end)
            self.ui.studyButton.text, self.ui.studyStatus.text = _("Stop"), _("Starting")
            self.ui.studyReportButton.enabled = False

    def _on_study_line(self, line: str) -> None:
        self.ui.studyStatus.text = line
        if line.startswith("Report: "):
            self._study_report = line.removeprefix("Report: ")
            self.ui.studyReportButton.enabled = True

    def _on_study_end(self, status: int, error: str) -> None:
        self._stop_study()
        if error:
            self.ui.studyStatus.text = error

    def _stop_study(self) -> None:
        if self.study:
            self.study.stop()
        self.study = None
        self.ui.studyButton.text = _("Run the analysis")

    def _open_study(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(Path(self._study_report).absolute())))
