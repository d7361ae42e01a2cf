"""Every public name documents its parameters and its result, and its examples run."""

import doctest
import inspect
from functools import cached_property

import matplotlib
import pytest
from matplotlib import pyplot
from numpydoc.docscrape import NumpyDocString

import evoroc
from evoroc.genetic.evolution import Evolution
from evoroc.model import Model, Run
from evoroc.roc.curve import OperatingPoint

INTERNAL = {
    "Target.flags_allowed",
    "Target.measure_name",
    "Target.positives_needed",
    "Target.two_sided",
}


def is_property(member):
    return isinstance(member, property | cached_property)


def members_of(owner):
    """Its own public methods and properties, less those that scikit-learn adds to a subclass."""
    for name in vars(owner):
        member, full = getattr(owner, name), f"{owner.__name__}.{name}"
        public = (not name.startswith("_") or name == "__call__") and full not in INTERNAL
        is_method = inspect.isroutine(member) and not is_property(member)
        if public and (is_property(member) or (is_method and "sklearn" not in member.__module__)):
            yield full, member


NAMES = {name: getattr(evoroc, name) for name in evoroc.__all__}
# Users get these and never make them, so their constructors' parameters are not public.
RESULTS = {result.__name__: result for result in (Evolution, Model, OperatingPoint, Run)}
MEMBERS = {
    name: member
    for owner in (NAMES | RESULTS).values()
    if inspect.isclass(owner)
    for name, member in members_of(owner)
}
EVERYTHING = NAMES | RESULTS | MEMBERS
CALLABLES = {name: own for name, own in (NAMES | MEMBERS).items() if not is_property(own)}
FUNCTIONS = [name for name, own in CALLABLES.items() if not inspect.isclass(own)]


def docstring_of(name):
    """As `help` shows it: an override without a docstring has that of the method it overrides."""
    return inspect.getdoc(EVERYTHING[name]) or ""


def parameters_of(own):
    if inspect.isclass(own) and issubclass(own, Exception):
        return []  # the built-in constructor has no signature
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = inspect.signature(own).parameters.values()
    return [stars.get(p.kind, "") + p.name for p in parameters if p.name != "self"]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty folder to work in, and figures that open no window and do not outlive the test."""
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", EVERYTHING)
@pytest.mark.slow
def test_the_examples_give_what_they_show(name, scratch):
    examples = doctest.DocTestParser().get_doctest(docstring_of(name), {}, name, None, 0)
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(examples, out=report.append)
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_has_an_example(name):
    section = "\n".join(NumpyDocString(docstring_of(name))["Examples"])
    assert doctest.DocTestParser().get_examples(section)


@pytest.mark.parametrize("name", CALLABLES)
def test_the_documented_parameters_are_those_of_the_signature(name):
    sections = NumpyDocString(docstring_of(name))
    entries = sections["Parameters"] + sections["Other Parameters"]
    documented = [part.strip() for entry in entries for part in entry.name.split(",")]
    assert sorted(documented) == sorted(parameters_of(CALLABLES[name]))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_result_is_documented_where_there_is_one(name):
    returns = inspect.signature(CALLABLES[name]).return_annotation not in (None, "None")
    assert bool(NumpyDocString(docstring_of(name))["Returns"]) == returns
