"""Runs inside Slicer: installs what its Python lacks, without asking."""

import slicer

from osteomorph.analyses import ANALYSES
from osteomorph.panel import dependencies

status = 1
try:
    for analysis in ANALYSES.values():
        dependencies.ensure(analysis.logic_type.extra_requirements, ask=False)
    status = 0
finally:
    slicer.util.exit(status)
