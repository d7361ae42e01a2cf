"""Dates as days since 1970 in UTC: typed ones, and texts read day first and month first."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import partial
from math import nan

import numpy as np

_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4])
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?:t|,? |:)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?"
    r"(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_EITHER_ORDER = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?{_YEAR}")
_ONE_ORDER = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?|[a-z]{3})\2(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
        rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    )
]
_MONTH_OF_YEAR = [
    re.compile(pattern)
    for pattern in (
        rf"{_NAME}[-/ ]?['’]?{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}",
        r"(?P<year>\d{4})m(?P<month>\d\d?)",
    )
]
_ISO = re.compile(
    r"([12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?)(?:(?<=.{19})(?:Z|\+00:00))?",
    re.ASCII,
)
_LONGEST = 60
FIRST_YEAR = 1950  # a two-digit year lies in the hundred years from here, if nothing says otherwise
FAR_YEAR = 2030  # from here on, a two-digit year may well be a birth's
FIRST_DATE, LAST_DATE = date(1753, 1, 1), date(2099, 1, 1)  # placeholders, as are any beyond
BLANK_DATES = (date(1899, 12, 30), date(1900, 1, 1))


def read_date(text: str, first_year: int | None = FIRST_YEAR) -> tuple[float, float]:
    """Days since 1970 in UTC, read as dmy and as mdy; NaN where that makes no date.

    A column of edition 1 has no `first_year`, and knows no months such as Mar-98.
    """
    if len(text) > _LONGEST:
        return nan, nan
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    time, days_in = 0.0, partial(_days, first_year or FIRST_YEAR)
    if ":" in text and (clock := _CLOCK.search(text)):
        text, time = text[: clock.start()], _share_of_day(clock)
    if parts := _EITHER_ORDER.fullmatch(text):
        first, _, second, year = parts.groups()
        return days_in(year, second, first) + time, days_in(year, first, second) + time
    for pattern in _ONE_ORDER + _MONTH_OF_YEAR if first_year else _ONE_ORDER:
        if parts := pattern.fullmatch(text):
            days = days_in(**parts.groupdict()) + time
            return days, days
    return nan, nan


def read_iso_dates(texts: Sequence[str]) -> np.ndarray:
    """What `read_date` gives for each ISO text in UTC, and NaN for the rest, but in bulk.

    A column of time stamps has about as many distinct texts as rows.
    """
    plain = [found[1] if (found := _ISO.fullmatch(text)) else "NaT" for text in texts]
    try:
        return days_of_stamps(np.array(plain, "datetime64[us]"))
    except ValueError:  # such as 30 February
        return np.full(len(texts), nan)


def days_of_stamps(stamps: np.ndarray) -> np.ndarray:
    """By the arithmetic of `read_date`, so that a typed date equals its text to the last bit."""
    days = stamps.astype("datetime64[D]")
    minutes, rest = np.divmod((stamps - days).astype("timedelta64[ns]").astype(np.int64), 60e9)
    shares = (60 * minutes + rest / 1e9) / 86_400
    return np.where(np.isnat(stamps), nan, days.astype(np.int64) + shares)


def days_of(moment: date) -> float:
    """The same for one of Python's dates."""
    if not isinstance(moment, datetime):
        return moment.toordinal() - _EPOCH
    zone = (moment.utcoffset() or timedelta()) / timedelta(minutes=1)
    minutes = 60 * moment.hour + moment.minute - zone
    seconds = (1e6 * moment.second + moment.microsecond) / 1e6
    return moment.toordinal() - _EPOCH + (60 * minutes + seconds) / 86_400


def years_of(days: np.ndarray) -> np.ndarray:
    years = np.nan_to_num(np.floor(days)).astype(np.int64).astype("M8[D]").astype("M8[Y]")
    return np.where(np.isnan(days), nan, years.astype(np.int64) + 1970)


def are_placeholders(days: np.ndarray) -> np.ndarray:
    """What databases write for no end, such as 9999-12-31, and for no start."""
    ends = (days >= days_of(LAST_DATE)) | (days <= days_of(FIRST_DATE))
    return ends | np.isin(days, list(map(days_of, BLANK_DATES)))


def first_year_of(days: np.ndarray, uncertain: bool) -> int:
    """The start of the hundred years that are centred on these dates.

    Where their centuries are `uncertain`, the years are cut at the longest run that none has:
    47, 85 and 03 then lie in 1947 to 2003.
    """
    years = np.unique(years_of(days[~np.isnan(days) & ~are_placeholders(days)])).astype(int)
    if uncertain:
        short = np.unique(years % 100)
        gaps = np.diff(short, append=short[0] + 100)
        return 1900 + int(short[gaps.argmax()] + (gaps.max() + 1) // 2) % 100
    return int(years[0] + years[-1]) // 2 - 49 if len(years) else FIRST_YEAR


def _days(first_year: int, year: str, month: str, day: str = "1") -> float:
    full_year = int(year)
    if len(year) == 2:
        full_year = first_year + (full_year - first_year) % 100
    try:
        return days_of(date(full_year, _MONTHS.get(month) or int(month), int(day)))
    except ValueError:
        return nan


def _share_of_day(clock: re.Match[str]) -> float:
    hour, minute, second, half, zone_sign, zone_hours, zone_minutes = clock.groups("0")
    if int(hour) > 24 or int(minute) > 59:
        return nan
    hours = int(hour) % 12 + 12 * (half == "p") if half in "ap" else int(hour)
    zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if zone_sign == "-" else 1)
    return (60 * (60 * hours + int(minute) - zone) + float(second.replace(",", "."))) / 86_400
