"""Finding installed fonts for the characters that Matplotlib's own font lacks."""

from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text

NOTE = (
    "No installed font has some characters of the names here, so the figures show boxes for "
    "them. Install one that has, such as Noto Sans CJK for Chinese, and run again."
)


def choose_fonts(figures: Iterable[Figure | None], notes: list[str]) -> None:
    """Give each text the further fonts that it needs. If there is none, `notes` says so once."""
    for text in (text for figure in figures if figure for text in figure.findobj(Text)):
        if text.get_text().isascii():
            continue
        own = get_font(findfont(text.get_fontproperties()))
        lacking = {c for c in text.get_text() if c.isprintable() and not own.get_char_index(ord(c))}
        families = [_family_with(character) for character in sorted(lacking)]
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *filter(None, families)])))
        if not all(families) and NOTE not in notes:
            notes.append(NOTE)


@cache
def _family_with(character: str) -> str | None:
    for path, characters in _installed().items():
        if ord(character) in characters:
            family = get_font(path).family_name
            if path not in {font.fname for font in font_manager.fontManager.ttflist}:
                font_manager.fontManager.addfont(path)  # newer than Matplotlib's list
            if get_font(findfont(FontProperties(family=[family]))).get_char_index(ord(character)):
                return family
    return None


@cache
def _installed() -> dict[str, set[int]]:
    """Each outline font's characters, the richest font first, so that a name keeps to one."""
    found = {}
    for path in sorted(font_manager.findSystemFonts()):
        try:
            font = get_font(path)
        except (OSError, RuntimeError):
            continue
        if font.scalable:
            found[path] = set(font.get_charmap())
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))
