"""What the four Logic classes share: load → analyse → result → nodes, files, report."""

import dataclasses
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from osteomorph.analyses import Analysis
from osteomorph.core.errors import Refusal
from osteomorph.core.files import case_name
from osteomorph.core.progress import Progress, silent
from osteomorph.core.record import Record, error_record, result_record
from osteomorph.core.result import Corrections, Result
from osteomorph.scene.case import Case, same_corrections
from osteomorph.scene.corrections import read_corrections, save_corrections
from osteomorph.scene.items import Item, TextTable
from osteomorph.scene.mrml import Node, Scene, default_scene, linear_to_world


@dataclass
class Run:
    """One analysis on its way through. `input_node` is None outside a scene."""

    data: Any
    settings: Any
    corrections: Corrections
    input_node: Node | None = None
    input_state: Any = None
    previous: Any = None
    result: Any = None
    record: Record = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)


class AnalysisLogic(ABC):
    """Nodes in; a result and nodes out. It opens no dialog, and raises `Refusal` with the cause.

    A subclass imports its algorithms inside its methods: Slicer imports it at start-up, when
    they are slow to load and their dependencies may be missing.
    """

    analysis: ClassVar[Analysis]
    #: The endings of the files that count as cases in a folder.
    suffixes: ClassVar[tuple[str, ...]]
    #: Whether a folder of DICOM files is one case, rather than a case a file.
    reads_dicom_series: ClassVar[bool] = False
    #: Packages that the desktop installs for this analysis alone.
    extra_requirements: ClassVar[tuple[str, ...]] = ()
    #: The settings with which the demo analyses the phantom.
    demo_settings: ClassVar[dict[str, Any]] = {}

    def __init__(self, scene: Scene | None = None) -> None:
        self._scene = scene
        self.last_run: Run | None = None

    @cached_property
    def scene(self) -> Scene:
        return self._scene or default_scene()

    @abstractmethod
    def read_file(self, path: Path) -> Any:
        """The analysis' input from a file or folder."""

    @abstractmethod
    def read_node(self, node: Node) -> Any:
        """The analysis' input from a node, in world coordinates."""

    @abstractmethod
    def add_input(self, data: Any, name: str) -> Node:
        """Put an input in the scene."""

    @abstractmethod
    def analyse(self, run: Run, progress: Progress) -> Result:
        """Compute, without touching the scene. `run.previous` is the last result for this input, if any."""

    @abstractmethod
    def items(self, result: Any) -> list[Item]:
        """What the result shows, made without touching the scene. Its tables are added for it."""

    @abstractmethod
    def write_phantom(self, folder: Path) -> Path:
        """Write the generated input that serves as demo and sample data, and return its path."""

    @abstractmethod
    def self_test(self) -> None:
        """Analyse a phantom through the scene; raise AssertionError where the truth is missed."""

    def load(self, path: str | Path) -> Node:
        """Read a file or folder into the scene, as the command reads it."""
        return self.add_input(self.read_file(Path(path)), case_name(Path(path)))

    def case(self, input_node: Node) -> Case:
        """The input's settings, result, nodes and corrections."""
        module = self.analysis.module
        return Case.find(module, input_node) or Case.create(module, input_node)

    def settings(self, input_node: Node, **changes: Any) -> Any:
        """The settings last used for this input, or the defaults, with `changes`."""
        case = Case.find(self.analysis.module, input_node)
        return self.analysis.settings_type(**((case.get("settings", {}) if case else {}) | changes))

    def run(self, input_node: Node, progress: Progress = silent, **settings: Any) -> Any:
        """Analyse a node with the user's corrections, show the result in the scene, and return it."""
        run = self.prepare(input_node, self.settings(input_node, **settings))
        try:
            self.compute(run, progress)
        except Refusal as refusal:
            self.show_error(run, refusal)
            raise
        self.show(run)
        return run.result

    def prepare(self, input_node: Node, settings: Any) -> Run:
        """Take from the scene all that `compute` needs."""
        if input_node is None or input_node.GetScene() is not self.scene:
            raise Refusal("There is no input in the scene. Load one and choose it.")
        state, last = self.input_state(input_node), self.last_run
        corrections = self.case(input_node).corrections()
        if last and last.input_node is input_node and state is not None and last.input_state == state:
            return Run(last.data, settings, corrections, input_node, state, last.result)
        return Run(self.read_node(input_node), settings, corrections, input_node, state)

    def input_state(self, node: Node) -> Any:
        """A value that changes whenever `read_node` would; None where that cannot be told."""
        to_world = linear_to_world(node)
        if to_world is None or not (node.IsA("vtkMRMLVolumeNode") or node.IsA("vtkMRMLModelNode")):
            return None
        content = node.GetImageData() if node.IsA("vtkMRMLVolumeNode") else node.GetMesh()
        return content and (node.GetMTime(), content.GetMTime(), to_world.tolist())

    def compute(self, run: Run, progress: Progress = silent, with_items: bool = True) -> None:
        """Fill in the run's result, record and items. Any thread may call this."""
        started = time.perf_counter()
        run.result = self.analyse(run, progress)
        run.previous = None
        run.record = result_record(run.result, run.settings, run.corrections, time.perf_counter() - started)
        if with_items:
            progress(0.95, "Preparing the views")
            tables = [
                TextTable(f"table-{at}", t.title.lower(), t) for at, t in enumerate(run.result.tables())
            ]
            run.items = [*self.items(run.result), *tables]

    def last_items(self, result: Any, part: str, *keys: str) -> list[Item]:
        """The last run's items with these keys, if `result` has kept the `part` that they show; else none."""
        last = self.last_run
        if last and getattr(last.result, part, None) is getattr(result, part):
            return [item for item in last.items if item.key in keys]
        return []

    def is_outdated(self, run: Run) -> bool:
        """Whether the user has corrected something since the run was prepared."""
        return not same_corrections(self.case(run.input_node).corrections(), run.corrections)

    def show(self, run: Run) -> Case:
        """Put a computed run in the scene, in place of the input's earlier result."""
        case = self.case(run.input_node)
        case.show(run.items, run.corrections)
        case.set("settings", dataclasses.asdict(run.settings))
        case.set("record", run.record)
        case.set("answer", run.result.answer())
        case.set("tables", [dataclasses.asdict(table) for table in run.result.tables()])
        if folder := case.get("results_folder"):
            save_corrections(run.corrections, Path(folder))
        self.last_run = run
        return case

    def show_error(self, run: Run, error: BaseException) -> None:
        """Withdraw the input's earlier answer. Its nodes stay, since they hold the corrections."""
        case = self.case(run.input_node)
        case.set("record", error_record(error, run.settings))
        case.set("answer", [])
        case.set("tables", [])

    def export(self, input_node: Node, folder: str | Path) -> Path:
        """Write result.json, report.html and the files that Slicer opens; return the report's path."""
        from osteomorph.scene.export import export_run

        case, run = self.case(input_node), self.last_run
        current = run and run.input_node is input_node and run.record == case.get("record")
        if not current or case.is_edited():
            self.run(input_node)
        assert self.last_run
        export_run(self.analysis, self.last_run, input_node.GetName(), Path(folder))
        return Path(folder) / "report.html"

    def run_cohort(
        self, inputs: list[str | Path], output: str | Path, jobs: int = 1, **settings: Any
    ) -> Path:
        """Run the command on files, folders or tables in another process; return summary.csv's path."""
        from osteomorph.scene.command import cohort_arguments, run_command

        run_command(
            cohort_arguments(self.analysis, inputs, output, jobs, self.analysis.settings_type(**settings))
        )
        return Path(output) / "summary.csv"

    def open_case(self, input_path: str | Path, results_folder: str | Path, **files: str) -> Node:
        """Load a cohort's case with its settings and corrections. New corrections are saved there.

        result.json holds no paths, so `files` gives again each setting that named a file.
        """
        from osteomorph.scene.export import stored_record

        folder = Path(results_folder).resolve()
        for case in Case.all(self.scene, self.analysis.module):
            if case.get("results_folder") == str(folder):
                return case.input
        settings = (stored_record(folder) or {}).get("settings", {})
        for setting in self.analysis.settings_type.declared():
            if setting.is_file and settings.get(setting.name) and setting.name not in files:
                raise Refusal(
                    f"The case was analysed with {settings[setting.name]}. Give that as `{setting.name}`."
                )
        corrections = read_corrections(Path(input_path), folder)
        case = self.case(self.load(input_path))
        case.set("settings", settings | files)
        case.set("results_folder", str(folder))
        case.adopt(corrections)
        return case.input
