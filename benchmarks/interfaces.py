"""Every analysis through the Logic, the command, a cohort and, where SLICER names the desktop, the panel.

Arguments choose among those four tables.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from inputs import Input, written
from timing import seconds, table, unit_s

from osteomorph.analyses import ANALYSES

COMMAND = Path(sys.executable).with_name("osteomorph")
JOURNEY = Path(__file__).absolute().with_name("journey.py")
#: Cases in a cohort, for about a minute on one core.
COHORTS = {"CT": 20, "photograph": 40, "film": 100, "femur": 20, "still": 80}


def run(*arguments: object, folder: Path | None = None) -> None:
    ended = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, cwd=folder)
    # A training that leaves out a refused film has still done its work.
    assert ended.returncode == 0 or "[100%]" in ended.stdout, ended.stdout + ended.stderr


def journey(one: Input, folder: Path, *program: object) -> dict[str, float]:
    output = Path(tempfile.mkdtemp(dir=folder))
    run(*program, JOURNEY, one.analysis, one.path, output, folder=output)
    return json.loads((output / "journey.json").read_text())


def command(one: Input, given: Path, folder: Path, *options: str) -> float:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return seconds(
        partial(run, COMMAND, one.analysis, given, "-o", folder / "out", *options), 1, warm_up=False
    )


def logic_table(inputs: list[Input], folder: Path) -> None:
    row = table("Logic", "Load", "First run", "Run", "After a drag", "Report and files", "Peak memory")
    for one in inputs:
        found = journey(one, folder, sys.executable)
        times = [f"{found[step]:.2f}" for step in ("load", "first", "again", "drag")]
        report = f"{found['report']:.2f} ({found['report'] / unit_s():.1f} S)"
        row(one.title, *times, report, f"{found['peak_mb']:,.0f} MB")


def command_table(inputs: list[Input], folder: Path) -> None:
    row = table("Command from a cold start", "`--no-report`", "With the report")
    row(
        "`--help`",
        f"{(taken := seconds(partial(run, COMMAND, '--help'))):.2f} ({taken / unit_s():.2f} S)",
        "",
    )
    for one in inputs:
        row(one.title, *(f"{command(one, one.path, folder, *how):.2f}" for how in (["--no-report"], [])))


def cohort_table(inputs: list[Input], folder: Path) -> None:
    row = table("Cohort, with reports", "Cases", "`--jobs 1`", "`--jobs 2`", "Ratio (target: 1.7)")
    for one in filter(lambda one: one.is_usual, inputs):
        cases, count = Path(tempfile.mkdtemp(dir=folder)), COHORTS[one.title.partition(",")[0]]
        for number in range(count):
            (cases / f"{number}{one.path.suffix}").hardlink_to(one.path)
        alone, together = (command(one, cases, folder, f"--jobs={jobs}") for jobs in (1, 2))
        row(one.title, count, f"{alone:.1f}", f"{together:.1f}", f"{alone / together:.2f}")
        # Even one job uses the second core for much of a CT.
        if one.title.startswith("CT") and sys.platform == "linux":
            cores = os.sched_getaffinity(0)
            os.sched_setaffinity(0, {min(cores)})
            alone = command(one, cases, folder, "--jobs=1")
            os.sched_setaffinity(0, cores)
            row(
                "that, with `--jobs 1` held to one core", count, f"{alone:.1f}", "", f"{alone / together:.2f}"
            )


def panel_table(inputs: list[Input], folder: Path) -> None:
    if not (slicer := os.environ.get("SLICER")):
        print("\nSLICER is not set, so the panels were not timed.")
        return
    modules = [JOURNEY.parents[1] / analysis.module for analysis in ANALYSES.values()]
    start = [slicer, "--no-splash", "--ignore-slicerrc", "--additional-module-paths", *modules]
    row = table(
        "Panel", "First Apply", "Apply", "After a drag", "Showing, of that Apply", "Longest pause before"
    )
    for one in inputs:
        found = journey(one, folder, *start, "--testing", "--exit-after-startup", "--python-script")
        row(one.title, *(f"{found[step]:.2f}" for step in ("first", "again", "drag", "drawing", "pause")))


TABLES: dict[str, Callable[[list[Input], Path], None]] = {
    "logic": logic_table,
    "command": command_table,
    "cohort": cohort_table,
    "panel": panel_table,
}

if __name__ == "__main__":
    print(f"Seconds. S = {unit_s():.2f} s.")
    with tempfile.TemporaryDirectory() as temporary:
        files = written(Path(temporary))
        for name in sys.argv[1:] or TABLES:
            TABLES[name](files, Path(temporary))
