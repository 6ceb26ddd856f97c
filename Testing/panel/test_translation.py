import re
from xml.etree import ElementTree

import pytest

from osteomorph.analyses import ANALYSES
from osteomorph.core.errors import Refusal
from osteomorph.panel.catalogue import library_texts, write_catalogue
from osteomorph.panel.translation import Translator


@pytest.fixture(scope="module")
def shouted():
    """A language in which everything is in capitals, so that what was not translated stands out."""
    return Translator({text: text.upper() for text in library_texts()})


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)
def test_all_that_a_panel_shows_is_in_the_catalogue(analysis, shouted, tmp_path):
    logic, texts = analysis.logic_type(), []
    node = logic.load(logic.write_phantom(tmp_path))
    result = logic.run(node, lambda fraction, step: texts.append(step))
    texts += result.answer()
    for table in result.tables():
        texts += [table.title, *table.columns, *(cell for row in table.rows for cell in row)]
    for setting in analysis.settings_type.declared():
        texts += [setting.label, setting.help, setting.unit, *setting.choices]
    for suffix in logic.suffixes:
        (path := tmp_path / f"BAD{suffix}").write_text("0")
        with pytest.raises(Refusal) as refusal:
            logic.load(path)
        texts.append(str(refusal.value))
    assert len(texts) > 50
    assert not "\n".join(text for text in map(shouted, texts) if re.search("[a-z]{3}", text))


def test_a_translation_may_reorder_what_is_filled_in():
    french = Translator(
        {
            "{0} is {1}.": "{1} : {0}.",
            "{0} mm": "mm {0}",
            "square": "carré",
            "Give a CT.": "Donnez un scanner.",
            "It has {0} gaps.": "Il a des trous.",
        }
    )
    assert french("C3 is square. Give a CT.") == "carré : C3. Donnez un scanner."
    assert french("Square: 3 mm, 4 mm") == "Carré: mm 3, mm 4"
    assert french("It has 2 gaps.") == "It has 2 gaps."


def test_the_catalogue_has_slicers_contexts_and_replaces_no_file(tmp_path):
    write_catalogue(path := tmp_path / "OsteoMorph.ts")
    texts = {
        context.findtext("name"): [source.text for source in context.iter("source")]
        for context in ElementTree.parse(path).iter("context")
    }
    assert "Apply" in texts["OsteoMorphPanel"] and "Corrected: {names}" in texts["panel.widget"]
    assert "Cranio Suture" in texts["CranioSuture"] and "All six sutures are open." in texts["OsteoMorph"]
    with pytest.raises(FileExistsError):
        write_catalogue(path)
