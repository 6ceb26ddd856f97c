"""One user's way through one input, in a fresh process: python journey.py ANALYSIS FILE FOLDER

It writes the seconds of each step to FOLDER/journey.json. In desktop Slicer it goes through the panel.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import slicer

from osteomorph.analyses import ANALYSES


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def drag(case: Any) -> None:
    """Move one point of the landmarks, or of the spine's axis, by a millimetre or a pixel."""
    markup = case.node("landmarks") or case.node("axis")
    x, y, z = markup.GetNthControlPointPosition(0)
    markup.SetNthControlPointPosition(0, x, y + 1, z)


def peak_mb() -> float:
    """On Linux. `getrusage` would also count the process that started this one."""
    status = Path("/proc/self/status")
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024 if status.exists() else math.nan


def steps(logic: Any, load: Callable[[], Any], apply: Callable[[Any], object]) -> dict[str, float]:
    nodes: list[Any] = []

    def afresh() -> None:
        logic.last_run = None
        apply(nodes[0])

    def dragged() -> None:
        drag(logic.case(nodes[0]))
        apply(nodes[0])

    times = {"load": timed(lambda: nodes.append(load())), "first": timed(afresh)}
    times["again"] = min(timed(afresh) for _ in range(2 if times["first"] < 8 else 1))
    times["drag"] = min(timed(dragged) for _ in range(2))
    assert logic.case(nodes[0]).get("record")["corrected"]
    return times


def through_logic(analysis: Any, path: Path, folder: Path) -> dict[str, float]:
    logic = analysis.logic_type()
    times = steps(logic, lambda: logic.load(path), logic.run)
    times["report"] = min(timed(lambda: logic.export(logic.last_run.input_node, folder)) for _ in range(2))
    return times | {"peak_mb": peak_mb()}


def through_panel(analysis: Any, path: Path, folder: Path) -> dict[str, float]:
    slicer.util.mainWindow().resize(1500, 1000)
    slicer.util.selectModule(analysis.module)
    panel, pauses, drawing = slicer.util.getModuleWidget(analysis.module), [0.0], []

    def load() -> Any:
        panel.select(node := panel.logic.load(path))
        slicer.app.processEvents()
        return node

    def apply(node: Any) -> None:
        pause = timed(lambda: panel.apply(arrange=panel.logic.last_run is None))
        while panel.worker:
            pauses.append(pause)
            pause = timed(slicer.app.processEvents)
        drawing.append(pause + timed(slicer.app.processEvents) + timed(slicer.util.forceRenderAllViews))

    times = steps(panel.logic, load, apply)
    return times | {"pause": max(pauses), "drawing": drawing[1]}


if __name__ == "__main__":
    name, file, output = sys.argv[1:]
    go = through_panel if hasattr(slicer, "app") else through_logic
    Path(output, "journey.json").write_text(json.dumps(go(ANALYSES[name], Path(file), Path(output))))
