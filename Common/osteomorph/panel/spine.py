"""SpineFlock's panel."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from osteomorph.core import colours
from osteomorph.panel import views
from osteomorph.panel.tables import legend_html
from osteomorph.panel.translation import translated
from osteomorph.panel.widget import AnalysisWidget
from osteomorph.scene.case import Case
from osteomorph.scene.items import Curve
from osteomorph.scene.mrml import Node
from osteomorph.scene.spine import FRAME_AXIS, MARKS, OVERLAY
from osteomorph.spine.settings import AXIS, HEAD, LEGEND, LESION, LEVELS, RULER

_PLOTS = ("spacing", "canal_width", "curvature", "f_score")


class Clicks:
    """Collects clicks in the views with a markup of its own, which it then removes.

    `on_done` gets their positions (n, 3) when placing ends, if there are at least `least`.
    """

    def __init__(
        self, kind: str, least: int, most: int, on_done: Callable[[np.ndarray | None], None]
    ) -> None:
        self._least, self._most, self._on_done = least, most, on_done
        scene = slicer.mrmlScene
        self.node = scene.CreateNodeByClass(f"vtkMRMLMarkups{kind}Node")
        self.node.UnRegister(None)
        self.node.SetSaveWithScene(False)
        self.node.SetName(_("click"))
        scene.AddNode(self.node).CreateDefaultDisplayNodes()
        display = self.node.GetDisplayNode()
        display.SetSaveWithScene(False)
        display.SetPointLabelsVisibility(False)
        display.SetPropertiesLabelVisibility(False)
        display.SetGlyphScale(1.5)
        selection = slicer.app.applicationLogic().GetSelectionNode()
        selection.SetReferenceActivePlaceNodeClassName(self.node.GetClassName())
        selection.SetActivePlaceNodeID(self.node.GetID())
        self._interaction = slicer.app.applicationLogic().GetInteractionNode()
        self._interaction.SwitchToPersistentPlaceMode()
        # The markup must outlive the event that reports its point.
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._check)
        events = (
            (self.node, self.node.PointPositionDefinedEvent),
            (self._interaction, self._interaction.InteractionModeChangedEvent),
        )
        self._observed = [
            (n, n.AddObserver(event, lambda *event: self._timer.start(0))) for n, event in events
        ]

    def _check(self) -> None:
        placed = self.node.GetNumberOfDefinedControlPoints()
        if placed >= self._most or self._interaction.GetCurrentInteractionMode() != self._interaction.Place:
            positions = np.array([self.node.GetNthControlPointPositionWorld(at) for at in range(placed)])
            self._on_done(positions if placed >= self._least else None)

    def stop(self) -> None:
        for node, tag in self._observed:
            node.RemoveObserver(tag)
        self._timer.stop()
        self._interaction.SwitchToViewTransformMode()
        if self.node.GetScene():
            slicer.mrmlScene.RemoveNode(self.node)


class SpinePanel(AnalysisWidget):
    clicks: Clicks | None = None
    _tool: Any = None
    _browser: Node | None = None

    def setup_module(self) -> None:
        ui, logic = self.ui, self.logic
        ui.levelBox.addItems(LEVELS)
        ui.levelBox.currentText = "T12"
        tools = (
            (ui.drawButton, "Curve", 2, 100, logic.set_axis),
            (ui.toggleButton, "Fiducial", 1, 1, lambda node, at: logic.toggle(node, at[0])),
            (
                ui.nameButton,
                "Fiducial",
                1,
                1,
                lambda node, at: logic.name_vertebra(node, ui.levelBox.currentText, at[0]),
            ),
            (ui.headButton, "Fiducial", 1, 1, lambda node, at: logic.mark(node, HEAD, at[0])),
            (ui.lesionButton, "Fiducial", 1, 1, lambda node, at: logic.mark(node, LESION, at[0])),
            (ui.rulerButton, "Line", 2, 2, self._set_ruler),
        )
        for tool in tools:
            self._connect_tool(*tool)
        ui.confirmButton.clicked.connect(self._confirm)
        ui.frameButton.clicked.connect(self._measure_this_frame)
        ui.overlayBox.toggled.connect(self._show_frame)
        ui.plotBox.connect("activated(int)", self._show_plot)
        ui.inputSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._stop_tool)
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.StartCloseEvent, self._stop_tool)

    def cleanup(self) -> None:
        self._stop_tool()
        self.ui.inputSelector.disconnect("currentNodeChanged(vtkMRMLNode*)", self._stop_tool)
        super().cleanup()

    def exit(self) -> None:
        self._stop_tool()

    def refresh_module(self, case: Case | None) -> None:
        ui, record = self.ui, case.get("record") if case else {}
        ui.drawButton.enabled = self.input_node() is not None
        for button in (ui.toggleButton, ui.nameButton, ui.headButton, ui.lesionButton, ui.rulerButton):
            button.enabled = bool(case)
        level = record.get("lesion", {}).get("unconfirmed_level")
        ui.confirmButton.enabled = bool(level)
        ui.confirmButton.text = (
            _("Confirm the count to {level}").format(level=level) if level else _("Confirm the count")
        )
        chosen = ui.plotBox.currentData
        ui.plotBox.clear()
        for key in _PLOTS:
            if case and (chart := case.node(key)):
                ui.plotBox.addItem(translated(chart.GetTitle()), key)
        ui.plotBox.currentIndex = max(0, ui.plotBox.findData(chosen))
        self.removeObservers(self._show_frame)
        self._browser = self.logic.browser(case.input) if case and case.node(FRAME_AXIS) else None
        if self._browser:
            self.addObserver(self._browser, "ModifiedEvent", self._show_frame)
        self._frames = record.get("frames", [])
        self._show_frame()

    def arrange_views(self, case: Case, result: Any) -> None:
        if manager := slicer.app.layoutManager():
            views.set_layout(views.IMAGE_OVER_PLOT)
            views.show_in_slices(case.input, ["Red"], face_on=True)
            picture, row, view = result.picture, result.row, manager.sliceWidget("Red").mrmlSliceNode()
            low, high = row.axis.min(axis=0), row.axis.max(axis=0)
            wanted = (high - low + 7 * row.pitch) * np.linalg.norm(picture.ijk_to_ras[:3, :2], axis=0)
            *shown, depth = view.GetFieldOfView()
            view.SetFieldOfView(*np.multiply(shown, (wanted / shown).max()), depth)
            view.JumpSliceByCentering(*picture.to_ras((low + high) / 2, result.frame))
        self._show_frame()
        self._show_plot()

    def _show_plot(self, *event: Any) -> None:
        if (case := self.current_case()) and (chart := case.node(self.ui.plotBox.currentData)):
            views.show_plot(chart)

    def _show_frame(self, *event: Any) -> None:
        """The measurements on their own frame, and on any other that frame's axis alone."""
        ui, case = self.ui, self.current_case()
        entries = {
            _("axis"): colours.YELLOW,
            _("vertebral body"): colours.SKY,
            _("posterior row"): colours.PURPLE,
            _("gap"): colours.VERMILION,
            _("your mark"): colours.ORANGE,
        }
        entries |= LEGEND if ui.overlayBox.checked else {}
        ui.legendLabel.text = legend_html(entries)
        if not case:
            return
        frame = self._browser.GetSelectedItemNumber() if self._browser else case.get("frame")
        measured = frame == case.get("frame")
        ui.frameButton.visible = not measured
        if self._browser and (curve := case.node(FRAME_AXIS)):
            for key in (AXIS, MARKS, "vertebrae", "posterior", "gaps"):
                if node := case.node(key):
                    node.SetDisplayVisibility(measured)
            axis = None if measured or not 0 <= frame < len(self._frames) else self._frames[frame]["axis_px"]
            curve.SetDisplayVisibility(bool(axis))
            if axis:
                to_ras = np.array(case.get("pixels_to_ras"))[:3]
                points = np.array([*axis[:-4:8], axis[-1]]) @ to_ras[:, :2].T + to_ras[:, 3]
                Curve(FRAME_AXIS, "", points, editable=False).fill(curve)
        if (manager := slicer.app.layoutManager()) and (overlay := case.node(OVERLAY)):
            layers = manager.sliceWidget("Red").mrmlSliceCompositeNode()
            layers.SetLabelVolumeID(overlay.GetID() if measured and ui.overlayBox.checked else None)

    def _measure_this_frame(self) -> None:
        if self._browser:
            frame = self._browser.GetSelectedItemNumber()
            self.settings.show(dataclasses.replace(self.settings.read(), frame=frame))
            self.apply(arrange=False)

    def _connect_tool(self, button: Any, kind: str, least: int, most: int, use: Callable[..., None]) -> None:
        def finish(positions: np.ndarray | None) -> None:
            self._stop_tool()
            if positions is not None:
                with self.errors_shown():
                    self.ensure_dependencies()
                    use(self.input_node(), positions)
                    self.apply(arrange=not self.ui.resultBox.visible)
                if button is self.ui.toggleButton:
                    button.click()

        def start(checked: bool) -> None:
            self._stop_tool()
            if checked:
                if not self.ui.resultBox.visible:
                    views.show_in_slices(self.input_node(), ["Red"], face_on=True)
                elif self._browser and (case := self.current_case()):
                    self._browser.SetSelectedItemNumber(case.get("frame"))
                self.clicks, self._tool = Clicks(kind, least, most, finish), button
                button.checked = True

        button.connect("clicked(bool)", start)

    def _stop_tool(self, *event: Any) -> None:
        if self.clicks:
            self.clicks.stop()
            self._tool.checked = False
        self.clicks = None

    def _set_ruler(self, node: Node, ends: np.ndarray) -> None:
        for name, position in zip(RULER, ends, strict=True):
            self.logic.mark(node, name, position)

    def _confirm(self) -> None:
        with self.errors_shown():
            self.ensure_dependencies()
            self.logic.confirm_count(self.input_node())
            self.apply(arrange=False)
