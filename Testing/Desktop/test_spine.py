"""SpineFlock's panel, driven as a user does."""

import os
import unittest
from contextlib import contextmanager
from pathlib import Path

import driving
import numpy as np
import slicer

from osteomorph.core.picture import Picture
from osteomorph.spine.phantom import sonogram
from osteomorph.spine.settings import LEVELS


class TestSpineFlock(driving.PanelJourneys, unittest.TestCase):
    module = "SpineFlock"

    def wrong_input(self):
        return self.panel.logic.add_input(sonogram("none").picture, "trunk")

    def correct(self, case):
        axis = case.node("axis")
        axis.SetNthControlPointPosition(2, np.add(axis.GetNthControlPointPosition(2), [0, 1, 0]))
        return "axis"

    def click(self, position, button="Left"):
        """A mouse click in the red view, at a world position."""
        widget = slicer.app.layoutManager().sliceWidget("Red")
        to_ras = slicer.util.arrayFromVTKMatrix(widget.mrmlSliceNode().GetXYToRAS())
        point = np.linalg.solve(to_ras, [*position, 1])[:2].round().astype(int).tolist()
        slicer.util.clickAndDrag(widget, button, point, point, steps=1)
        driving.idle(0.3)
        self.finish()

    def use(self, tool, *positions):
        tool.click()
        for position in positions:
            self.click(position)

    def record(self):
        return self.panel.current_case().get("record")

    def test_levels_by_clicking(self):
        phantom = self.panel.logic._phantom()
        places = {
            LEVELS[n]: p
            for n, p in zip(phantom.levels, phantom.picture.to_ras(phantom.vertebrae), strict=True)
        }
        self.load_sample()
        self.apply()
        self.ui.levelBox.currentText = "T12"
        self.use(self.ui.nameButton, places["T12"])
        self.use(self.ui.headButton, places["C4"])
        self.use(self.ui.lesionButton, places["S1"] + [0, 9, 0])
        self.assertEqual(self.record()["lesion"]["level"], None)
        self.ui.confirmButton.click()
        self.finish()
        self.assertEqual(self.record()["lesion"]["level"], "S1")
        driving.screenshot("SpineFlock-levels")

        self.use(self.ui.toggleButton, places["L1"])
        self.assertIn("gap", self.record()["lesion"]["reason"])
        self.click(places["L1"])
        self.assertEqual(self.record()["lesion"]["level"], "S1")
        self.ui.toggleButton.click()
        self.assertIsNone(self.panel.clicks)
        self.ui.overlayBox.checked = True
        driving.screenshot("SpineFlock-flocks")
        self.ui.overlayBox.checked = False

    def test_a_png_loaded_by_slicer_gets_millimetres_only_from_a_ruler(self):
        from PIL import Image

        Image.fromarray(sonogram(seed=4).picture.grey()).convert("RGB").save(
            self.folder / "a.jpg", dpi=(300, 300)
        )
        self.panel.select(slicer.util.loadVolume(str(self.folder / "a.jpg"), {"singleFile": True}))
        self.apply()
        self.assertEqual(self.record()["unit"], "px")
        self.use(self.ui.rulerButton, *self.panel.logic.last_run.data.to_ras([[100, 100], [100, 300]]))
        np.testing.assert_allclose(self.record()["spacing_mm"], 0.05, rtol=0.02)

    def test_drawing_the_axis_after_a_refusal(self):
        self.panel.select(self.wrong_input())
        self.ui.applyButton.click()
        self.finish()
        points = sonogram("none").picture.to_ras([[200, 200], [300, 190], [400, 200]])
        self.use(self.ui.drawButton, *points)
        self.click(points[-1] - 5, "Right")
        self.assertEqual(self.corrected(), ["axis"])
        np.testing.assert_allclose(self.record()["axis_px"][-1], [400, 200], atol=3)

    def test_a_cine_shows_each_frames_axis(self):
        frames = [sonogram("none"), sonogram(seed=4, heading=0.0), sonogram("bent", 4, heading=0.3)]
        cine = Picture(np.stack([frame.picture.grey() for frame in frames]))
        node = self.panel.logic.add_input(cine, "cine")
        self.panel.select(node)
        case, browser = self.apply(), self.panel.logic.browser(node)
        other = 3 - browser.GetSelectedItemNumber()
        browser.SetSelectedItemNumber(0)
        self.assertFalse(
            case.node("frame-axis").GetDisplayVisibility() or case.node("axis").GetDisplayVisibility()
        )
        browser.SetSelectedItemNumber(other)
        self.assertTrue((slicer.util.arrayFromVolume(node)[0] == cine.frames[other]).all())
        shown = cine.to_pixels(slicer.util.arrayFromMarkupsControlPoints(case.node("frame-axis")))
        np.testing.assert_allclose(shown[0], self.record()["frames"][other]["axis_px"][0])
        driving.screenshot("SpineFlock-cine")
        self.ui.frameButton.click()
        self.finish()
        self.assertEqual(self.record()["frame"], other)

    @contextmanager
    def loaded_through_the_dicom_module(self, **changes):
        import pydicom
        from DICOMLib import DICOMUtils

        dataset = pydicom.dcmread(self.sample_file())
        dataset.PatientID = dataset.PatientName = "phantom"
        dataset.StudyInstanceUID, dataset.SeriesInstanceUID = (
            pydicom.uid.generate_uid(),
            pydicom.uid.generate_uid(),
        )
        dataset.update(changes)
        (self.folder / "in").mkdir()
        dataset.save_as(self.folder / "in" / "scan.dcm")
        with DICOMUtils.TemporaryDICOMDatabase(str(self.folder / "database")) as database:
            DICOMUtils.importDicom(str(self.folder / "in"), database)
            DICOMUtils.loadPatientByUID(database.patients()[0])
            self.panel.select(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")[0])
            yield

    def test_an_mr_slice_from_the_dicom_module_is_refused_by_its_modality(self):
        with self.loaded_through_the_dicom_module(Modality="MR", SOPClassUID="1.2.840.10008.5.1.4.1.1.4"):
            self.ui.applyButton.click()
            self.finish()
        self.assertIn("modality is MR", self.ui.problemLabel.text)

    def test_ultrasound_through_the_dicom_module(self):
        with self.loaded_through_the_dicom_module():
            self.apply()
        np.testing.assert_allclose(
            self.record()["spacing_mm"], self.panel.logic._phantom().picture.spacing_mm
        )

    @unittest.skipUnless(os.environ.get("OSTEOMORPH_DATA"), "OSTEOMORPH_DATA names no folder of real data")
    def test_a_real_sonogram(self):
        path = Path(os.environ["OSTEOMORPH_DATA"]) / "spine/lengthwise/spine_sagittal.png"
        self.panel.select(slicer.util.loadVolume(str(path), {"singleFile": True}))
        self.apply()
        driving.screenshot("SpineFlock-real")
        direct = self.panel.logic.run(self.panel.logic.load(path))
        np.testing.assert_allclose(self.record()["axis_px"], direct.row.axis, atol=0.01)
