import csv
import io

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from evoroc.report.spreadsheet import as_csv, spreadsheet_safe


@given(st.lists(st.text('=+-@＝ \t\r\n",.1e≤a'), min_size=1), st.floats(allow_nan=False))
def test_a_table_reads_back_with_the_apostrophes_of_a_call_list(texts, number):
    written = as_csv([{"values": text, "amount": number, "at": None} for text in texts])
    assert written.startswith("\ufeffvalues,amount,at\n".encode())
    _, *rows = csv.reader(io.StringIO(written.decode(), newline=""))
    expected = [(text, number, "") for text in spreadsheet_safe(pl.Series(texts))]
    assert [(text, float(amount), at) for text, amount, at in rows] == expected
