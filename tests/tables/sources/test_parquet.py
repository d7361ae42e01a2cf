import os
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evoroc.errors import InputError
from evoroc.settings import Roles, Source
from evoroc.tables.examples import frame_examples, read_examples
from evoroc.tables.scoring import read_batches


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return Source(path)


@pytest.mark.parametrize("kind", [pa.decimal128(9, 3), pa.decimal128(38, 18), pa.float64()])
def test_typed_numbers_ignore_the_decimal_commas_of_text(tmp_path, contents, kind):
    rates = pa.array([Decimal("2.621"), Decimal("1.500")]).cast(kind)
    source = write(tmp_path / "t", rate=rates, fee=["2,5", "1.234"], churn=[0, 1])
    found = contents(read_examples(source, Roles()).table)
    assert found == {"rate": [pytest.approx(2.621), 1.5], "fee": [2.5, 1234]}


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "Asia/Kathmandu"])
def test_times_in_any_zone_and_durations_are_days(tmp_path, contents, zone):
    stamps = pa.array([datetime(1970, 1, 2, 6), None], pa.timestamp("us", zone))
    columns = {"at": stamps, "span": [timedelta(413), timedelta(hours=12)], "churn": [0, 1]}
    before = dict(os.environ)
    for examples in (
        read_examples(write(tmp_path / "t", **columns), Roles()),
        frame_examples(pa.table(columns), None, Roles()),
    ):
        assert contents(examples.table) == {"at": [1.25, None], "span": [413, 0.5]}
    assert os.environ == before


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)])
def test_uuids_are_ids_in_their_usual_form(tmp_path, kind):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, "a"), uuid.UUID(int=7)]
    keys = pa.array([id.bytes for id in ids], kind)
    source = write(tmp_path / "t", key=keys, x=[1, 1], town=[b"Caf\xc3\xa9"] * 2, churn=[0, 1])
    examples = read_examples(source, Roles())
    (batch,) = read_batches(source, examples.schema)
    assert batch.ids.to_list() == list(map(str, ids))
    assert examples.table.categories("town").names == ("Café",)


def test_a_folder_of_parts_is_one_table_in_their_order(tmp_path, contents):
    for number in (10, 2, 1):
        write(tmp_path / f"part-{number}.snappy.parquet", x=[number] * 2, churn=[0, 1])
    write(tmp_path / "part-11.parquet", churn=[1], x=[11])
    write(tmp_path / "part-12.parquet", x=pa.array([], pa.int64()), churn=pa.array([], pa.int64()))
    write(tmp_path / "_temporary/part-0.parquet", x=[0], churn=[1])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-1.snappy.parquet.crc").write_bytes(b"crc")
    examples = read_examples(Source(tmp_path), Roles())
    assert contents(examples.table) == {"x": [1, 1, 2, 2, 10, 10, 11]}
    assert sum(len(b.table) for b in read_batches(Source(tmp_path), examples.schema)) == 7


def test_a_partitions_name_is_a_column(tmp_path, contents):
    folder = tmp_path / "run=7"
    for town in ("New%20York", "__HIVE_DEFAULT_PARTITION__"):
        write(folder / f"town={town}/year=2024/part-0.parquet", churn=[0, 1])
    found = contents(read_examples(Source(folder), Roles()).table)
    assert found == {"town": ["new york", "new york", None, None], "year": [2024] * 4}


def test_a_folder_that_is_not_one_table_is_refused(tmp_path):
    write(tmp_path / "b.parquet", x=[1, 2], churn=[0, 1])
    write(tmp_path / "c.parquet", z=[1, 2], churn=[0, 1])
    with pytest.raises(InputError, match=r"c\.parquet has other columns than .*b\.parquet"):
        read_examples(Source(tmp_path), Roles())
    (tmp_path / "a.csv").write_text("x,churn\n")
    with pytest.raises(InputError, match=r"a\.csv in it is not Parquet"):
        read_examples(Source(tmp_path), Roles())
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta table"):
        read_examples(Source(tmp_path), Roles())
