"""A cohort's report: what needs a look, distributions, and a thumbnail a case."""

from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from osteomorph.analyses import Analysis
from osteomorph.core.colours import BLUE
from osteomorph.core.outcome import Outcome
from osteomorph.core.record import Record
from osteomorph.core.tables import CaseRow
from osteomorph.report.figures import Illustration, data_address, jpeg
from osteomorph.report.page import render

_MOST_PLOTS = 24


def cohort_page(
    analysis: Analysis,
    outcomes: list[Outcome],
    folder: Path,
    records: Iterable[tuple[str, CaseRow | None, Record]],
) -> bytes:
    """The HTML page for the cases whose folders lie in `folder`.

    Where an analysis' report module has `cohort_section(records)`, its tables and pictures are shown too.
    """
    section = getattr(import_module(f"osteomorph.report.{analysis.name}"), "cohort_section", None)
    tables, pictures = section(records) if section else ([], [])
    thumbnails = {outcome.name: folder / outcome.name / "thumbnail.jpg" for outcome in outcomes}
    return render(
        "cohort.html",
        title=f"{analysis.module}: cohort of {len(outcomes)}",
        outcomes=outcomes,
        tables=tables,
        pictures=[picture.embedded() for picture in pictures],
        counts=Counter(outcome.status for outcome in outcomes),
        distributions=_distributions(outcomes),
        thumbnails={
            name: data_address(path.read_bytes()) for name, path in thumbnails.items() if path.is_file()
        },
    )


def _distributions(outcomes: list[Outcome]) -> str | None:
    columns: dict[str, list[Any]] = {}
    for outcome in outcomes:
        for name, value in outcome.summary.items():
            if value is not None:
                columns.setdefault(name, []).append(value)
    plotted = [(name, values) for name, values in columns.items() if len(values) > 1][:_MOST_PLOTS]
    if not plotted:
        return None
    rows = -(-len(plotted) // 3)
    figure = Figure(figsize=(11, 2.3 * rows))
    figure.subplots_adjust(0.05, 0.2 / rows, 0.98, 1 - 0.15 / rows, 0.2, 0.6)
    for at, (name, values) in enumerate(plotted, 1):
        axes = figure.add_subplot(rows, 3, at)
        if all(isinstance(value, float) for value in values):
            axes.hist(values, bins=min(20, len(values)), color=BLUE)
        else:
            counts = sorted(Counter(map(str, values)).most_common(8))
            axes.bar(range(len(counts)), [count for _, count in counts], color=BLUE)
            axes.set_xticks(range(len(counts)), [text[:14] for text, _ in counts], parse_math=False)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.tick_params(labelsize=8)
        axes.set_title(name.replace("_", " "), fontsize=10)
    return data_address(jpeg(Illustration("", figure).image()))
