"""CVMStaging's panel."""

from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from osteomorph.core.geometry import unit
from osteomorph.cvm.settings import COLOURS, CvmTrainingSettings
from osteomorph.panel import views
from osteomorph.panel.tables import legend_html
from osteomorph.panel.training import TrainingSection
from osteomorph.panel.widget import AnalysisWidget
from osteomorph.scene.case import Case


class CvmPanel(AnalysisWidget):
    def setup_module(self) -> None:
        ui = self.ui
        self.training = TrainingSection(self, {"cvm": CvmTrainingSettings})
        ui.openButton.clicked.connect(self._choose_file)
        ui.activationBox.toggled.connect(self._show_activation)
        ui.namesBox.toggled.connect(self._show_names)
        ui.rulerButton.clicked.connect(self._place_ruler)
        ui.editButton.clicked.connect(self._edit_outlines)
        ui.visitsButton.clicked.connect(self._plot_visits)
        ui.legendLabel.text = legend_html(COLOURS)

    def cleanup(self) -> None:
        self.training.stop()
        super().cleanup()

    def refresh_module(self, case: Case | None) -> None:
        self._show_activation(self.ui.activationBox.checked)
        self._show_names(self.ui.namesBox.checked)

    def arrange_views(self, case: Case, result: Any) -> None:
        from osteomorph.cvm.outlines import bounds

        views.set_layout(views.IMAGE_BESIDE_PLOT)
        views.show_in_slices(case.node("projection") or case.input, ("Red",))
        views.show_plot(case.nodes()["probabilities"])
        # Face on and upright, as the file shows it, around the neck.
        right, up = unit(result.picture.ijk_to_ras[:3, :2].T * [[1], [-1]])
        corners = result.picture.to_ras(bounds(result.points, 0.45))
        views.slice_through("Red", corners.mean(axis=0), right, up, abs((corners[1] - corners[0]) @ up))

    def open_file(self, path: str) -> None:
        """Load and stage a file as the command does. Slicer's own reader ignores EXIF rotation."""
        with self.errors_shown():
            self.ensure_dependencies()
            node = self.logic.load(path)
            self.select(node)
            views.show_in_slices(node, ("Red",), face_on=True)
            self.apply()

    def _choose_file(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.parent, _("Open a radiograph")):
            self.open_file(path)

    def _node(self, key: str) -> Any:
        case = self.current_case()
        return case and case.node(key)

    def _show_activation(self, visible: bool) -> None:
        if not (manager := slicer.app.layoutManager()):
            return
        layers = manager.sliceWidget("Red").mrmlSliceCompositeNode()
        heat = self._node("activation")
        if visible and heat:
            display = heat.GetDisplayNode()
            display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeFilePlasma.txt")
            display.AutoWindowLevelOff()
            display.SetWindowLevelMinMax(0.2, 1)
            display.SetThreshold(0.2, 2)
            display.ApplyThresholdOn()
            layers.SetForegroundVolumeID(heat.GetID())
            layers.SetForegroundOpacity(0.45)
            views.add_legend(heat, _("Evidence")).SetSize(0.08, 0.3)
        elif layers.GetForegroundVolumeID() in self._activation_maps():
            layers.SetForegroundVolumeID(None)

    def _activation_maps(self) -> list[str]:
        cases = Case.all(slicer.mrmlScene, self.logic.analysis.module)
        return [node.GetID() for case in cases if (node := case.node("activation"))]

    def _show_names(self, visible: bool) -> None:
        if landmarks := self._node("landmarks"):
            landmarks.GetDisplayNode().SetPointLabelsVisibility(visible)

    def _place_ruler(self) -> None:
        if ruler := self._node("ruler"):
            ruler.RemoveAllControlPoints()
            slicer.modules.markups.logic().SetActiveList(ruler)
            slicer.app.applicationLogic().GetInteractionNode().SwitchToSinglePlaceMode()
            if manager := slicer.app.layoutManager():
                manager.sliceWidget("Red").sliceLogic().FitSliceToBackground()

    def _edit_outlines(self) -> None:
        if segments := self._node("vertebrae"):
            views.edit_segments(segments, self._node("projection") or self.input_node())

    def _plot_visits(self) -> None:
        with self.errors_shown():
            views.show_plot(self.logic.plot_visits(self.ui.visitsSelector.checkedNodes()))
            self.refresh()
