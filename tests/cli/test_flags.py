import pytest

import evoroc

QUICK = ("--method", "logistic")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--population 1000000000", "--population must be at most 100,000"),
        ("--restarts 1000000000", "--restarts must be at most 1,000"),
        ("--batch 1000000000", "--batch must be at most 100,000"),
        ("--threads 1000000000", "--threads must be at most 4,096"),
        (f"--evaluations {10**400}", "--evaluations must be at most"),
        (f"--rounds {2**63}", "--rounds must be at most"),
        ("--value 1e308 --save-rate 1 --contact-cost 1", "--value must be a number from 0 to"),
        ("--value 1 --save-rate 1 --contact-cost 1e308", "--contact-cost must be a number from"),
        ("--holdout 1e-320", "--holdout, unless it is 0, must be"),
    ],
    ids=lambda text: text[:14],
)
def test_an_absurd_size_is_refused_by_name_before_the_data_is_read(flags, message, cli):
    assert message in cli("evolve", "--data", "absent.csv", *flags.split(), status=2).err


def test_the_last_of_a_repeated_flag_wins_with_a_warning(cli, saved_run):
    flags = "--contact 5% --contact=10% --guard --no-guard --drop bill --drop calls --json"
    done = cli("evolve", "--data", saved_run.data, *QUICK, *flags.split())
    settings = done.json["settings"]
    assert (settings["target"]["contact"], settings["guard"]) == (0.1, False)
    assert "--contact is given 2 times. Only the last, 10%, counts." in done.err
    assert "--guard or --no-guard is given 2 times" in done.err
    assert done.err.count(" is given ") == 2


def test_an_alias_or_a_second_file_is_a_repeat_too(cli, saved_run):
    err = cli("evolve", "--ca", 0.5, "--tpr", 2, status=2).err
    assert "--ca or --tpr is given 2 times" in err
    files = ("--data", "absent.csv", "--data", saved_run.data)
    assert "--data is given 2 times" in cli("score", saved_run.path, *files, "--out", "s.csv").err


def test_a_flag_typed_at_its_default_counts_as_given_to_a_start(cli, saved_run, xy):
    train = ("evolve", "--data", saved_run.data, *QUICK)
    cli(*train, "--holdout", 0.3, "--model", "additive", "--contact", "10%", "--out", "first")
    for flag, default in (("--holdout", 0.2), ("--model", "linear")):
        err = cli(*train, "--start", "first", flag, default, status=2).err
        assert f"{flag} cannot change" in err
    again = cli(*train, "--start", "first", "--ca", "50%", "--cr", "90%", "--json").json
    assert again["settings"]["target"] == {"ca": 0.5, "cr": 0.9, "contact": None}
    first = evoroc.fit(*xy(), ordered=True, method="logistic")
    with pytest.raises(evoroc.InputError, match="ordered= cannot change"):
        evoroc.fit(*xy(), start=first, ordered=False)


def test_help_groups_the_flags_with_the_everyday_ones_first(cli):
    sections = cli("evolve", "--help").out.split("\n\n")[2:]
    assert sections[0].startswith("Everyday options:")
    assert all(f"  {flag} " in sections[0] for flag in ("--data", "--contact", "--model", "--out"))
    assert "--kappa-e" in next(own for own in sections if own.startswith("The gradient methods:"))
