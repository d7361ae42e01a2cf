import numpy as np
import pytest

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


@pytest.mark.parametrize("ids", [["a", "b", "a", "", "", "b"], [7, 8, "007", "NA", "NA", 8.0]])
def test_an_id_that_repeats_is_the_group(read, save, csv_of, ids):
    text = csv_of(who=ids, x=range(6))
    examples = read(text, id="who")
    for found in (examples, read_examples(save(text), Roles(), examples.schema)):
        a, b, again, loner, other, last = found.groups
        assert (a, b) == (again, last) and len({a, b, loner, other}) == 4
        assert any("'who' repeats (2 ids in 6 rows)" in note for note in found.notes)


def test_an_id_that_does_not_repeat_is_no_group(read, csv_of):
    assert read(csv_of(id=["a", "b", "", ""], x=range(4)), id="id").groups is None


@pytest.mark.parametrize("form", ["{}", "C{}"])
def test_a_customers_id_is_found_in_monthly_rows_but_a_stores_is_a_feature(read, csv_of, form):
    repeated = [form.format(row % 60) for row in range(300)]
    examples = read(csv_of(row_id=range(300), customerID=repeated, store_id=repeated))
    assert list(examples.table.values) == ["store_id"] and examples.schema.id == "row_id"
    assert np.bincount(examples.groups).tolist() == [5] * 60


@pytest.mark.parametrize("role", ["group", "time"])
def test_one_column_may_be_the_id_and_have_another_role(read, csv_of, role):
    schema = read(csv_of(who=[1, 1, 2], x=range(3)), id="WHO", **{role: "who"}).schema
    assert schema.id == schema.column_for(role) == "who"


def test_an_id_that_lies_in_two_named_groups_gets_a_warning(read, csv_of):
    def warnings(homes):
        return read(csv_of(id=[1, 1, 2], home=homes, x=range(3)), id="id", group="home").warnings

    assert "'id' lie in several groups" in warnings("abb")[0] and not warnings("aab")
