"""One input's place in the scene: its settings, result, nodes and corrections."""

import json
import uuid
from typing import Any

import numpy as np

from osteomorph.core.colours import GREY
from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import transformed
from osteomorph.core.result import Corrections, plain
from osteomorph.core.volume import Volume
from osteomorph.scene.items import Item, Segments, remove_series
from osteomorph.scene.mrml import Node, Scene, linear_to_world
from osteomorph.scene.segments import mask_signature, segment_mask

SCENE_FORMAT_VERSION = 1
_MODULE = "OsteoMorph.Module"


class Case:
    """A view of the parameter node that holds all this, and is saved with the scene."""

    def __init__(self, parameters: Node) -> None:
        self.parameters = parameters
        self.scene = parameters.GetScene()
        if self.get("format_version", 0) > SCENE_FORMAT_VERSION:
            raise Refusal("This scene was saved by a newer OsteoMorph. Update the extension.")

    @classmethod
    def all(cls, scene: Scene, module: str) -> list["Case"]:
        """The module's cases whose input is still in the scene."""
        nodes = scene.GetNodesByClass("vtkMRMLScriptedModuleNode")
        nodes.UnRegister(None)
        return [cls(n) for n in nodes if n.GetAttribute(_MODULE) == module and n.GetNodeReference("input")]

    @classmethod
    def find(cls, module: str, input_node: Node) -> "Case | None":
        return next(
            (case for case in cls.all(input_node.GetScene(), module) if case.input is input_node), None
        )

    @classmethod
    def create(cls, module: str, input_node: Node) -> "Case":
        parameters = input_node.GetScene().AddNewNodeByClass("vtkMRMLScriptedModuleNode", f"{module} case")
        parameters.SetAttribute(_MODULE, module)
        parameters.SetNodeReferenceID("input", input_node.GetID())
        case = cls(parameters)
        case.set("format_version", SCENE_FORMAT_VERSION)
        case.set("folder", uuid.uuid4().hex)
        return case

    @property
    def input(self) -> Node:
        return self.parameters.GetNodeReference("input")

    def get(self, name: str, default: Any = None) -> Any:
        text = self.parameters.GetParameter(name)
        return json.loads(bytes.fromhex(text)) if text else default

    def set(self, name: str, value: Any) -> None:
        # In hexadecimal, since a scene file does not keep every character of a parameter.
        self.parameters.SetParameter(name, json.dumps(value, default=plain).encode().hex())

    def node(self, key: str) -> Node | None:
        """The node that shows the item with this key."""
        return self.parameters.GetNodeReference(f"output-{key}")

    def nodes(self) -> dict[str, Node]:
        return {key: node for key in self.get("keys", []) if (node := self.node(key))}

    def editable_nodes(self) -> dict[str, Node]:
        return {
            key: node
            for key, node in self.nodes().items()
            if node.IsA("vtkMRMLSegmentationNode")
            or (node.IsA("vtkMRMLMarkupsNode") and not node.GetLocked())
        }

    def show(self, items: list[Item], corrections: Corrections) -> None:
        """Replace this case's nodes by `items`, which were computed with `corrections`."""
        self._release_transforms_in_use()
        keys = [item.key for item in items]
        for key, node in self.nodes().items():
            if key not in keys:
                remove_series(node)
                self.scene.RemoveNode(node)
        for item in items:
            node = self.node(item.key) or self._add(item)
            was_modifying = node.StartModify()
            if node.IsA("vtkMRMLTransformableNode"):
                node.SetAndObserveTransformNodeID(None)
            item.fill(node)
            node.EndModify(was_modifying)
        self.set("keys", keys)
        self.set("shown", _signatures(self._editable()))
        self.set("input_to_world", linear_to_world(self.input))
        self._keep(corrections)

    def adopt(self, corrections: Corrections) -> None:
        """Take given corrections, in world RAS mm, before the first run."""
        masks = corrections.segments
        self.show(
            [Segments("given", "given", masks, dict.fromkeys(masks, GREY))] if masks else [], corrections
        )

    def _keep(self, corrections: Corrections) -> None:
        """Remember corrections, so that they outlive the nodes that show them."""
        self.set("corrected_landmarks", corrections.landmarks)
        self.set("corrected_curves", corrections.curves)
        self.set("corrected_segments", list(corrections.segments))

    def is_edited(self) -> bool:
        """Whether the corrections are no longer those that the shown result was computed with."""
        used = {name for kind in vars(Corrections()) for name in self.get(f"corrected_{kind}", [])}
        return bool(self._edits(self._editable()).names()) or used != set(self.corrections().names())

    def set_visible(self, visible: bool) -> None:
        """Hide the case's nodes, or show again those that this hid."""
        nodes = {key: node for key, node in self.nodes().items() if node.IsA("vtkMRMLDisplayableNode")}
        hidden = set(self.get("hidden", []))
        if not visible:
            hidden |= {key for key, node in nodes.items() if node.GetDisplayVisibility()}
        for key in hidden & set(nodes):
            nodes[key].SetDisplayVisibility(visible)
        self.set("hidden", [] if visible else sorted(hidden))

    def _edits(self, now: Corrections) -> Corrections:
        shown = self.get("shown", {})
        return Corrections(
            **{
                kind: {
                    name: value
                    for name, value in values.items()
                    if _differs(value, shown.get(kind, {}).get(name))
                }
                for kind, values in vars(now).items()
            }
        )

    def corrections(self) -> Corrections:
        """All that the user has corrected, in world RAS mm. Deleting a landmark withdraws its correction."""
        now, shown = self._editable(), self.get("shown", {})

        def kept(kind: str) -> dict[str, np.ndarray]:
            deleted = set(shown.get(kind, {})) - set(getattr(now, kind))
            return {k: np.array(v) for k, v in self.get(f"corrected_{kind}", {}).items() if k not in deleted}

        segments = {
            name: now.segments[name] for name in self.get("corrected_segments", []) if name in now.segments
        }
        corrections = Corrections(kept("landmarks"), kept("curves"), segments) | self._edits(now)
        before, after = self.get("input_to_world"), linear_to_world(self.input)
        if before is None or after is None:
            return corrections
        # Corrections belong to the anatomy, and follow an input that has been moved since.
        motion = after @ np.linalg.inv(before)
        return Corrections(
            {name: transformed(motion, point) for name, point in corrections.landmarks.items()},
            {name: transformed(motion, curve) for name, curve in corrections.curves.items()},
            {
                name: Volume(mask.array, motion @ mask.ijk_to_ras)
                for name, mask in corrections.segments.items()
            },
        )

    def discard_corrections(self) -> None:
        self._keep(Corrections())
        self.set("shown", _signatures(self._editable()))

    def _editable(self) -> Corrections:
        """Everything that can be corrected, as it stands."""
        state = Corrections()
        for key, node in self.editable_nodes().items():
            if node.IsA("vtkMRMLSegmentationNode"):
                state.segments.update(
                    {n: segment_mask(node, n) for n in node.GetSegmentation().GetSegmentIDs()}
                )
                continue
            placed = [
                (node.GetNthControlPointLabel(at), np.array(node.GetNthControlPointPosition(at)))
                for at in range(node.GetNumberOfControlPoints())
                if node.GetNthControlPointPositionStatus(at) == node.PositionDefined
            ]
            if node.IsA("vtkMRMLMarkupsFiducialNode"):
                state.landmarks.update(placed)
            elif len(placed) > 1:
                state.curves[key] = np.array([position for _, position in placed])
        return state

    def _add(self, item: Item) -> Node:
        node = self.scene.AddNewNodeByClass(item.node_class, f"{self.input.GetName()} {item.title}")
        if node.IsA("vtkMRMLDisplayableNode") and not node.IsA("vtkMRMLTransformNode"):
            item.add_display(node)
            node.SetDisplayVisibility(item.visible)
        self.parameters.SetNodeReferenceID(f"output-{item.key}", node.GetID())
        hierarchy = self.scene.GetSubjectHierarchyNode()
        folder = self._folder(hierarchy)
        if entry := hierarchy.GetItemByDataNode(node):
            hierarchy.SetItemParent(entry, folder)
        else:
            hierarchy.CreateItem(folder, node)
        return node

    def _folder(self, hierarchy: Node) -> int:
        folder = hierarchy.GetItemByUID("OsteoMorph", self.get("folder"))
        if not folder:
            name = f"{self.input.GetName()} {self.parameters.GetAttribute(_MODULE)}"
            folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name)
            hierarchy.SetItemUID(folder, "OsteoMorph", self.get("folder"))
        return folder

    def _release_transforms_in_use(self) -> None:
        """A transform of ours that the user put the input under is theirs now: changing it would move it."""
        parent = self.input.GetParentTransformNode()
        while parent:
            for key, node in self.nodes().items():
                if node is parent:
                    self.parameters.SetNodeReferenceID(f"output-{key}", None)
            parent = parent.GetParentTransformNode()


def _signature(value: np.ndarray | Volume) -> Any:
    return mask_signature(value) if isinstance(value, Volume) else value


def _signatures(state: Corrections) -> dict[str, dict[str, Any]]:
    return {kind: {name: _signature(v) for name, v in values.items()} for kind, values in vars(state).items()}


def same_corrections(first: Corrections, second: Corrections) -> bool:
    return plain(_signatures(first)) == plain(_signatures(second))


def _differs(value: np.ndarray | Volume, shown: Any) -> bool:
    now = _signature(value)
    return np.shape(now) != np.shape(shown) or not np.allclose(now, shown, rtol=1e-6, atol=1e-3)
