"""Every text that the panels show, for translators: python -m osteomorph.panel.catalogue OsteoMorph.ts"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from osteomorph.panel.translation import CONTEXT, SENTENCE_END

_LIBRARY = Path(__file__).parents[1]
#: These write to the console or to reports, which stay in English, or hold no text that a panel shows.
_NOT_SHOWN = ("panel", "cli", "report", "fitting", "phantom", "phantom.py")
_WORDS = re.compile(r"[A-Za-z]{2}")
_CODE = re.compile(r"^(vtk|\.|--)|^\S*[_/\\]\S*$|\w:\w")


def library_texts() -> list[str]:
    """The library's sentences and phrases, with {0}, {1}, ... where it fills something in."""
    paths = (
        path for path in _LIBRARY.rglob("*.py") if not set(path.relative_to(_LIBRARY).parts) & {*_NOT_SHOWN}
    )
    texts = (text for path in paths for text in _literals(ast.parse(path.read_bytes())))
    sentences = {sentence.strip(" ,") for text in texts for sentence in SENTENCE_END.split(text)}
    return sorted(_numbered(text) for text in sentences if _WORDS.search(text) and not _CODE.search(text))


def _literals(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr):
        yield "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in node.values)
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                yield from _literals(part.value)
    # Docstrings, annotations, keys and comparisons are for programs.
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for name, field in ast.iter_fields(node):
            if name not in ("annotation", "returns", "slice", "comparators"):
                for child in field if isinstance(field, list) else [field]:
                    if isinstance(child, ast.AST):
                        yield from _literals(child)


def _numbered(text: str) -> str:
    first, *rest = text.split("{}")
    return first + "".join(f"{{{number}}}{part}" for number, part in enumerate(rest))


def _panel_texts(root: Path) -> Iterator[tuple[str, list[str]]]:
    """By Slicer's contexts: the arguments of `_` in a Python file, and the strings of a form."""
    for path in [
        *(_LIBRARY / "panel").glob("*.py"),
        *(ui.parents[2] / f"{ui.stem}.py" for ui in _forms(root)),
    ]:
        calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
        texts = [text for call in calls if getattr(call.func, "id", "") == "_" for text in _literals(call)]
        yield f"panel.{path.stem}" if path.parent.name == "panel" else path.stem, texts
    for form in map(ElementTree.parse, [_LIBRARY / "panel" / "Panel.ui", *_forms(root)]):
        yield (
            form.findtext("class", ""),
            [string.text or "" for string in form.iterfind(".//property/string")],
        )


def _forms(root: Path) -> list[Path]:
    return sorted(root.glob("*/Resources/UI/*.ui"))


def write_catalogue(path: Path) -> None:
    """Write a new Qt Linguist file with no translations yet. It needs a checkout."""
    catalogue = ElementTree.Element("TS", version="2.1")
    contexts = {CONTEXT: library_texts()}
    for name, texts in _panel_texts(_LIBRARY.parents[1]):
        contexts.setdefault(name, []).extend(texts)
    for name, texts in contexts.items():
        context = ElementTree.SubElement(catalogue, "context")
        ElementTree.SubElement(context, "name").text = name
        for text in filter(None, dict.fromkeys(texts)):
            message = ElementTree.SubElement(context, "message")
            ElementTree.SubElement(message, "source").text = text
            ElementTree.SubElement(message, "translation", type="unfinished")
    ElementTree.indent(catalogue)
    with path.open("xb") as file:
        ElementTree.ElementTree(catalogue).write(file, "utf-8", xml_declaration=True)


if __name__ == "__main__":
    write_catalogue(Path(sys.argv[1]))
