"""Noticing when the user has finished changing a markup or a segment."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from osteomorph.scene.mrml import Node

_SETTLE_MS = 150


class EditWatcher:
    def __init__(self, on_edit: Callable[[], None]) -> None:
        self.dragging = False
        self._observed: list[tuple[Node, int]] = []
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(on_edit)

    def watch(self, nodes: list[Node]) -> None:
        """Watch these nodes, and no others."""
        for node, tag in self._observed:
            node.RemoveObserver(tag)
        self._timer.stop()
        self.dragging = False
        self._observed = [
            (node, node.AddObserver(event, handler))
            for node in nodes
            for event, handler in self._handlers(node)
        ]

    def schedule(self, *event: Any) -> None:
        if not self.dragging:
            self._timer.start(_SETTLE_MS)

    def _handlers(self, node: Node) -> list[tuple[int, Callable[..., None]]]:
        if node.IsA("vtkMRMLSegmentationNode"):
            # The Segment Editor sends the first event, and a script's import only the second.
            events = (
                slicer.vtkSegmentation.SourceRepresentationModified,
                slicer.vtkSegmentation.SegmentModified,
            )
            return [(event, self.schedule) for event in events]
        return [
            (node.PointStartInteractionEvent, self._start_drag),
            (node.PointEndInteractionEvent, self._end_drag),
            (node.PointModifiedEvent, self.schedule),
            (node.PointPositionDefinedEvent, self.schedule),
            (node.PointRemovedEvent, self.schedule),
        ]

    def _start_drag(self, *event: Any) -> None:
        self.dragging = True
        self._timer.stop()

    def _end_drag(self, *event: Any) -> None:
        self.dragging = False
        self.schedule()
