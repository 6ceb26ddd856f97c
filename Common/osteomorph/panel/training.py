"""The Training section: a table of files and labels in, a model and its report out."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import ctk
import qt
from slicer.i18n import tr as _

from osteomorph.core.errors import Refusal
from osteomorph.core.settings import Settings
from osteomorph.panel.process import CommandProcess
from osteomorph.panel.settings import SettingControls, path_control
from osteomorph.panel.translation import translated

if TYPE_CHECKING:
    from osteomorph.panel.widget import AnalysisWidget


class TrainingSection:
    """Runs `osteomorph train KIND` in another process, for each of `kinds` with its settings.

    It puts itself below the panel's Batch section. The panel calls `stop` when it is cleaned up.
    """

    def __init__(self, panel: "AnalysisWidget", kinds: dict[str, type[Settings]]) -> None:
        self._panel = panel
        self.process: CommandProcess | None = None
        self._model: Path | None = None
        self._last_step = ""

        self.box = ctk.ctkCollapsibleButton()
        self.box.text = _("Training")
        self.box.toolTip = _("Train a model on your own labelled cases.")
        form = qt.QFormLayout(self.box)
        self.kind = qt.QComboBox()
        self.kind.addItems(list(kinds))
        self.kind.toolTip = _("What the model learns.")
        self.kind.enabled = len(kinds) > 1
        form.addRow(_("Model of"), self.kind)
        self.table = path_control()
        self.table.toolTip = _("A CSV or Excel table with the columns file, label and optionally patient.")
        form.addRow(_("Table of cases"), self.table)
        self.output = path_control(writable=True)
        self.output.toolTip = _("The file to save the model in. Its report goes beside it.")
        form.addRow(_("Save model as"), self.output)

        self.settings: dict[str, SettingControls] = {}
        self._pages = []
        for kind, settings_type in kinds.items():
            page = qt.QWidget()
            layout = qt.QFormLayout(page)
            layout.setContentsMargins(0, 0, 0, 0)
            self.settings[kind] = SettingControls(settings_type, layout, layout)
            self._pages.append(page)
            form.addRow(page)

        self.run_button, self.use_button = qt.QPushButton(), qt.QPushButton(_("Use this model"))
        self.report_button = qt.QPushButton(_("Open the report"))
        self.run_button.toolTip = _("Start or stop the training. Slicer stays usable meanwhile.")
        self.use_button.toolTip = _("Put the new model in the Model setting, for the next Apply.")
        self.report_button.toolTip = _(
            "The model's card, confusion matrix, ROC curves and confidence intervals."
        )
        self.progress, self.status = qt.QProgressBar(), qt.QLabel()
        self.status.wordWrap, self.status.textFormat = True, qt.Qt.PlainText
        for widget in (self.run_button, self.progress, self.status, self.report_button, self.use_button):
            form.addRow(widget)
        batch = panel.ui.batchBox
        batch.parent().layout().insertWidget(batch.parent().layout().indexOf(batch) + 1, self.box)

        self.kind.connect("currentIndexChanged(int)", lambda: self._show_state(self.status.text))
        self.run_button.clicked.connect(self._start_or_stop)
        self.use_button.clicked.connect(self._use_model)
        self.report_button.clicked.connect(self._open_report)
        self.box.connect("contentsCollapsed(bool)", lambda: self._show_state(self.status.text))
        self._show_state("")
        self.box.collapsed = True

    def stop(self) -> None:
        if self.process:
            self.process.stop()
            self.process = self._model = None
            self._show_state(_("Stopped."))

    def _start_or_stop(self) -> None:
        if self.process:
            self.stop()
            return
        kind, self._model = self.kind.currentText, None
        try:
            if not (self.table.currentPath and self.output.currentPath):
                raise Refusal(_("Choose the table of cases, and a file for the model."))
            settings = self.settings[kind].read()
            self._panel.ensure_dependencies()
        except Refusal as refusal:
            self._show_state(str(refusal))
            return
        self._model, self._last_step = Path(self.output.currentPath).absolute(), ""
        arguments = [
            "train",
            kind,
            f"--output={self._model}",
            *settings.options(),
            "--",
            self.table.currentPath,
        ]
        self.process = CommandProcess(arguments, self._on_line, self._on_end)
        self.progress.value = 0
        self._show_state(_("Starting"))

    def _on_line(self, line: str) -> None:
        if step := re.match(r"\[(\d+)%\] (.*)", line):
            self.progress.value, self._last_step = int(step[1]), step[2]
            self._show_state(self._last_step)

    def _on_end(self, status: int, error: str) -> None:
        self._ended, self.process = self.process, None  # Qt is still inside the process' signal.
        if error or self.progress.value < 100:
            self._model = None
            self._show_state(error or _("The training ended early, and saved no model."))
        else:
            left_out = " " + _("Some cases were left out: the report says why.") if status else ""
            self._show_state(self._last_step + left_out)

    def _use_model(self) -> None:
        self._panel.settings.controls["model"].currentPath = str(self._model)
        self._show_state(_("The next Apply uses this model. Clear Model under Advanced to go back."))

    def _open_report(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(f"{self._model}.html"))

    def _show_state(self, text: str) -> None:
        self.status.text = translated(text)
        self.run_button.text = _("Stop") if self.process else _("Train")
        self.progress.visible = bool(self.process)
        self.use_button.visible = self.report_button.visible = bool(self._model and not self.process)
        for at, page in enumerate(self._pages):
            page.visible = at == self.kind.currentIndex
