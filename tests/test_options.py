import sys
from dataclasses import fields

import numpy as np
import pytest

import evoroc
from evoroc import InputError
from evoroc.settings import Settings

SWITCHES = [own.name for own in fields(Settings) if isinstance(own.default, bool)]


@pytest.mark.parametrize("name", SWITCHES)
@pytest.mark.parametrize("value", ["no", "False", "", 2, 0.5, [], np.array([1, 0]), np.str_("0")])
def test_a_switch_takes_no_word(name, value, xy):
    with pytest.raises(InputError, match=f"^{name}= must be True or False"):
        evoroc.fit(*xy(50), **{name: value})


@pytest.mark.parametrize("value", [True, False, np.True_, np.False_, 0, 1, np.int8(0)])
def test_a_switch_takes_any_boolean(value):
    assert Settings(guard=value).guard is bool(value)


def test_a_word_neither_forces_a_save_nor_guards_an_estimator(xy, saved_run):
    with pytest.raises(InputError, match=r"^force= must be True or False"):
        evoroc.fit(*xy(), method="logistic").save(saved_run.path, force="no")
    with pytest.raises(InputError, match=r"^guard= must be True or False"):
        evoroc.EvoROCClassifier(guard="off").fit(*xy())


@pytest.mark.parametrize("name", ["time_limit", "holdout", "confidence", "bias"])
def test_a_number_too_large_for_a_float_is_refused(name):
    with pytest.raises(InputError, match=f"^{name}= must be"):
        Settings(**{name: 10**400})


@pytest.mark.parametrize(
    ("module", "options", "remedy"),
    [
        ("lightgbm", {"model": "blend"}, "Install OpenMP.*libgomp1.*libomp"),
        ("distributed", {"scheduler": "unused"}, "Install that library"),
    ],
)
def test_a_missing_system_library_says_what_to_install(
    module, options, remedy, xy, tmp_path, monkeypatch
):
    (tmp_path / f"{module}.py").write_text("raise OSError('libgomp.so.1: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(InputError, match=f"libgomp.so.1.*{remedy}"):
        evoroc.fit(*xy(), **options)
