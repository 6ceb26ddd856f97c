"""The panel that the four modules share: input, Apply, the answer, corrections, export."""

import dataclasses
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, ClassVar

import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from osteomorph.analyses import RESEARCH_USE
from osteomorph.core.errors import Refusal
from osteomorph.core.files import unused_path
from osteomorph.core.record import error_record
from osteomorph.panel import dependencies
from osteomorph.panel.batch import BatchSection
from osteomorph.panel.module import load_sample
from osteomorph.panel.settings import SettingControls
from osteomorph.panel.tables import tables_html
from osteomorph.panel.translation import translated
from osteomorph.panel.watcher import EditWatcher
from osteomorph.panel.worker import Worker
from osteomorph.scene.case import Case
from osteomorph.scene.logic import AnalysisLogic, Run
from osteomorph.scene.mrml import Node

_SLOTS = ("input", "result", "correction", "extra")


class AnalysisWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    """Binds a Logic to selectors and views.

    The module's own .ui holds `inputPart`, with `inputSelector` in it, and optionally `resultPart`,
    `correctionPart` and `extraPart`. Each is moved to its place in the shared panel, and all the
    widgets of both files are in `self.ui`.
    """

    logic_type: ClassVar[type[AnalysisLogic]]

    def __init__(self, parent: Any = None) -> None:
        VTKObservationMixin.__init__(self)
        self.worker: Worker | None = None
        self._running: Run | None = None
        ScriptedLoadableModuleWidget.__init__(self, parent)

    def setup_module(self) -> None:
        """Connect the module's own widgets."""

    def refresh_module(self, case: Case | None) -> None:
        """Bring the module's own widgets up to date. `case` is None while there is no answer."""

    def arrange_views(self, case: Case, result: Any) -> None:
        """Lay out the views and centre them. Called after Apply, and not after a correction."""

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        self.logic: Any = self.logic_type()
        self._load_ui()
        ui = self.ui
        self.settings = SettingControls(
            self.logic.analysis.settings_type, ui.basicBox.layout(), ui.advancedBox.layout()
        )
        self.batch = BatchSection(self)
        self._watcher = EditWatcher(self._recompute)
        ui.researchLabel.text = translated(RESEARCH_USE)
        ui.inputSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._on_input_changed)
        # The selector stays silent about a change between two nodes of one name.
        ui.inputSelector.connect("nodeActivated(vtkMRMLNode*)", self._on_input_changed)
        ui.sampleButton.clicked.connect(self._load_sample)
        ui.applyButton.clicked.connect(lambda: self.apply())
        ui.cancelButton.clicked.connect(self.cancel)
        ui.resetButton.clicked.connect(self._confirm_reset)
        ui.exportButton.clicked.connect(self._choose_export)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._on_scene_closing)
        self.addObserver(scene, scene.EndImportEvent, self._on_input_changed)
        self.addObserver(scene, scene.NodeRemovedEvent, self._on_node_removed)
        self.setup_module()
        self._on_input_changed()

    def _load_ui(self) -> None:
        panel = slicer.util.loadUI(str(Path(__file__).with_name("Panel.ui")))
        own = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        own.setMRMLScene(slicer.mrmlScene)
        own.setParent(panel)
        own.hide()
        panel.minimumWidth = 360  # Room for the answer, before there is one.
        self.layout.addWidget(panel)
        self.ui = slicer.util.childWidgetVariables(panel)
        for slot in _SLOTS:
            if part := getattr(self.ui, f"{slot}Part", None):
                getattr(self.ui, f"{slot}Slot").layout().addWidget(part)

    def cleanup(self) -> None:
        self.cancel()
        self.batch.stop()
        self._watcher.watch([])
        self.removeObservers()
        for signal in ("currentNodeChanged", "nodeActivated"):
            self.ui.inputSelector.disconnect(f"{signal}(vtkMRMLNode*)", self._on_input_changed)

    def input_node(self) -> Node | None:
        return self.ui.inputSelector.currentNode()

    def select(self, node: Node) -> None:
        self.ui.inputSelector.setCurrentNode(node)
        self._on_input_changed()

    def current_case(self) -> Case | None:
        node = self.input_node()
        return Case.find(self.logic.analysis.module, node) if node and node.GetScene() else None

    def ensure_dependencies(self) -> None:
        dependencies.ensure(self.logic.extra_requirements)

    def cohort_settings(self) -> Any:
        """The panel's settings, less those of the one patient who is on screen."""
        settings = self.settings.read()
        return dataclasses.replace(
            settings, **{s.name: s.default for s in settings.declared() if s.per_patient}
        )

    @contextmanager
    def errors_shown(self) -> Iterator[None]:
        """Show an error of the enclosed block in the panel, with its cause."""
        try:
            yield
        except (Refusal, OSError) as error:
            self._show_problem(str(error))
        except Exception as error:
            logging.exception("OsteoMorph failed")
            self._show_problem(error_record(error, self.logic.analysis.settings_type())["message"])

    def apply(self, arrange: bool = True) -> None:
        """Start the analysis of the chosen input, in place of any that is running."""
        self.cancel()
        with self.errors_shown():
            self.ensure_dependencies()
            with slicer.util.WaitCursor():  # Slicer may have to make a segment's surface.
                run = self._running = self.logic.prepare(self.input_node(), self.settings.read())
            self._show_problem("")
            self.worker = Worker(
                lambda progress: self.logic.compute(run, progress),
                self._show_progress,
                lambda error: self._finish(run, error, arrange),
            )
            self._show_progress(0, _("Starting"))

    def cancel(self) -> None:
        if self.worker:
            self.worker.cancel()
        self.worker = self._running = None
        self._show_progress(0, "")

    def export(self, folder: Path) -> Path | None:
        """Write the report and files into a folder, and return the report's path."""
        with self.errors_shown(), slicer.util.WaitCursor():
            self.ensure_dependencies()
            return self.logic.export(self.input_node(), folder)
        return None

    def place_landmark(self) -> None:
        """Let the next click place the first landmark that was not found."""
        if (case := self.current_case()) and (landmarks := case.node("landmarks")):
            slicer.modules.markups.logic().SetActiveList(landmarks)
            slicer.modules.markups.logic().StartPlaceMode(False)

    def reset_corrections(self) -> None:
        if case := self.current_case():
            case.discard_corrections()
            self.apply(arrange=False)

    def refresh(self) -> None:
        """Show the chosen input's stored answer."""
        ui, case = self.ui, self.current_case()
        record = case.get("record", {}) if case else {}
        answered = case if record.get("status") == "ok" else None
        self._show_problem("" if answered else record.get("message", ""))
        self._show_progress(0, "")
        ui.resultBox.visible = ui.exportButton.visible = bool(answered)
        ui.correctionBox.visible = bool(case and case.editable_nodes())
        corrected = case.corrections().names() if case and not answered else record.get("corrected", [])
        ui.resetButton.enabled = bool(corrected)
        ui.correctedLabel.visible = bool(corrected)
        ui.correctedLabel.text = (
            _("Corrected: {names}").format(names=", ".join(corrected)) if corrected else ""
        )
        if answered:
            first, *rest = (escape(translated(sentence)) for sentence in answered.get("answer"))
            ui.answerLabel.text = f"<p><b>{first}</b></p>" + "".join(
                f"<p>{sentence}</p>" for sentence in rest
            )
            # A panel that is short of room must scroll, rather than squeeze the answer.
            ui.answerLabel.minimumHeight = 0
            ui.answerLabel.minimumHeight = ui.answerLabel.heightForWidth(max(340, self.parent.width - 20))
            ui.tablesLabel.text = tables_html(answered.get("tables"))
        self._watcher.watch(list(case.editable_nodes().values()) if case else [])
        self.refresh_module(answered)
        self._hide_results_from_selector()
        # A box that has just appeared keeps the height it had when empty, which would hide the warnings.
        for box in (ui.resultBox, ui.correctionBox):
            box.layout().invalidate()
            box.updateGeometry()

    def _hide_results_from_selector(self) -> None:
        cases = Case.all(slicer.mrmlScene, self.logic.analysis.module)
        ours = {
            node.GetID() for case in cases for node in case.nodes().values() if node is not self.input_node()
        }
        offered = self.ui.inputSelector.sortFilterProxyModel()
        if ours != set(offered.hiddenNodeIDs):
            offered.hiddenNodeIDs = list(ours)

    def _finish(self, run: Run, error: Exception | None, arrange: bool) -> None:
        self.cancel()
        with self.errors_shown():
            if error:
                self.logic.show_error(run, error)
                self.refresh()
                raise error
            if self._watcher.dragging or self.logic.is_outdated(run):
                self._watcher.schedule()  # Showing this result would undo the newer edit.
                return
            self._watcher.watch([])
            with slicer.util.RenderBlocker():
                case = self.logic.show(run)
                self.refresh()
                if arrange:
                    self._hide_other_cases(case)
                    self.arrange_views(case, run.result)

    def _hide_other_cases(self, shown: Case) -> None:
        for case in Case.all(slicer.mrmlScene, self.logic.analysis.module):
            case.set_visible(case.parameters is shown.parameters)

    def _recompute(self) -> None:
        if (case := self.current_case()) and case.is_edited():
            self.apply(arrange=False)

    def _on_input_changed(self, *event: Any) -> None:
        self.cancel()
        with self.errors_shown():
            if node := self.input_node():
                # Age and sex belong to a patient, so a new input never inherits them.
                self.settings.show(
                    self.logic.settings(node) if self.current_case() else self.cohort_settings()
                )
            self.refresh()

    def _on_scene_closing(self, *event: Any) -> None:
        self.cancel()
        self._watcher.watch([])
        self.logic.last_run = None
        self.ui.inputSelector.sortFilterProxyModel().hiddenNodeIDs = []  # The next scene reuses IDs.

    def _on_node_removed(self, *event: Any) -> None:
        node = self._running and self._running.input_node
        if node and node.GetScene() is None:
            self.cancel()

    def _load_sample(self) -> None:
        with self.errors_shown(), slicer.util.WaitCursor():
            self.select(load_sample(self.logic))

    def _confirm_reset(self) -> None:
        if slicer.util.confirmOkCancelDisplay(_("Discard your corrections of this case?")):
            self.reset_corrections()

    def _choose_export(self) -> None:
        if chosen := qt.QFileDialog.getExistingDirectory(self.parent, _("Export into")):
            name = slicer.app.ioManager().forceFileNameValidCharacters(
                self.ui.inputSelector.currentNode().GetName()
            )
            if report := self.export(unused_path(Path(chosen) / name)):
                qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(report)))

    def _show_problem(self, text: str) -> None:
        self.ui.problemLabel.text = translated(text)
        self.ui.problemLabel.visible = bool(text)

    def _show_progress(self, fraction: float, step: str) -> None:
        ui, busy = self.ui, self.worker is not None
        ui.progressBar.visible = ui.cancelButton.visible = busy
        ui.applyButton.enabled = not busy and self.input_node() is not None
        ui.progressBar.value = round(100 * fraction)
        ui.progressBar.setFormat(translated(step))
