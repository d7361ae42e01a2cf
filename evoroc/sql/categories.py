"""A cell's text as the key of its category, as `category_key` gives it in Python."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal

from evoroc.sql.generic import Dialect
from evoroc.sql.layout import among, case
from evoroc.tables.words import MISSING_KEY, MISSING_WORDS, category_key

NO_CATEGORY = "n/a"  # never a key, since it spells missing. Oracle takes '' for NULL.
_CODE = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def key_text(dialect: Dialect, key: str) -> str:
    return dialect.text(NO_CATEGORY if key == MISSING_KEY else key)


def keyed(dialect: Dialect, folded: str, asked: Mapping[str, str]) -> str:
    """Never NULL, so that a condition on it is true or false. `asked` has names by their keys."""
    missing = _is_missing(dialect, folded) if MISSING_KEY in asked else f"{folded} IS NULL"
    branches = [(missing, key_text(dialect, MISSING_KEY))]
    for key in asked:
        if others := _other_forms(dialect, key, asked):
            branches.append((among(folded, others), key_text(dialect, key)))
    return case([*branches, *_codes(dialect, folded, asked)], folded)


def matching(dialect: Dialect, folded: str, asked: Mapping[str, str]) -> str:
    """True where `keyed` would give one of these keys, and otherwise false or NULL."""
    known = [key for key in asked if key != MISSING_KEY]
    forms = [
        form for key in known for form in (dialect.text(key), *_other_forms(dialect, key, asked))
    ]
    ways = [among(folded, forms)] if forms else []
    ways += [condition for condition, _ in _codes(dialect, folded, asked)]
    ways += [_is_missing(dialect, folded)] * (MISSING_KEY in asked)
    return ways[0] if forms and len(ways) == 1 else f"({' OR '.join(ways)})"


def _is_missing(dialect: Dialect, folded: str) -> str:
    return f"{folded} IS NULL OR {among(folded, map(dialect.text, sorted(MISSING_WORDS)))}"


def _other_forms(dialect: Dialect, key: str, asked: Mapping[str, str]) -> list[str]:
    forms = [*_spellings(key, asked[key]), *(f for f in _with_exponents(key) if f not in asked)]
    spellings = (_as_lowered(dialect, form) for form in forms)
    return [spelling for spelling in spellings if spelling != key_text(dialect, key)]


def _spellings(key: str, name: str) -> list[str]:
    """Those with this key that lower case alone does not bring to it, or not on every engine."""
    cased = (key, name, name.lower(), name.upper(), name.title(), name.capitalize())
    forms = [unicodedata.normalize(form, text) for text in cased for form in ("NFC", "NFD")]
    return [form for form in (*forms, "true", "false", "-0", "-0.0") if category_key(form) == key]


def _with_exponents(key: str) -> list[str]:
    """How engines print a large or a small code that is held as a float."""
    if not _CODE.fullmatch(key) or -4 < Decimal(key).adjusted() < 6:
        return []
    digits, exponent = f"{Decimal(key):e}".split("e")
    whole, _, fraction = digits.partition(".")
    fraction = fraction.rstrip("0")
    in_c, in_java = f"{whole}.{fraction}".removesuffix("."), f"{whole}.{fraction or 0}"
    return [f"{in_c}e{int(exponent):+03}", f"{in_java}e{int(exponent)}"]


def _codes(dialect: Dialect, folded: str, asked: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Branches for numerals, whatever zeros pad them: a DECIMAL prints all its places."""
    if not (codes := list(filter(_CODE.fullmatch, asked))):
        return
    trimmed = dialect.right_trimmed(dialect.right_trimmed(folded, "0"), ".")
    short = case([(f"{folded} LIKE '%.%0'", trimmed)], folded)
    bare = dialect.left_trimmed(short, "0")
    if plain := [dialect.text(code) for code in codes if code[0] not in "-0"]:
        yield among(bare, plain), bare
    for code in codes:
        if code == "0":
            zeros = f"{folded} LIKE '%0' AND NULLIF({bare}, '') IS NULL"
            yield f"{zeros} OR {folded} LIKE '0e-%'", dialect.text(code)  # as Java prints them
        elif code[0] in "-0":  # some engines print 0.5 as .5
            forms = {code, re.sub("^(-?)0", r"\1", code)} - (asked.keys() - {code})
            value = bare if code[0] == "0" and len(forms) > 1 else short
            yield among(value, map(dialect.text, sorted(forms))), dialect.text(code)


def _as_lowered(dialect: Dialect, text: str) -> str:
    """Engines differ on the lower case of letters beyond ASCII, so each works out its own."""
    return dialect.text(text.lower()) if text.isascii() else f"LOWER({dialect.text(text)})"
