"""The Batch section: a folder or table in, a row a case out."""

import csv
import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
from slicer.i18n import tr as _

from osteomorph.core.errors import Refusal
from osteomorph.panel.process import CommandProcess
from osteomorph.panel.tables import fill_table
from osteomorph.panel.translation import translated
from osteomorph.scene.command import cohort_arguments

if TYPE_CHECKING:
    from osteomorph.panel.widget import AnalysisWidget


class BatchSection:
    def __init__(self, panel: "AnalysisWidget") -> None:
        self._panel, self._ui = panel, panel.ui
        self.process: CommandProcess | None = None
        self._cases: list[dict[str, str]] = []
        self._output = Path()
        self._files: dict[str, str] = {}
        self._started = 0.0
        ui = self._ui
        ui.batchJobs.maximum = os.cpu_count() or 1
        ui.batchJobs.value = min(2, ui.batchJobs.maximum)
        ui.batchFolderButton.clicked.connect(lambda: self._browse(qt.QFileDialog.getExistingDirectory))
        ui.batchTableButton.clicked.connect(lambda: self._browse(qt.QFileDialog.getOpenFileName))
        ui.batchRunButton.clicked.connect(self._start_or_stop)
        ui.batchReportButton.clicked.connect(self._open_report)
        ui.batchTable.connect("cellClicked(int,int)", self.open_row)
        self._show_state("")

    def stop(self) -> None:
        if self.process:
            self.process.stop()
            self.process = None
            self._show_state(_("Stopped. Run again to go on: finished cases are kept."))

    def open_row(self, row: int) -> None:
        case = self._cases[row]
        with self._panel.errors_shown():
            # A leading apostrophe is the guard that keeps a name from being a formula.
            name = case["name"] if (self._output / case["name"]).is_dir() else case["name"][1:]
            self._panel.select(self._panel.logic.open_case(case["file"], self._output / name, **self._files))
            self._panel.apply()

    def _browse(self, dialog: Any) -> None:
        self._ui.batchInput.text = dialog(self._panel.parent, _("Cases")) or self._ui.batchInput.text

    def _start_or_stop(self) -> None:
        if self.process:
            self.stop()
            return
        ui, panel = self._ui, self._panel
        try:
            if not (ui.batchInput.text and ui.batchOutput.currentPath):
                raise Refusal(_("Choose the cases, and a folder for the results."))
            panel.ensure_dependencies()
            self._output = Path(ui.batchOutput.currentPath)
            inputs, settings = [ui.batchInput.text], panel.cohort_settings()
            arguments = cohort_arguments(
                panel.logic.analysis, inputs, self._output, ui.batchJobs.value, settings
            )
        except Refusal as refusal:
            self._show_state(str(refusal))
            return
        self._cases, self._started = [], time.monotonic()
        self._files = {s.name: getattr(settings, s.name) for s in settings.declared() if s.is_file}
        self.process = CommandProcess(arguments, self._on_line, self._on_end)
        ui.batchProgress.setRange(0, 0)
        self._show_state(_("Starting"))

    def _on_line(self, line: str) -> None:
        if counts := re.match(r"\[(\d+)/(\d+)\]", line):
            done, total = map(int, counts.groups())
            self._ui.batchProgress.setRange(0, total)
            self._ui.batchProgress.value = done
            minutes = (time.monotonic() - self._started) * (total - done) / done / 60
            text = _("{done} of {total} cases, about {minutes:.1f} min left")
            self._show_state(text.format(done=done, total=total, minutes=minutes))

    def _on_end(self, status: int, error: str) -> None:
        self._ended, self.process = self.process, None  # Qt is still inside the process' signal.
        summary = self._output / "summary.csv"
        if error or status not in (0, 1) or not summary.is_file():
            self._show_state(error or _("The run ended early. Run again to go on: finished cases are kept."))
            return
        with summary.open(encoding="utf-8", newline="") as stream:
            self._cases = list(csv.DictReader(stream))
        rows = [[case["name"], case["status"], case["message"]] for case in self._cases]
        fill_table(self._ui.batchTable, [_("Case"), _("Status"), _("Result")], rows)
        ok = sum(case["status"] == "ok" for case in self._cases)
        self._show_state(
            _("{ok} of {total} cases are ok. Click a row to open it.").format(ok=ok, total=len(rows))
        )

    def _open_report(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self._output / "cohort.html")))

    def _show_state(self, text: str) -> None:
        ui = self._ui
        ui.batchStatus.text = translated(text)
        ui.batchRunButton.text = _("Stop") if self.process else _("Run batch")
        ui.batchProgress.visible = bool(self.process)
        ui.batchTable.visible = bool(self._cases)
        ui.batchReportButton.visible = len(self._cases) > 1
