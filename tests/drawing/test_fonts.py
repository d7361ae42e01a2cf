import json
import warnings
from pathlib import Path

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from evoroc.drawing import fonts
from evoroc.drawing.canvas import new_figure


@pytest.fixture
def install(tmp_path, monkeypatch):
    """The system has no font but those that are made here, each for the given characters."""
    paths = []
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])

    def make(characters):
        name, builder = f"Made{ord(characters[0])}", FontBuilder(1000)
        glyphs = [".notdef", "blank"]
        builder.setupGlyphOrder(glyphs)
        builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "blank"))
        builder.setupGlyf({glyph: TTGlyphPen(None).glyph() for glyph in glyphs})
        builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
        builder.setupOS2(usWeightClass=400)
        builder.setupPost()
        paths.append(str(tmp_path / f"{name}.ttf"))
        builder.save(paths[-1])

    caches = (fonts._installed, fonts._family_with)
    for cached in caches:
        cached.cache_clear()
    yield make
    for cached in caches:
        cached.cache_clear()


def test_each_character_is_drawn_in_an_installed_font_that_has_it(install, tmp_path):
    install("月费")
    install("고객")
    figure, [ax] = new_figure("月费, 고객 and θ", (4, 3))
    ax.set_xticks([0], ["月费"])
    fonts.choose_fonts([figure], notes := [])
    assert notes == []
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each missing glyph
        figure.savefig(tmp_path / "drawn.png")


@pytest.mark.usefixtures("drawn")
def test_with_no_such_font_a_run_gets_one_note(install, cli, customers):
    frame = customers().rename(columns={"bill": "月费", "usage": "用量"})
    frame.to_csv("客户.csv", index=False)
    train = ("--data", "客户.csv", "--model", "additive", "--method", "logistic")
    assert cli("evolve", *train, "--out", "run").err.count(fonts.NOTE) == 1
    assert json.loads(Path("run/summary.json").read_text())["notes"].count(fonts.NOTE) == 1
    assert cli("plot", "run").err.count(fonts.NOTE) == 1
