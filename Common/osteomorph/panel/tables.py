"""Showing rows of text."""

from html import escape
from typing import Any

import qt

from osteomorph.core.colours import Colour
from osteomorph.panel.translation import translated


def fill_table(table: Any, columns: list[str], rows: list[list[str]]) -> None:
    """Fill a QTableWidget that is read, and chosen from, by whole rows. The first column names them."""
    table.clear()
    table.setColumnCount(len(columns))
    table.setRowCount(len(rows))
    table.setHorizontalHeaderLabels(list(map(translated, columns)))
    table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
    table.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
    table.verticalHeader().visible = False
    table.horizontalHeader().stretchLastSection = True
    for at, row in enumerate(rows):
        for column, text in enumerate(row):
            table.setItem(at, column, qt.QTableWidgetItem(translated(text) if column else text))
    for column in range(len(columns) - 1):
        table.resizeColumnToContents(column)


def _shown(text: str) -> str:
    return escape(translated(text))


def tables_html(tables: list[dict[str, Any]], most_rows: int = 30) -> str:
    """Stored `Table`s as rich text that wraps to the panel's width. Longer ones are left to the scene."""

    def line(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f'<{tag} align="left">{_shown(cell)}</{tag}>' for cell in cells) + "</tr>"

    return "".join(
        f'<h4>{_shown(table["title"])}</h4><table width="100%" cellpadding="2">{line(table["columns"], "th")}'
        + "".join(line(row, "td") for row in table["rows"])
        + "</table>"
        for table in tables
        if len(table["rows"]) <= most_rows
    )


def legend_html(colours: dict[str, Colour]) -> str:
    """A coloured square and its name for each entry, as rich text."""
    return " &nbsp; ".join(
        f'<nobr><font color="{qt.QColor.fromRgbF(*colour).name()}">■</font> {_shown(name)}</nobr>'
        for name, colour in colours.items()
    )
