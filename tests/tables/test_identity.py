import numpy as np

from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples, read_examples


def test_an_id_hashes_alike_in_every_file_and_frame(read, save, csv_of):
    first = read(csv_of(id=["00042", "7", "A1", "", "a1"], x=[1, 2, 3, 4, 5]))
    later = read_examples(save(csv_of(ID=[7, 42, 9], x=[1, 2, 3])), Roles(), first.schema)
    frame = frame_examples([[42.0, 1], [7.0, 1]], [0, 1], Roles(id="x0"))
    assert first.ids.dtype == np.uint64 and len(set(first.ids)) == 5 and first.ids[3] == 0
    assert later.ids[[1, 0]].tolist() == frame.ids.tolist() == first.ids[:2].tolist()
    assert later.ids[2] not in first.ids


def test_long_numeric_ids_keep_apart_and_follow_their_rows(read, csv_of):
    ids = [2**60 + n for n in range(4)]
    whole = read(csv_of(id=ids, x=[1, 1, 2, 2])).ids
    part = read(csv_of(id=ids, x=[1, 1, 2, 2], churn=[0, "", 1, 0])).ids
    assert len(set(whole)) == 4 and part.tolist() == whole[[0, 2, 3]].tolist()


def test_a_table_with_no_id_has_no_hashes(read, csv_of):
    assert read(csv_of(x=[1, 2])).ids is None
