"""The command line. It imports nothing heavy until a command runs."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from osteomorph import __version__
from osteomorph.analyses import ANALYSES, RESEARCH_USE, Analysis
from osteomorph.cli import sensitivity, train
from osteomorph.cli.options import add_settings, read_settings
from osteomorph.core.errors import Refusal

WRONG_USAGE = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 when every case is ok, 1 when one is not, and 2 for wrong usage."""
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file name that the console cannot spell must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return arguments.run(arguments)
    except Refusal as refusal:
        print(f"osteomorph: error: {refusal}", file=sys.stderr)
        return WRONG_USAGE
    except OSError as error:
        print(f"osteomorph: error: Cannot write the results: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("osteomorph: stopped. Run the same command again to go on.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="osteomorph", description="Bone measurements.", epilog=RESEARCH_USE)
    parser.add_argument("--version", action="version", version=f"OsteoMorph {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for analysis in ANALYSES.values():
        _add_analysis(commands.add_parser(analysis.name, help=analysis.purpose), analysis)
    train.add_parser(commands)
    sensitivity.add_parser(commands)
    likelihood = commands.add_parser("likelihood", help="the suture likelihood map of an analysed cohort")
    likelihood.add_argument(
        "results", type=Path, metavar="DIR", help="where `osteomorph cranio` wrote its results"
    )
    likelihood.add_argument(
        "-o", "--output", required=True, type=Path, metavar="FILE", help="the map to write"
    )
    likelihood.set_defaults(run=lambda arguments: import_module("osteomorph.cli.likelihood").run(arguments))
    demo = commands.add_parser("demo", help="every analysis, on generated phantoms")
    demo.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="where the results go")
    demo.set_defaults(run=lambda arguments: import_module("osteomorph.cli.cohort").run_demo(arguments.output))
    return parser


def _add_analysis(parser: argparse.ArgumentParser, analysis: Analysis) -> None:
    add = parser.add_argument
    add(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a file, DICOM folder, folder of cases or table"
    )
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="where the results go")
    add("--no-report", action="store_true", help="write result.json alone")
    add("--jobs", type=_positive, default=1, metavar="N", help="cases to analyse at once (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run the cases on this Dask scheduler's workers")
    add_settings(parser, analysis.settings_type.declared())
    parser.set_defaults(run=lambda arguments: _run_analysis(analysis, arguments))


def _run_analysis(analysis: Analysis, arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments, analysis.settings_type)
    from osteomorph.cli.cohort import run_cohort

    return run_cohort(
        analysis,
        arguments.inputs,
        arguments.output,
        settings,
        report=not arguments.no_report,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)
