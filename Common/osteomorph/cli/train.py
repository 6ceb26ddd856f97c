"""`osteomorph train`: a table of files and labels in; a model, its card and a report out."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from osteomorph.cli.options import add_settings, read_settings
from osteomorph.core.errors import Refusal


@dataclass(frozen=True)
class Trainer:
    """`settings` names a `Settings` class that imports quickly, and `function` a
    `(rows: list[CaseRow], settings, progress) -> learning.training.Training`, both as `module:name`.
    """

    purpose: str
    settings: str
    function: str


TRAINERS = {
    "severity": Trainer(
        "type and severity from head shapes; the labels are `control` and the types",
        "osteomorph.cranio.shape.settings:SeveritySettings",
        "osteomorph.scene.cranio_shape_training:severity",
    ),
    "subtype": Trainer(
        "sagittal subtypes from the sutures of head CTs; the labels are the subtypes",
        "osteomorph.cranio.shape.settings:SubtypeSettings",
        "osteomorph.scene.cranio_shape_training:subtype",
    ),
    "cvm": Trainer(
        "maturation stage from cephalograms; the labels are CS1 to CS6",
        "osteomorph.cvm.settings:CvmTrainingSettings",
        "osteomorph.scene.cvm_training:train",
    ),
}


def add_parser(commands: Any) -> None:
    kinds = commands.add_parser("train", help="a model from your own labelled cases").add_subparsers(
        required=True, metavar="KIND"
    )
    for kind, trainer in TRAINERS.items():
        parser = kinds.add_parser(kind, help=trainer.purpose)
        parser.add_argument(
            "labels",
            type=Path,
            metavar="LABELS",
            help="a table with the columns file, label and optionally patient",
        )
        parser.add_argument(
            "-o", "--output", required=True, type=Path, metavar="MODEL", help="the model's file"
        )
        add_settings(parser, resolve_name(trainer.settings).declared())
        parser.set_defaults(run=_run, trainer=trainer)


def _run(arguments: argparse.Namespace) -> int:
    """Return 0, or 1 where cases had to be left out."""
    from osteomorph.core.files import write_whole
    from osteomorph.core.tables import read_cases
    from osteomorph.report.training import summary, training_page

    trainer, output = arguments.trainer, arguments.output
    settings, rows = read_settings(arguments, resolve_name(trainer.settings)), read_cases(arguments.labels)
    report = output.with_name(f"{output.name}.html")
    _check_free(output, report)
    training = resolve_name(trainer.function)(rows, settings, _Printer())
    training.model.save(output)
    write_whole(report, training_page(training))
    for line, cause in training.left_out.items():
        print(f"Line {line} of the table was left out. {cause}")
    print(f"[100%] {summary(training)} The model is {output}, and its card and report are in {report}.")
    return int(bool(training.left_out))


def _check_free(output: Path, report: Path) -> None:
    """Find out before the work that it can be saved, and replace nothing but an earlier model."""
    from osteomorph.core.files import REPORT_SIGNATURE, is_foreign
    from osteomorph.learning.model_file import ModelFile

    if output.exists():
        try:
            ModelFile.load(output)
        except Refusal:
            raise Refusal(f"{output} exists and is no model. Name another file for the model.") from None
    if is_foreign(report, REPORT_SIGNATURE):
        raise Refusal(f"{report} was not written by OsteoMorph. Move it, or name another file for the model.")
    output.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=output.parent).close()


class _Printer:
    """Progress as lines that the panel reads too, one for each percent at most."""

    _shown = -1

    def __call__(self, fraction: float, step: str) -> None:
        if (percent := min(99, int(100 * fraction))) != self._shown:
            self._shown = percent
            print(f"[{percent}%] {step}", flush=True)
