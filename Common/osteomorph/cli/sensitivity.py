"""`osteomorph sensitivity`: how the count of curvature clusters depends on the paper's parameters."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from osteomorph.bone.settings import THRESHOLDS, BoneSettings
from osteomorph.cli.options import add_settings


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "sensitivity", help="curvature clusters by resolution, ring, kernel and bandwidth"
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a mesh, or a folder of meshes")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="where the results go"
    )
    add_settings(parser, THRESHOLDS)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from osteomorph.scene.bone_sensitivity import run_sensitivity

    settings = BoneSettings(**{setting.name: getattr(arguments, setting.name) for setting in THRESHOLDS})
    report, refused = run_sensitivity(
        arguments.inputs, arguments.output, settings, partial(print, flush=True)
    )
    print(f"Report: {report}")
    return 1 if refused else 0
