import ast
import inspect
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import evoroc
from evoroc.cli.training import evolve
from evoroc.settings import Settings

PACKAGE = Path(evoroc.__file__).parent
# Each name may import only itself and those before it.
LAYERS = """errors wording target settings runtime roc tables point fitness genetic gradient bases
search kinds model evidence training report output run plots scorers estimator cli __main__
__init__"""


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


def test_imports_go_one_way():
    order = LAYERS.split()
    for path in PACKAGE.rglob("*.py"):
        own = order.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("evoroc."):
                assert order.index(node.module.split(".")[1]) <= own, (path, node.module)


def test_help_loads_no_heavy_library():
    loaded = loaded_by(command("--help") + "\n" + command("evolve", "--help"))
    assert not loaded & {"numpy", "numba", "polars", "matplotlib"}


def test_scoring_a_scorecard_needs_neither_deap_nor_numba(tmp_path):
    saved = Path(__file__).parent / "saved/format-1"
    score = command(
        "score",
        saved / "additive",
        "--data",
        saved / "synthetic.csv",
        "--out",
        tmp_path / "out.csv",
    )
    assert not loaded_by(score) & {"deap", "numba", "scipy", "matplotlib"}


def test_training_from_the_command_line_loads_no_optional_library(saved_run, tmp_path):
    loaded = loaded_by(command("evolve", "--data", saved_run.data, "--out", tmp_path / "run"))
    assert not loaded & {"sklearn", "pandas", "lightgbm", "distributed", "matplotlib.pyplot"}


def test_the_kernel_needs_neither_a_cache_folder_nor_any_vector_extension():
    code = """
import numba.core.caching, numpy as np
numba.core.caching.CacheImpl._locator_classes = []  # as where no folder is writable
import evoroc
from evoroc.roc.curve import Curve
rng, target = np.random.default_rng(0), evoroc.Target(ca=0.5, cr=0.9)
X, y, W = rng.integers(-9, 9, (999, 7)), rng.random(999) < 0.3, rng.integers(-9, 9, (5, 7))
rates = evoroc.Fitness(X, y, target).rates(W)
print((rates == [Curve.of(X @ w, y).rates(target) for w in W]).all())
"""
    assert python(code, NUMBA_CPU_NAME="generic") == "True\n"


def test_every_public_name_loads():
    assert all(getattr(evoroc, name).__name__ == name for name in evoroc.__all__)


def test_every_setting_is_a_keyword_of_fit_and_a_flag_with_the_same_default():
    keywords, flags = (inspect.signature(function).parameters for function in (evoroc.fit, evolve))
    for setting in fields(Settings):
        if setting.name not in ("target", "toolbox"):
            assert keywords[setting.name].default == flags[setting.name].default == setting.default
