"""The spellings of missing, true and false, and when two texts are the same word."""

import re
import unicodedata

# "None" is absent on purpose: it is a common answer, as in "internet service: None".
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "\\n", "(blank)"}
    | {"?", ".", "-", "--", "–", "—"}
    | {"#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
)
# Excel's newer errors, and the German and French forms of its older ones.
SHEET_ERROR = re.compile(
    r"\s*#(?:(?:spill|calc|field|blocked|connect|busy|unknown|python|timeout|external"
    r"|wert|bezug|zahl|überlauf|valeur|nombre)!|nom\?|getting_data|#{3,})\s*",
    re.IGNORECASE,
)
# Spreadsheets write their booleans in the user's language.
_TRUE = ("1", "yes", "y", "t", "wahr", "vrai", "verdadero", "vero", "waar", "ja", "oui")
_FALSE = ("0", "no", "n", "f", "falsch", "faux", "falso", "onwaar", "nein", "nee", "non")
TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)  # by category key

_SYNONYMS = {"true": "yes", "false": "no"}
INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_NUMERIC_CODE = re.compile(r"([+-]?)([0-9]+)(?:(?:\.|,(?![0-9]{3}$))([0-9]+))?")

_ID_NAME = re.compile(
    r"(?:.*[^a-z])?(?:id|uuid|guid)|id[^a-z].*|msisdn"
    r"|(?:cust(?:omer)?|client|user|acc(?:oun)?t|subscriber|member|contract|policy|order|row)"
    r"[ _.-]?(?:id|no\.?|nr\.?|num|number|key|code|#)"
)
_PERSON_ID_NAME = re.compile(
    r"id|msisdn|(?:cust(?:omer)?|client|user|acc(?:oun)?t|subscriber|member|patient|borrower)"
    r"[ _.-]?(?:id|no\.?|nr\.?|num|number|key|#)"
)
MISSING_KEY = ""


def tidy(text: str) -> str:
    """Without stray spaces or invisible marks, and with accents in one form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    """What column names are matched on."""
    return tidy(text).casefold()


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(fold(re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", name))))


def is_person_id_name(name: str) -> bool:
    """Such as customer_id, which may repeat month by month. A store_id is a category."""
    return bool(_PERSON_ID_NAME.fullmatch(fold(name)))


def is_missing(text: str) -> bool:
    return fold(text) in MISSING_WORDS


def category_key(text: str) -> str | None:
    """What categories are matched on; None for a missing value.

    Frames and spreadsheets rewrite the code 7 as 7.0, 7,0 or 007, so those share a key.
    """
    key = fold(text)
    if key in MISSING_WORDS:
        return None
    if code := _NUMERIC_CODE.fullmatch(key):
        sign, whole, fraction = code.groups("")
        digits = f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".removesuffix(".")
        return f"-{digits}" if sign == "-" and digits != "0" else digits
    return _SYNONYMS.get(key, key)


def display_name(text: str) -> str:
    """As the user wrote it, less the '.0' that a float column adds to a whole number."""
    name = tidy(text)
    return name[:-2] if name.endswith(".0") and name[:-2].lstrip("-").isdigit() else name


def are_truth_values(keys: set[str]) -> bool:
    """Whether these keys only spell true and false. F beside N is a pair of codes."""
    mixed_letters = keys & {"y", "n"} and keys & {"t", "f"}
    return keys <= TRUTH.keys() and not mixed_letters
