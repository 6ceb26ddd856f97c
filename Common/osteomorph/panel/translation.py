"""The library's finished English text in the user's language.

It is translated as it is shown: results and scenes then read alike everywhere, and no worker thread calls Qt.
"""

import re
from functools import cache

from osteomorph.analyses import RESEARCH_USE

CONTEXT = "OsteoMorph"
SENTENCE_END = re.compile(r"(?<=[.?]) +")
_PLACE = re.compile(r"\{(\d+)\}")
_JOINTS = [
    re.compile(joint)
    for joint in (r"(\.$)", "(; )", "(: )", "(, )", "( and )", r"( )(?=[-+]?\d)", r"( ?\(|\))")
]


class Translator:
    """`translations` are by the catalogue's source texts. One that loses a {0} is not used."""

    def __init__(self, translations: dict[str, str]) -> None:
        usable = {a: b for a, b in translations.items() if set(_PLACE.findall(a)) == set(_PLACE.findall(b))}
        self._phrases = {source.lower(): target for source, target in usable.items()}
        self._patterns = [
            (_pattern(source), usable[source])
            for source in sorted(usable, key=lambda source: -len(_PLACE.sub("", source)))
            if _PLACE.search(source)
        ]

    def __call__(self, text: str) -> str:
        return " ".join(map(self._phrase, SENTENCE_END.split(text)))

    def _phrase(self, text: str) -> str:
        if text.lower() in self._phrases:
            found = self._phrases[text.lower()]
            return found[:1].upper() + found[1:] if text[:1].isupper() else found
        for pattern, target in self._patterns:
            if match := pattern.fullmatch(text):
                parts = _PLACE.split(target)
                parts[1::2] = [self._phrase(match[int(number) + 1]) for number in parts[1::2]]
                return "".join(parts)
        for joint in _JOINTS:
            if len(parts := joint.split(text)) > 1:
                parts[::2] = map(self._phrase, parts[::2])
                return "".join(parts)
        return text


def _pattern(source: str) -> re.Pattern[str]:
    fixed = _PLACE.split(source)[::2]
    # A sentence may hold a list, but a phrase such as "{0} mm" must not take a whole list for its number.
    is_sentence = source.endswith(".") or fixed[0].endswith(": ")
    return re.compile(("(.*?)" if is_sentence else "([^,;:()]*?)").join(map(re.escape, fixed)), re.IGNORECASE)


def translated(text: str) -> str:
    """Any text of the library. A language counts as installed once the notice of research use is in it."""
    from slicer.i18n import translate

    notice = translate(CONTEXT, SENTENCE_END.split(RESEARCH_USE)[0])
    return text if RESEARCH_USE.startswith(notice) else _translator(notice)(text)


@cache
def _translator(notice: str) -> Translator:
    from slicer.i18n import translate

    from osteomorph.panel.catalogue import library_texts

    return Translator({text: translate(CONTEXT, text) for text in library_texts()})
