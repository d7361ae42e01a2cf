import ast
import graphlib
import inspect
import os
import re
import subprocess
import sys
from dataclasses import fields
from functools import cache
from pathlib import Path

import pytest

import evoroc
from evoroc.cli.training import evolve
from evoroc.models.registry import kind_options, kinds
from evoroc.settings import Settings

PACKAGE = Path(evoroc.__file__).parent
# Each name may import only itself and those before it.
LAYERS = """moved errors wording options runtime roc targets target settings tables point genetic
weights gradient search sql drawing models scoring evaluation training report api model run toolkit
plots scorers estimator cli __main__ __init__"""
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


@cache
def nodes_of(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        cwd=PACKAGE.parent,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def loaded_by(code):
    return set(python(f"{code}\nimport sys; print(*sys.modules)").split())


def command(*arguments):
    words = list(map(str, arguments))
    return f"from evoroc.cli import app; app({words}, standalone_mode=False, obj=[])"


def imported_by(path):
    """The places in the package that a module imports."""
    modules = (node.module for node in nodes_of(path) if isinstance(node, ast.ImportFrom))
    return {module.split(".")[1] for module in modules if module.startswith("evoroc.")}


def test_imports_go_one_way():
    order = LAYERS.split()
    for path in PACKAGE.rglob("*.py"):
        own = order.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        assert imported_by(path) <= set(order[: own + 1]), path


def imports_of(module):
    """Those within functions and for type checking too."""
    nodes = [node for node in nodes_of(SOURCES[module]) if isinstance(node, ast.ImportFrom)]
    named = ((node.module, f"{node.module}.{alias.name}") for node in nodes for alias in node.names)
    return {full if full in SOURCES else parent for parent, full in named} & SOURCES.keys()


def test_no_import_runs_in_a_circle():
    order = graphlib.TopologicalSorter({name: imports_of(name) for name in SOURCES}).static_order()
    assert set(order) == SOURCES.keys()


def test_no_private_name_crosses_a_module():
    for name, path in SOURCES.items():
        nodes = nodes_of(path)
        defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        defined |= {n.attr for n in attributes if isinstance(n.ctx, ast.Store)}
        used = {n.attr for n in attributes if ast.unparse(n.value) != "self"}
        used |= {a.name for n in nodes if isinstance(n, ast.ImportFrom) for a in n.names}
        private = {own for own in used - defined - {"_replace"} if re.match("_[^_]", own)}
        assert not private or name == "evoroc.runtime.compiled", name  # which extends Numba's cache


def test_only_the_registry_names_a_kind_of_model():
    of_kinds = (
        *tuple(type(kind).__module__.removesuffix("kind") for kind in kinds().values()),
        "evoroc.models.gam.",
    )
    for name, path in SOURCES.items():
        if name.startswith("evoroc.models"):
            continue
        assert not [own for own in imports_of(name) if own.startswith(of_kinds)], name
        compared = (n for n in nodes_of(path) if isinstance(n, ast.Compare | ast.Subscript))
        texts = {n.value for c in compared for n in ast.walk(c) if isinstance(n, ast.Constant)}
        assert not texts & {*kinds(), "card"}, name


def test_the_genetic_algorithm_knows_nothing_of_classifiers():
    for path in (PACKAGE / "genetic").rglob("*.py"):
        assert imported_by(path) <= {"errors", "wording", "options", "runtime", "genetic"}, path


def test_the_root_stays_small():
    assert len(list(PACKAGE.glob("*.py"))) <= 15


@pytest.mark.slow
def test_help_loads_no_heavy_library():
    loaded = loaded_by(command("--help") + "\n" + command("evolve", "--help"))
    assert not loaded & {"numpy", "numba", "polars", "matplotlib", "sqlglot"}


@pytest.mark.slow
def test_scoring_an_additive_model_needs_neither_deap_nor_numba(tmp_path):
    saved = Path(__file__).parent / "saved/format-1"
    score = command(
        "score",
        saved / "additive",
        "--data",
        saved / "synthetic.csv",
        "--out",
        tmp_path / "out.csv",
    )
    assert not loaded_by(score) & {"deap", "numba", "scipy", "matplotlib", "sqlglot"}


@pytest.mark.slow
def test_training_from_the_command_line_loads_no_optional_library(saved_run, tmp_path):
    loaded = loaded_by(command("evolve", "--data", saved_run.data, "--out", tmp_path / "run"))
    assert not loaded & {"sklearn", "pandas", "lightgbm", "distributed", "matplotlib.pyplot"}
    assert "scipy.stats" not in loaded  # it would slow every run
    assert "sqlglot" not in loaded


@pytest.mark.slow
def test_the_kernel_needs_neither_a_cache_folder_nor_any_vector_extension():
    code = """
import numba.core.caching, numpy as np
numba.core.caching.CacheImpl._locator_classes = []  # as where no folder is writable
import evoroc
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
rng, target = np.random.default_rng(0), evoroc.Target(ca=0.5, cr=0.9)
X, y, W = rng.integers(-9, 9, (999, 7)), rng.random(999) < 0.3, rng.integers(-9, 9, (5, 7))
rates = evoroc.Fitness(X, y, target).rates(W)
print((rates == [target.kind.rates(Curve.of(X @ w, Sample(y))) for w in W]).all())
"""
    assert python(code, NUMBA_CPU_NAME="generic") == "True\n"


def test_every_public_name_loads():
    assert all(getattr(evoroc, name).__name__ == name for name in evoroc.__all__)


def test_every_setting_is_a_keyword_of_fit_and_a_flag_with_the_same_default():
    keywords, flags = (inspect.signature(function).parameters for function in (evoroc.fit, evolve))
    for setting in (own for group in (Settings, *kind_options().values()) for own in fields(group)):
        if setting.name not in ("target", "toolbox", "kind_options"):
            assert keywords[setting.name].default == setting.default
            assert flags[setting.name].default == (
                setting.default if setting.default != () else None
            )


def test_a_message_names_an_option_as_its_user_types_it(cli, saved_run, xy):
    err = cli("evolve", "--data", saved_run.data, "--base-rate", 2, status=2).err
    assert "--base-rate must be" in err
    with pytest.raises(evoroc.InputError, match=r"^base_rate= must be"):
        evoroc.fit(*xy(), base_rate=2)


def test_no_library_message_spells_a_flag_itself():
    for path in set(PACKAGE.rglob("*.py")) - set((PACKAGE / "cli").rglob("*.py")):
        nodes = nodes_of(path)
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        assert not [text for text in texts if re.search(r"(?<![\w-])--[a-z]{2}", str(text))], path
