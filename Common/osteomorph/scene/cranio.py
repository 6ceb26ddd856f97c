"""CranioSuture's Logic."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from osteomorph.analyses import ANALYSES
from osteomorph.core.errors import Refusal
from osteomorph.core.mesh import Mesh
from osteomorph.core.progress import Progress
from osteomorph.core.volume import Volume
from osteomorph.scene.cranio_shape_input import read_segmentation, segments_together
from osteomorph.scene.items import Item, Points, Surface
from osteomorph.scene.logic import AnalysisLogic, Run
from osteomorph.scene.meshes import MESH_SUFFIXES, mesh_from_node, read_mesh
from osteomorph.scene.mrml import Node
from osteomorph.scene.volumes import (
    VOLUME_SUFFIXES,
    read_volume,
    volume_from_node,
    volume_to_node,
    write_volume,
)

if TYPE_CHECKING:
    from osteomorph.cranio.head_result import HeadResult
    from osteomorph.cranio.phantom import Phantom
    from osteomorph.cranio.result import CranioResult


class CranioSutureLogic(AnalysisLogic):
    """`run(node)` returns a `CranioResult` for a CT, and a `SurfaceResult` for a model or a segmentation.

    Both hold what each stage found.
    """

    analysis = ANALYSES["cranio"]
    suffixes = VOLUME_SUFFIXES + MESH_SUFFIXES
    reads_dicom_series = True
    demo_settings: ClassVar[dict[str, Any]] = {
        "subtype_model": str(
            Path(__file__).parents[1] / "cranio" / "shape" / "models" / "subtype_phantoms.npz"
        )
    }

    def read_file(self, path: Path) -> Volume | Mesh:
        if path.is_file() and path.suffix.lower() in MESH_SUFFIXES:
            return read_mesh(path)
        if path.is_file() and path.name.lower().endswith(".seg.nrrd"):
            return read_segmentation(path)
        return read_volume(path)

    def read_node(self, node: Node) -> Volume | Mesh:
        if node.IsA("vtkMRMLModelNode"):
            return mesh_from_node(node)
        if node.IsA("vtkMRMLSegmentationNode"):
            return segments_together(node)
        if not node.IsA("vtkMRMLScalarVolumeNode"):
            raise Refusal("The input is no volume, model or segmentation. Choose a head.")
        return volume_from_node(node)

    def add_input(self, data: Volume | Mesh, name: str) -> Node:
        if isinstance(data, Volume):
            return volume_to_node(data, name, self.scene)
        node = self.scene.AddNewNodeByClass(Surface.node_class, name)
        node.CreateDefaultDisplayNodes()
        Surface("input", name, data).fill(node)
        return node

    def analyse(self, run: Run, progress: Progress) -> "HeadResult":
        from osteomorph.cranio.analysis import analyse
        from osteomorph.cranio.shape.photograph import analyse_surface, is_label_map, outer_surface

        if isinstance(run.data, Volume) and not is_label_map(run.data):
            return analyse(run.data, run.settings, run.corrections, progress, run.previous)
        mesh = run.previous.mesh if run.previous else run.data
        mesh = outer_surface(mesh) if isinstance(mesh, Volume) else mesh
        return analyse_surface(mesh, run.settings, run.corrections, progress, run.previous)

    def items(self, result: "HeadResult") -> list[Item]:
        from osteomorph.cranio.result import CranioResult
        from osteomorph.scene.cranio_items import suture_items
        from osteomorph.scene.cranio_shape import shape_items, surface_items

        if isinstance(result, CranioResult):
            return [self._skull(result), *suture_items(result), *shape_items(result.shape, visible=False)]
        return surface_items(result)

    def _skull(self, result: "CranioResult") -> Item:
        """The last run's model serves, unless a correction has turned the head, and so the model's crop."""
        from osteomorph.scene.cranio_items import skull_item

        if (kept := self.last_items(result, "skull", "skull")) and self.last_run:
            cosines = np.sum(self.last_run.result.pose.frame.axes * result.pose.frame.axes, axis=1)
            if cosines.min() > np.cos(np.radians(10)):
                return kept[0]
        return skull_item(result)

    def show_error(self, run: Run, error: BaseException) -> None:
        """A surface on which no landmarks were found gets them unplaced, for the user to place."""
        super().show_error(run, error)
        case = self.case(run.input_node)
        if isinstance(run.data, Mesh) and not case.node("landmarks"):
            unplaced = dict.fromkeys(("nasion", "tragion_left", "tragion_right"))
            case.show(
                [Points("landmarks", "landmarks", unplaced | run.corrections.landmarks)], run.corrections
            )

    def write_phantom(self, folder: Path) -> Path:
        path = folder / "phantom-sagittal-synostosis.nrrd"
        write_volume(_sample().volume, path)
        return path

    def self_test(self) -> None:
        from osteomorph.cranio.phantom.scoring import errors

        phantom = _sample()
        node = self.add_input(phantom.volume, "CranioSuture self-test")
        result = self.run(node, **self.demo_settings)
        found = result.shape.type, result.shape.subtype
        assert found == ("sagittal", "complex"), f"shape and subtype: {found}"
        missed = errors(result, phantom)
        for name, limit in {"state wrong": 0, "centreline, mm": 1, "width, mm": 0.3, "volume, %": 2}.items():
            assert np.abs(missed[name]).max() <= limit, f"{name}: {missed[name]}"
        shown = self.case(node).nodes()["landmarks"].GetNthControlPointPosition(0)
        assert np.linalg.norm(shown - phantom.landmarks["nasion"]) < 3, (
            "the nasion is shown in the wrong place"
        )


def _sample() -> "Phantom":
    from osteomorph.cranio.phantom import HeadSpec, Scanner, head_phantom

    widths = {
        "metopic": 1.0,
        "coronal_left": 1.6,
        "coronal_right": 1.4,
        "lambdoid_left": 2.0,
        "lambdoid_right": 2.2,
    }
    return head_phantom(HeadSpec(7, "sagittal", widths_mm=widths), Scanner(0.7, 0.8))
