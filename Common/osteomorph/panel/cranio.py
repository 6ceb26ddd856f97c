"""CranioSuture's panel."""

from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from osteomorph.cranio.names import COLOURS, FUSED, FUSED_COLOUR, spoken
from osteomorph.cranio.shape.settings import SeveritySettings, SubtypeSettings
from osteomorph.panel import views
from osteomorph.panel.tables import legend_html
from osteomorph.panel.training import TrainingSection
from osteomorph.panel.widget import AnalysisWidget
from osteomorph.scene.case import Case

_MAPS = ("change-map", "score-map")


class CranioPanel(AnalysisWidget):
    def setup_module(self) -> None:
        self.ui.inputSelector.setNodeTypeLabel(_("head"), "vtkMRMLScalarVolumeNode")
        self.ui.thicknessBox.toggled.connect(self._show_thickness)
        self.ui.outlineBox.toggled.connect(self._show_outlines)
        self.ui.scoreBox.clicked.connect(lambda checked: self._show_map("score-map" if checked else None))
        self.ui.changeBox.clicked.connect(lambda checked: self._show_map("change-map" if checked else None))
        self.training = TrainingSection(self, {"severity": SeveritySettings, "subtype": SubtypeSettings})
        self.ui.placeButton.clicked.connect(self.place_landmark)
        self.ui.editButton.clicked.connect(self._edit_segments)
        self.ui.legendLabel.text = legend_html(
            {spoken(name): colour for name, colour in COLOURS.items()} | {FUSED: FUSED_COLOUR}
        )

    def cleanup(self) -> None:
        self.training.stop()
        super().cleanup()

    def refresh_module(self, case: Case | None) -> None:
        nodes = case.nodes() if case else {}
        self.ui.suturePart.visible = "skull" in nodes
        for box, key in ((self.ui.thicknessBox, "thickness"), (self.ui.outlineBox, "symmetry-plane")):
            box.checked = key in nodes and bool(nodes[key].GetDisplayVisibility())
        for box, key in ((self.ui.scoreBox, "score-map"), (self.ui.changeBox, "change-map")):
            box.visible = key in nodes
            box.checked = key in nodes and bool(nodes[key].GetDisplayVisibility())
            if box.checked:
                views.add_legend(nodes[key], nodes[key].GetDisplayNode().GetActiveScalarName())
        self.ui.editButton.visible = "segments" in nodes
        # A refused surface has landmarks to place too.
        case = self.current_case()
        landmarks = case and case.node("landmarks")
        self.ui.placeButton.enabled = bool(landmarks and landmarks.GetNumberOfUndefinedControlPoints())

    def arrange_views(self, case: Case, result: Any) -> None:
        views.set_layout(views.OVERVIEW)
        for other in Case.all(slicer.mrmlScene, self.logic.analysis.module):
            if not other.input.IsA("vtkMRMLVolumeNode"):
                other.input.SetDisplayVisibility(other.input is case.input)
        if not (projection := case.node("projection")):
            self._arrange_surface(case, result)
            return
        frame, upright = result.pose.frame, result.pose.frame.pitched(-25)
        views.show_in_slices(case.input, ("Yellow",))
        views.slice_through(
            "Yellow", frame.centre, -upright.axes[1], upright.axes[2], 3.4 * result.skull.cavity.radius
        )
        views.show_in_slices(projection, ("Red",), face_on=True)
        projection.GetDisplayNode().AutoWindowLevelOff()
        projection.GetDisplayNode().SetWindowLevelMinMax(0, projection.GetImageData().GetScalarRange()[1])
        views.show_plot(case.nodes()["widths"])
        views.look_at(
            frame.centre,
            frame.directions(45, -35),
            frame.directions(135, 0),
            1.5 * result.skull.cavity.radius,
        )

    def _arrange_surface(self, case: Case, result: Any) -> None:
        self._show_map(next((key for key in _MAPS if case.node(key)), None))
        # A landmark that is found may lie just under the surface.
        case.nodes()["landmarks"].GetDisplayNode().SetOccludedVisibility(True)
        if display := case.input.GetDisplayNode():
            display.SetVisibility2D(True)
        if (nasion := result.landmarks["nasion"]) is not None:
            to_ras = result.head.any_frame()
            (right, front, up), origin = to_ras[:3, :3].T, to_ras[:3, 3]
            size = float(np.linalg.norm(nasion - origin))
            views.slice_through("Red", origin, right, front, 3 * size)
            views.slice_through("Yellow", origin + 0.3 * size * up, -front, up, 3.4 * size)
            views.look_at(origin + 0.4 * size * up, front - right + 0.6 * up, up, 1.6 * size)

    def _show_map(self, shown: str | None) -> None:
        """Colour the head by one of `_MAPS`, beside the score's plot; or by none."""
        if case := self.current_case():
            for key in _MAPS:
                self._show(key == shown, key)
            if chart := case.node("severity" if shown else "widths") or case.node("severity"):
                views.show_plot(chart)
            self.refresh_module(case)

    def _show(self, visible: bool, *keys: str) -> None:
        case = self.current_case()
        for key in keys:
            if node := case and case.node(key):
                node.SetDisplayVisibility(visible)

    def _show_thickness(self, visible: bool) -> None:
        self._show(visible, "thickness")
        self._show(not visible, "skull")
        if visible and (case := self.current_case()) and (model := case.node("thickness")):
            views.add_legend(model, _("Thickness (mm)"))

    def _show_outlines(self, visible: bool) -> None:
        self._show(visible, "symmetry-plane", "circumference")

    def _edit_segments(self) -> None:
        if (case := self.current_case()) and (segments := case.node("segments")):
            views.edit_segments(segments, case.input)
