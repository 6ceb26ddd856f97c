"""BoneCurvature in a scene: a model or segment in; a curvature model, regions and landmarks out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from osteomorph.analyses import ANALYSES
from osteomorph.core.colours import BONE
from osteomorph.core.errors import Refusal
from osteomorph.core.mesh import Mesh
from osteomorph.core.progress import Progress
from osteomorph.core.result import Corrections, Result
from osteomorph.scene.case import Case
from osteomorph.scene.items import Item, Surface
from osteomorph.scene.logic import AnalysisLogic, Run
from osteomorph.scene.meshes import MESH_SUFFIXES, mesh_from_node, read_mesh, to_polydata, write_polydata
from osteomorph.scene.mrml import Node, linear_to_world


@dataclass(frozen=True)
class BoneInput:
    mesh: Mesh
    other_hip: Mesh | None = None


@dataclass(frozen=True)
class Choice:
    """What goes with an input node: its segment, and the opposite hip bone. A segment is named by its ID."""

    segment: str | None = None
    other_hip: Node | None = None
    other_segment: str | None = None


class BoneCurvatureLogic(AnalysisLogic):
    analysis = ANALYSES["bone"]
    suffixes = MESH_SUFFIXES

    def choose(
        self,
        node: Node,
        segment: str | None = None,
        other_hip: Node | None = None,
        other_segment: str | None = None,
    ) -> None:
        """Say which segment of `node` to analyse, and where the opposite hip bone is.

        Corrections belong to their segment, and come back when it is chosen again.
        """
        case, before = self.case(node), self.choice(node)
        if before.segment != segment:
            kept = case.get("segment_corrections", {}) | {before.segment or "": case.corrections().landmarks}
            case.set("segment_corrections", kept)
            case.set("record", {})
            case.adopt(Corrections({name: np.array(at) for name, at in kept.get(segment or "", {}).items()}))
        case.set("segments", [segment, other_segment])
        case.parameters.SetNodeReferenceID("other-hip", other_hip.GetID() if other_hip else None)

    def choice(self, node: Node) -> Choice:
        case = Case.find(self.analysis.module, node)
        if case is None:
            return Choice()
        segment, other_segment = case.get("segments", [None, None])
        return Choice(segment, case.parameters.GetNodeReference("other-hip"), other_segment)

    def read_file(self, path: Path) -> BoneInput:
        return BoneInput(read_mesh(path))

    def read_node(self, node: Node) -> BoneInput:
        if not (node.IsA("vtkMRMLModelNode") or node.IsA("vtkMRMLSegmentationNode")):
            raise Refusal("The input is not a model or a segmentation. Segment the bone first.")
        choice = self.choice(node)
        other = choice.other_hip and mesh_from_node(choice.other_hip, choice.other_segment)
        return BoneInput(mesh_from_node(node, choice.segment), other)

    def input_state(self, node: Node) -> Any:
        choice = self.choice(node)
        sources = [
            (node, choice.segment),
            *([(choice.other_hip, choice.other_segment)] if choice.other_hip else []),
        ]
        states = [self._source_state(*source) for source in sources]
        return None if None in states else states

    def _source_state(self, node: Node, segment_id: str | None) -> Any:
        if not node.IsA("vtkMRMLSegmentationNode"):
            state = super().input_state(node)
            return state and (node.GetID(), state)
        segmentation, to_world = node.GetSegmentation(), linear_to_world(node)
        segment = segmentation.GetSegment(segment_id or "")
        source = segment and segment.GetRepresentation(segmentation.GetSourceRepresentationName())
        if source is None or to_world is None:
            return None
        smoothing = segmentation.SerializeAllConversionParameters()
        return node.GetID(), segment_id, source.GetMTime(), smoothing, to_world.tolist()

    def add_input(self, data: BoneInput, name: str) -> Node:
        return self._add_model(data.mesh, name, BONE)

    def analyse(self, run: Run, progress: Progress) -> Result:
        from osteomorph.bone.analysis import analyse

        other, previous, file = run.data.other_hip, run.previous, run.settings.other_hip
        if file or (previous and previous.settings.other_hip):
            previous = None  # The file may have changed since.
        if file and other is None:
            try:
                other = read_mesh(file)
            except Refusal as refusal:
                raise Refusal(f"The other hip bone cannot be used. {refusal}") from refusal
        return analyse(run.data.mesh, run.settings, run.corrections, other, previous, progress)

    def items(self, result: Any) -> list[Item]:
        from osteomorph.scene.bone_items import anatomy_items, map_items

        maps = self.last_items(result, "regions", "curvature", "outlines") or map_items(result)
        return maps + anatomy_items(result)

    def highlight(self, node: Node, region_id: int | None) -> None:
        """Show one region of the input's result in yellow, or none."""
        from osteomorph.scene.bone_items import highlight_item, region_mesh

        case = self.case(node)
        if shown := case.node("highlight"):
            highlight_item(region_mesh(case.node("curvature"), region_id) if region_id else None).fill(shown)

    def region_model(self, node: Node, region_id: int) -> Node:
        """A new model of one region. It is the user's: no later run changes it."""
        from osteomorph.scene.bone_items import HIGHLIGHT, region_mesh

        mesh = region_mesh(self.case(node).node("curvature"), region_id)
        return self._add_model(mesh, f"{node.GetName()} region {region_id}", HIGHLIGHT)

    def _add_model(self, mesh: Mesh, name: str, colour: Any) -> Node:
        model = self.scene.AddNewNodeByClass("vtkMRMLModelNode", self.scene.GenerateUniqueName(name))
        model.CreateDefaultDisplayNodes()
        Surface("model", name, mesh, colour).fill(model)
        return model

    def write_phantom(self, folder: Path) -> Path:
        from osteomorph.bone.phantom import femur_phantom

        path = folder / "femur-phantom.vtp"
        write_polydata(to_polydata(femur_phantom().mesh), path)
        return path

    def self_test(self) -> None:
        from osteomorph.bone.phantom import femur_phantom

        phantom = femur_phantom("left", step_mm=2.0)
        node = self.add_input(BoneInput(phantom.mesh), "BoneCurvature self-test")
        result = self.run(node)
        assert (result.bone, result.side) == ("femur", "left"), result.answer()
        for name, truth in phantom.truth.items():
            assert abs(result.measurements[name] - truth) < (5 if name.endswith("_deg") else 1), name
        head = result.regions.items[0]
        assert head.kind == "ridge" and np.linalg.norm(head.centre) < 24, "the head is the largest ridge"
        assert self.case(node).nodes()["landmarks"].GetNumberOfDefinedControlPoints() == 22
