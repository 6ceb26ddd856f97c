"""What the four Slicer modules share: their metadata, sample data and self-test."""

import tempfile
from pathlib import Path
from typing import Any, ClassVar

import slicer
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from osteomorph.panel import dependencies, views
from osteomorph.scene.logic import AnalysisLogic
from osteomorph.scene.mrml import Node


class AnalysisModule(ScriptedLoadableModule):
    """A subclass sets `parent.title`, `helpText` and `acknowledgementText` after this constructor."""

    logic_type: ClassVar[type[AnalysisLogic]]

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.contributors = ["The OsteoMorph contributors"]
        parent.dependencies = ["Markups", "Segmentations", "Tables", "Plots"]
        slicer.app.connect("startupCompleted()", self._register_sample)
        slicer.app.connect("startupCompleted()", views.register_layouts)

    def _register_sample(self) -> None:
        if not hasattr(slicer.modules, "sampledata"):
            return
        import SampleData

        name = f"{self.moduleName} phantom"
        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="OsteoMorph",
            sampleName=name,
            uris=[],
            fileNames=[],
            thumbnailFileName=self.resourcePath(f"Icons/{self.moduleName}.png"),
            customDownloader=lambda source: load_sample(self.logic_type()),
        )


def load_sample(logic: AnalysisLogic) -> Node:
    """Generate the module's phantom and put it in the scene. Nothing is downloaded."""
    dependencies.ensure(logic.extra_requirements)
    with tempfile.TemporaryDirectory() as folder:
        return logic.load(logic.write_phantom(Path(folder)))


class AnalysisTest(ScriptedLoadableModuleTest):
    """The self-test: the same check against a phantom's truth that runs without the desktop."""

    logic_type: ClassVar[type[AnalysisLogic]]

    def runTest(self) -> None:
        self.test_phantom()

    def test_phantom(self) -> None:
        dependencies.ensure(self.logic_type.extra_requirements)
        self.logic_type().self_test()
