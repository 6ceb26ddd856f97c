"""Driving a panel as a user does. A module's tests inherit the journeys that all panels must survive."""

import os
import tempfile
import time
from pathlib import Path
from unittest import mock

import ctk
import qt
import slicer

_LOGGED = "entryAdded(ctkErrorLogLevel::LogLevel)"


def wait_until(condition, seconds=180):
    """Run the event loop until `condition()`; return the longest pause of the window, in seconds."""
    deadline, longest = time.monotonic() + seconds, 0.0
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        started = time.monotonic()
        slicer.app.processEvents()
        time.sleep(0.001)
        if not condition():
            longest = max(longest, time.monotonic() - started)
    return longest


def idle(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def screenshot(name):
    """Save the main window where OSTEOMORPH_SCREENSHOTS says, if it is set."""
    if folder := os.environ.get("OSTEOMORPH_SCREENSHOTS"):
        idle(0.3)
        slicer.util.forceRenderAllViews()
        slicer.util.mainWindow().grab().save(str(Path(folder) / f"{name}.png"))


class PanelJourneys:
    """Mix into a unittest.TestCase that sets `module`, and defines `wrong_input` and `correct`."""

    module = ""

    def wrong_input(self):
        """A node that the selector offers, and that the analysis must refuse."""
        raise NotImplementedError

    def correct(self, case):
        """Drag something in the case's nodes; return the name under which it counts as corrected."""
        raise NotImplementedError

    def setUp(self):
        slicer.mrmlScene.Clear()
        slicer.util.selectModule(self.module)
        self.panel = slicer.util.getModuleWidget(self.module)
        self.ui = self.panel.ui
        self.panel.settings.show(self.panel.logic.analysis.settings_type())
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.errors = []
        slicer.app.errorLogModel().connect(_LOGGED, self.on_logged)

    def tearDown(self):
        slicer.mrmlScene.Clear()
        idle(0.05)
        slicer.app.errorLogModel().disconnect(_LOGGED, self.on_logged)
        self.assertEqual(self.errors, [])

    def on_logged(self, level):
        log = slicer.app.errorLogModel()
        text = log.logEntryDescription(log.logEntryCount() - 1)
        if level >= ctk.ctkErrorLogLevel.Error:
            self.errors.append(text)

    def sample_file(self):
        kind = type(self)
        if "sample" not in vars(kind):
            kind.sample_folder = tempfile.TemporaryDirectory()
            kind.sample = self.panel.logic.write_phantom(Path(kind.sample_folder.name))
        return kind.sample

    def load_sample(self):
        node = self.panel.logic.load(self.sample_file())
        self.panel.select(node)
        return node

    def finish(self):
        return wait_until(lambda: self.panel.worker is None)

    def apply(self):
        self.ui.applyButton.click()
        self.finish()
        self.assertEqual(self.ui.problemLabel.text, "")
        return self.panel.current_case()

    def corrected(self):
        return self.panel.current_case().get("record").get("corrected", [])

    def test_from_sample_data_to_reopened_scene(self):
        import SampleData

        sample = SampleData.SampleDataLogic().sourceForSampleName(f"{self.module} phantom")
        node = sample.customDownloader(sample)
        self.panel.select(node)
        case = self.apply()
        self.assertTrue(self.ui.resultBox.visible)
        # Qt passes a new size up one level of the panel in each turn of its event loop.
        for _ in range(10):
            slicer.app.processEvents()
        label = self.ui.answerLabel
        self.assertGreaterEqual(label.height, label.heightForWidth(label.width))
        screenshot(self.module)

        name = self.correct(case)
        wait_until(lambda: name in self.corrected() or self.ui.problemLabel.text)
        self.assertEqual(self.ui.problemLabel.text, "")
        count = slicer.mrmlScene.GetNumberOfNodes()
        self.apply()
        self.assertEqual(self.corrected(), [name])
        self.assertEqual(slicer.mrmlScene.GetNumberOfNodes(), count)
        self.assertIn("Given or corrected", self.panel.export(self.folder / "export").read_text())

        answer, node_name = self.ui.answerLabel.text, node.GetName()
        self.assertTrue(slicer.util.saveScene(str(self.folder / "scene.mrb")))
        slicer.mrmlScene.Clear()
        self.assertFalse(self.ui.resultBox.visible)
        slicer.util.loadScene(str(self.folder / "scene.mrb"))
        self.panel.select(slicer.mrmlScene.GetFirstNodeByName(node_name))
        self.assertEqual(self.ui.answerLabel.text, answer)
        self.apply()
        self.assertEqual(self.corrected(), [name])

        self.panel.reset_corrections()
        self.finish()
        self.assertEqual(self.corrected(), [])

    def test_cancel_leaves_no_result(self):
        self.load_sample()
        self.ui.applyButton.click()
        self.ui.cancelButton.click()
        idle(1)
        self.assertEqual(self.panel.current_case().nodes(), {})
        self.assertTrue(self.ui.applyButton.enabled)

    def test_wrong_input_is_refused_with_its_cause(self):
        self.panel.select(self.wrong_input())
        self.ui.applyButton.click()
        self.finish()
        self.assertTrue(self.ui.problemLabel.visible)
        self.assertNotIn("please report", self.ui.problemLabel.text)
        self.assertFalse(self.ui.resultBox.visible)

    def test_input_deleted_or_scene_closed_during_a_run(self):
        for interrupt in (slicer.mrmlScene.RemoveNode, lambda node: slicer.mrmlScene.Clear()):
            node = self.load_sample()
            self.ui.applyButton.click()
            interrupt(node)
            self.assertIsNone(self.panel.worker)
            idle(1)
            self.assertEqual(slicer.util.getNodesByClass("vtkMRMLTableNode"), [])

    def test_two_patients_keep_their_own_results_and_the_run_survives_leaving(self):
        first = self.load_sample()
        nodes = set(self.apply().nodes().values())
        self.load_sample()
        self.assertFalse(self.ui.resultBox.visible)
        self.ui.applyButton.click()
        slicer.util.selectModule("Data")
        self.finish()
        slicer.util.selectModule(self.module)
        others = set(self.panel.current_case().nodes().values())
        self.assertTrue(others and not others & nodes)
        selector = self.ui.inputSelector
        self.assertFalse(
            {selector.nodeFromIndex(at) for at in range(selector.nodeCount())} & (others | nodes)
        )
        self.panel.select(first)
        self.assertTrue(self.ui.resultBox.visible)

    def test_declined_or_failed_install_is_explained(self):
        import subprocess

        from osteomorph.panel import dependencies

        self.load_sample()
        for error, words in ((RuntimeError(), "agree"), (subprocess.CalledProcessError(1, "pip"), "failed")):
            with (
                mock.patch.object(dependencies, "REQUIREMENTS", ("joblib>=9999",)),
                mock.patch("slicer.packaging.pip_ensure", side_effect=error),
            ):
                self.ui.applyButton.click()
            self.assertIn(words, self.ui.problemLabel.text)
            self.assertIsNone(self.panel.worker)

    def test_batch_row_opens_its_case_and_saves_a_correction(self):
        table = self.folder / "cases.csv"
        table.write_text(f"file\n{self.sample_file()}\nmissing.nrrd\n")
        self.ui.batchInput.text = str(table)
        self.ui.batchOutput.currentPath = str(self.folder / "out")
        self.ui.batchRunButton.click()
        wait_until(lambda: self.panel.batch.process is None)
        self.assertIn("1 of 2 cases are ok", self.ui.batchStatus.text)
        self.panel.batch.open_row(0)
        self.finish()
        name = self.correct(self.panel.current_case())
        wait_until(lambda: name in self.corrected())
        self.assertTrue(list((self.folder / "out").glob("*/corrections/markups.mrk.json")))

    def test_the_answer_is_shown_in_the_users_language_and_stored_in_english(self):
        self.load_sample()
        with mock.patch("slicer.i18n.translate", lambda context, text: text.upper()):
            answer = self.apply().get("answer")[0]
        self.assertFalse(answer.isupper())
        self.assertIn(answer.upper(), self.ui.answerLabel.text)

    def test_reload(self):
        self.load_sample()
        self.ui.applyButton.click()
        slicer.util.reloadScriptedModule(self.module)
        self.panel = slicer.util.getModuleWidget(self.module)
        self.ui = self.panel.ui
        self.load_sample()
        self.assertEqual(self.apply().get("record")["status"], "ok")

    def test_the_log_is_watched(self):
        slicer.vtkMRMLScene().AddNode(None)
        idle(0.2)
        self.assertEqual(len(self.errors), 1)
        self.errors.clear()

    def test_every_control_has_a_tooltip(self):
        kinds = ("QPushButton", "QCheckBox", "QComboBox", "QSpinBox", "QDoubleSpinBox", "qMRMLNodeComboBox")
        named = [w for name, w in vars(self.ui).items() if name and isinstance(w, qt.QWidget)]
        bare = [
            w.objectName for w in named if w.className() in kinds and not w.toolTip and not w.parent().toolTip
        ]
        self.assertEqual(bare, [])
