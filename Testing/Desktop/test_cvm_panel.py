import unittest

import driving
import numpy as np
import qt
import slicer

from osteomorph.scene.mrml import image_array


class TestCvmPanel(driving.PanelJourneys, unittest.TestCase):
    module = "CVMStaging"

    def wrong_input(self):
        return slicer.util.addVolumeFromArray(
            np.random.default_rng(0).integers(256, size=(1, 300, 300), dtype=np.uint8)
        )

    def correct(self, case):
        landmarks = case.node("landmarks")
        at = landmarks.GetControlPointIndexByLabel("C4m")
        landmarks.SetNthControlPointPosition(at, *np.add(landmarks.GetNthControlPointPosition(at), [0, 6, 0]))
        return "C4m"

    def test_dragging_updates_the_stage(self):
        self.load_sample()
        case = self.apply()
        self.assertIn("Stage CS3", self.ui.answerLabel.text)
        self.correct(case)
        driving.wait_until(lambda: self.corrected())
        self.assertEqual(case.get("record")["rule_stage"], 4)

    def test_activation_map_and_ruler(self):
        self.panel.open_file(str(self.sample_file()))
        self.finish()
        case = self.panel.current_case()
        layers = slicer.app.layoutManager().sliceWidget("Red").mrmlSliceCompositeNode()
        self.ui.activationBox.checked = self.ui.namesBox.checked = True
        self.assertEqual(layers.GetForegroundVolumeID(), case.node("activation").GetID())
        driving.screenshot("CVMStaging-activation")
        self.ui.activationBox.checked = self.ui.namesBox.checked = False
        self.assertIsNone(layers.GetForegroundVolumeID())

        self.panel.settings.show(self.panel.logic.settings(case.input, ruler_mm=20))
        self.ui.rulerButton.click()
        view = slicer.app.layoutManager().sliceWidget("Red")
        to_view = np.linalg.inv(slicer.util.arrayFromVTKMatrix(view.mrmlSliceNode().GetXYToRAS()))
        for end in ([-100, -100, 0, 1], [-100, -200, 0, 1]):
            place = np.rint(to_view @ end)[:2].astype(int).tolist()
            slicer.util.clickAndDrag(view, start=place, end=place, steps=2)
        driving.wait_until(lambda: "ruler" in self.corrected(), 30)
        self.assertAlmostEqual(case.get("record")["measurements"]["C3"]["lower_mm"], 13.6, delta=0.7)

    def test_edited_outline_updates_the_stage(self):
        self.load_sample()
        case = self.apply()
        before = case.get("record")["measurements"]["C4"]["height_to_width"]
        self.ui.editButton.click()
        self.assertEqual(slicer.util.selectedModule(), "SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setCurrentSegmentID("C4")
        editor.setActiveEffectByName("Scissors")
        effect = editor.activeEffect()
        stroke = effect.defaultModifierLabelmap()
        image_array(stroke)[:] = np.roll(image_array(effect.selectedSegmentLabelmap()), 10, axis=1) > 0
        effect.modifySelectedSegmentByLabelmap(stroke, effect.ModificationModeAdd)
        editor.setActiveEffect(None)
        driving.wait_until(lambda: "C4" in self.corrected(), 30)
        self.assertGreater(case.get("record")["measurements"]["C4"]["height_to_width"], before + 0.1)

    def test_an_outline_edited_by_a_script_updates_the_stage(self):
        node = self.load_sample()
        segments = self.apply().node("vertebrae")
        mask = slicer.util.arrayFromSegmentBinaryLabelmap(segments, "C4", node)
        slicer.util.updateSegmentBinaryLabelmapFromArray(
            mask | np.roll(mask, 10, axis=1), segments, "C4", node
        )
        driving.wait_until(lambda: "C4" in self.corrected(), 30)
        self.assertEqual(self.corrected(), ["C4"])

    def test_visits_chart(self):
        for stage, age in ((2, 120), (3, 140), (5, 175)):
            node = self.panel.logic.load(self.panel.logic.write_phantom(self.folder, stage))
            self.panel.select(node)
            self.panel.settings.show(self.panel.logic.settings(node, age_months=age))
            self.apply()
            self.ui.visitsSelector.setCheckState(node, qt.Qt.Checked)
        self.ui.visitsBox.collapsed = False
        self.ui.visitsButton.click()
        shown = slicer.app.layoutManager().plotWidget(0).mrmlPlotViewNode().GetPlotChartNode()
        self.assertEqual(shown.GetNthPlotSeriesNode(0).GetTableNode().GetNumberOfRows(), 3)
        driving.screenshot("CVMStaging-visits")
        self.ui.visitsBox.collapsed = True

    def test_a_volume_is_staged_on_its_projection(self):
        from osteomorph.cvm.phantom import neck_phantom

        side = neck_phantom(5).image[::-2, ::2].astype(np.int16) * 6 - 1000
        node = slicer.util.addVolumeFromArray(
            np.repeat(side[..., None], 12, axis=2), np.diag([1, 0.4, 0.4, 1])
        )
        self.panel.select(node)
        case = self.apply()
        self.assertIn("never on projections", self.ui.answerLabel.text)
        layers = slicer.app.layoutManager().sliceWidget("Red").mrmlSliceCompositeNode()
        self.assertEqual(layers.GetBackgroundVolumeID(), case.node("projection").GetID())
        driving.screenshot("CVMStaging-projection")

    def test_training_gives_a_model_that_the_panel_uses(self):
        from PIL import Image

        image, lines = Image.open(self.sample_file()), ["file,stage"]
        for at in range(22):
            image.rotate(at / 2 - 5, Image.Resampling.BILINEAR).save(self.folder / f"{at}.png")
            lines.append(f"{at}.png,CS{4 + (at < 3)}")
        (self.folder / "labels.csv").write_text("\n".join(lines))
        training = self.panel.training
        training.table.currentPath = str(self.folder / "labels.csv")
        training.output.currentPath = str(self.folder / "clinic.npz")
        training.run_button.click()
        driving.wait_until(lambda: training.process is None)
        self.assertIn("Fine-tuned", training.status.text)
        self.load_sample()
        training.use_button.click()
        self.assertEqual(self.apply().get("record")["stage"], 4)
