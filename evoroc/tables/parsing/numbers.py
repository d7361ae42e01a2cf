"""A cell's text as a number, under a decimal point and under a decimal comma."""

import re
from math import inf, nan

from evoroc.tables.words import tidy

_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?\$|[¢£¥\u20a0-\u20c0]|zł|Kč|kr\.?|Rs\.?"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR)"
)
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>-|\()? ?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?:[eE](?P<exponent>[-+]?[0-9]{1,4}))?"
    rf"(?P<after>-)? ?(?:(?P<percent>%)|{_CURRENCY})?(?P<closed>\))?"
)
_FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_PLAIN_SIGNS = _FULL_WIDTH | str.maketrans("−–’￥", "--'¥")
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_LONGEST = 400
_CODES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "Rs": "INR"}
_CODES |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "R$": "BRL"}
_CODES |= {"zł": "PLN", "Kč": "CZK"}
# Excel's accounting formats show zero as a dash: beside the currency, or padded to two decimals.
_ACCOUNTING_ZERO = re.compile(rf"\s*(?:{_CURRENCY}\s*[-–—]|[-–—]\s*{_CURRENCY})\s*| - {{3}}")
_SECONDS_IN = {"weeks?": 604_800, r"days?|day\(s\)|(?-i:d)": 86_400, "hours?|hrs?": 3600}
_SECONDS_IN |= {"minutes?|mins?": 60, "seconds?|secs?": 1}
CLOCK = re.compile(r"\+?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_DURATION = re.compile(
    "".join(rf"(?:(-?\d[\d.,]*) ?(?:{unit}),? ?)?" for unit in _SECONDS_IN)
    + f"(?:{CLOCK.pattern})?",
    re.IGNORECASE,
)


def _digits(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # India's lakhs and crores
    return re.compile(rf"({grouped}|\d*)(?:[{decimal}](\d*))?")


_BY_MARK = (_digits(".", ","), _digits(",", "."))
_NO_GROUPING = str.maketrans("", "", ".,' ")


def read_number(text: str) -> tuple[float, float]:
    """The value with a decimal point and with a decimal comma; NaN where that makes no sense.

    '2,5' is (NaN, 2.5), '1,234' is (1234, 1.234), '($7)' is (-7, -7) and '12%' is (12, 12).
    """
    text = text.strip() if text.isascii() else tidy(text.translate(_PLAIN_SIGNS))
    # Exports write ="12" or '12 to keep a spreadsheet from reformatting the cell.
    text = text[2:-1] if text.startswith('="') and text.endswith('"') else text.removeprefix("'")
    if _INFINITE.fullmatch(text):
        return inf, inf
    bracketed = text.startswith("(")
    parts = _DRESSED.fullmatch(text.removeprefix("(")) if len(text) < _LONGEST else None
    if not parts or (bracketed or parts["inner"] == "(") != bool(parts["closed"]):
        return nan, nan
    minuses = bracketed + (parts["sign"] == "-") + bool(parts["inner"]) + bool(parts["after"])
    if minuses > 1:
        return nan, nan

    def value(pattern: re.Pattern[str]) -> float:
        digits = pattern.fullmatch(parts["digits"])
        if not digits or not (digits[1] or digits[2]):
            return nan
        whole = digits[1].translate(_NO_GROUPING)
        return float(f"{'-' * minuses}0{whole}.{digits[2] or 0}e{parts['exponent'] or 0}")

    point, comma = value(_BY_MARK[0]), value(_BY_MARK[1])
    if parts["exponent"] and point != comma:
        # Nobody groups thousands in front of an exponent.
        return (nan, comma) if "," in parts["digits"] else (point, nan)
    return point, comma


def read_amount(text: str) -> tuple[float, float]:
    """The same, but also an accountant's '$ -' as 0, and '413 days 06:00:00' as 413.25."""
    point, comma = read_number(text)
    if point == point or comma == comma or len(text) > _LONGEST:
        return point, comma
    if _ACCOUNTING_ZERO.fullmatch(text):
        return 0.0, 0.0
    if not (parts := _DURATION.fullmatch(tidy(text))) or not parts[0]:
        return nan, nan
    *amounts, hours, minutes, seconds = parts.groups("0")
    point = comma = 3600 * int(hours) + 60 * int(minutes) + float(seconds)
    for (first, second), unit in zip(map(read_number, amounts), _SECONDS_IN.values(), strict=True):
        point, comma = point + unit * first, comma + unit * second
    return point / 86_400, comma / 86_400


def is_number(text: str) -> bool:
    return any(value == value for value in read_number(text))


def shifted(value: float, places: int) -> float:
    """Times a power of ten, through the decimal digits: 12.3% is the very float that 0.123 is."""
    return float(f"{value * 10**places if places > 0 else value / 10**-places:.15g}")


def currencies_in(text: str) -> list[str]:
    return sorted(set(re.findall(_CURRENCY, text.replace("￥", "¥").replace("＄", "$"))))


def currency_code(sign: str) -> str:
    return _CODES.get(sign.rstrip("."), sign.rstrip("."))
