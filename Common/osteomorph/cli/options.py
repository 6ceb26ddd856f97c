"""Declared settings as command-line options."""

import argparse
from pathlib import Path
from typing import Any

from osteomorph.core.settings import Setting, Settings


def add_settings(parser: argparse.ArgumentParser, settings: list[Setting]) -> None:
    for setting in settings:
        limits = "{:g} to {:g} ".format(*setting.limits) if setting.limits else ""
        default = "" if setting.default is None else f"default: {setting.default}"
        details = "; ".join(filter(None, [f"{limits}{setting.unit}".strip(), default]))
        parser.add_argument(
            setting.option,
            type=_boolean if setting.kind is bool else setting.kind,
            default=setting.default,
            choices=setting.choices or None,
            metavar="FILE" if setting.is_file else "N" if setting.limits else None,
            help=(f"{setting.help} ({details})" if details else setting.help).replace("%", "%%"),
        )


def read_settings(arguments: argparse.Namespace, kind: type[Settings]) -> Any:
    """Files become absolute, so that other processes and machines find them."""
    values = {setting.name: getattr(arguments, setting.name) for setting in kind.declared()}
    files = {
        s.name: str(Path(values[s.name]).absolute()) for s in kind.declared() if s.is_file and values[s.name]
    }
    return kind(**(values | files))


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError("must be true or false")
    return text.lower() == "true"
