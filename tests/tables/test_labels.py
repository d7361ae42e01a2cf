import pytest

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.examples import read_examples
from evoroc.tables.schema import Label


@pytest.mark.parametrize(
    ("values", "named", "positive"),
    [
        (["stay", "churn", "stay"], None, "churn"),
        (["stay", "churn", "stay"], "STAY", "stay"),
        (["1", "0", "1"], None, "1"),
        (["1.0", "-1", "1.0"], None, "1"),
        (["True", "False", "True"], None, "True"),
        (["yes", "no", "yes"], 0, "no"),
        (["+", "-", "+"], None, "+"),
        (["N", "F", "N"], None, "F"),
    ],
)
def test_the_positive_class_is_named_or_true_or_rarer(read, csv_of, values, named, positive):
    examples = read(csv_of(x=[1, 2, 3], churn=values), positive=named)
    assert examples.schema.label.positive == positive
    assert examples.positive.tolist() == [v.removesuffix(".0") == positive for v in values]
    assert any(f"'{positive}' for the positive" in n for n in examples.notes) == (named is None)


def test_spellings_of_one_class_are_one_class(read, csv_of):
    examples = read(csv_of(x=range(5), churn=["Yes", "yes", " YES", "1", "No"]))
    assert examples.positive.tolist() == [True] * 4 + [False]


def test_rows_with_no_label_are_skipped_and_counted_before_typing(read, csv_of, contents):
    examples = read(csv_of(x=[1, "a", 3, "b"], churn=[1, "", 0, "NA"]))
    assert contents(examples.table) == {"x": [1, 3]}
    assert examples.warnings == ("table.csv: skipped 2 rows with no label, on lines 3, 5.",)


@pytest.mark.parametrize(
    ("values", "named", "message"),
    [
        (["a", "a", "b", "b", "c"], None, r"has 3: 'a' \(2\), 'b' \(2\), 'c' \(1\).*line 6"),
        (["a", "A", "", "a", "a"], None, r"only one class: 'a' \(4\)"),
        ([""] * 5, None, "no values"),
        (["a", "a", "b", "b", "a"], "c", "no value 'c'. Give --positive one of 'a'"),
    ],
)
def test_a_label_needs_two_values(read, csv_of, values, named, message):
    with pytest.raises(InputError, match=message):
        read(csv_of(x=range(5), churn=values), positive=named)


def test_the_label_is_guessed_by_name_then_as_the_last_column(read, csv_of):
    two, three = [0, 1, 1], [1, 2, 3]
    by_name = read(csv_of(label=None, y=three, TARGET=two, last=two))
    assert by_name.schema.label.name == "TARGET" and "by its name" in by_name.notes[0]
    assert list(by_name.table.values) == ["y", "last"]
    assert read(csv_of(label=None, a=two, left=two)).schema.label.name == "left"
    with pytest.raises(InputError, match=r"--label.*two values: 'a', 'b'\."):
        read(csv_of(label=None, a=two, b=list("ppq"), c=three))


def test_a_stored_label_is_read_by_its_stored_values(read, save, csv_of):
    stored = read(csv_of(x=[1, 2], churn=["No", "Yes"]), positive="no").schema

    def again(roles=None, **columns):
        return read_examples(
            save(csv_of(label=None, x=[1, 2], **columns)), roles or Roles(), stored
        )

    assert again(CHURN=[1, 0]).positive.tolist() == [False, True]
    assert again(churn=[1, 0]).schema.label == Label("churn", "No", "Yes")
    assert again(Roles("left", "go"), left=["go", "stay"]).positive.tolist() == [True, False]
    with pytest.raises(InputError, match=r"'maybe'.*training had 'No' and 'Yes'"):
        again(churn=["no", "maybe"])
    with pytest.raises(InputError, match=r"no column 'churn'.*--label"):
        again(left=[0, 1])


@pytest.fixture
def join(read, save, csv_of):
    rows = save(csv_of(label=None, id=["007", "7", "8", "9"], x=[1, 2, 3, 4]))
    stored = read(csv_of(id=[1, 2], x=[1, 2])).schema
    return lambda text: read_examples(rows, Roles(), stored, labels=save(text, "later.csv"))


def test_labels_are_joined_on_the_id_as_typed(join, contents):
    examples = join("left;ID\nno;9\nyes;7\nno;007\nyes;55\nno;9\n")
    assert contents(examples.table) == {"x": [1, 2, 4]}
    assert examples.positive.tolist() == [False, True, False]
    warnings = " ".join(examples.warnings)
    assert "1 row repeated" in warnings and "1 id matched no row" in warnings
    assert "skipped 1 row with no outcome in later.csv, on line 4" in warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,churn\n7,1\n8,0\n7,0\n", "'7' more than once"),
        ("id,churn\n1,1\n2,0\n", "No id in table.csv"),
        ("id,churn\n7,1\n2,0\n", "only one class"),
        ("key,churn\n7,1\n8,0\n", "later.csv has no column 'id'"),
    ],
)
def test_labels_that_cannot_be_joined_are_refused(join, text, message):
    with pytest.raises(InputError, match=message):
        join(text)


def test_training_from_two_files_needs_a_shared_id(save):
    rows, labels = save("who,x\na,1\nb,2\n"), save("who,churn\nb,1\na,0\n")
    with pytest.raises(InputError, match="Name it with --id"):
        read_examples(rows, Roles(), labels=labels)
    examples = read_examples(rows, Roles(id="who"), labels=labels)
    assert (examples.schema.id, examples.positive.tolist()) == ("who", [False, True])


@pytest.mark.parametrize(
    ("ours", "theirs"), [(["42", "7"], ["00042", "00007"]), (["042", "123"], ["42", "123"])]
)
def test_leading_zeros_count_only_where_they_tell_ids_apart(save, csv_of, ours, theirs):
    rows, labels = csv_of(label=None, id=ours, x=[1, 1]), csv_of(id=theirs)
    examples = read_examples(save(rows), Roles(), labels=save(labels))
    assert examples.positive.tolist() == [False, True]
    assert any("leading zeros" in note for note in examples.notes)
