import numpy as np
import pytest
from matplotlib.figure import Figure

import evoroc
from evoroc.runtime.display import Viewable

MARKUP = "<b>[red]$x$\x1b[2J"


def test_users_text_stays_text_in_every_view(xy):
    (X, y), (X_new, y_new) = xy(), xy(seed=1)
    X, X_new = (own.rename(columns={"usage": MARKUP}) for own in (X, X_new))
    run = evoroc.fit(X, y, model="points", method="logistic", contact=0.1)
    for result in (run, run.model, run.model.evaluate(X_new, y_new, by=MARKUP)):
        text, page = str(result), result._repr_html_()
        assert r"<b>[red]$x$\x1b[2J" in text and r"&lt;b&gt;[red]$x$\x1b[2J" in page
        assert "<b>" not in page and "\x1b" not in text + page and "mathjax_ignore" in page


def test_a_run_prints_as_its_command_does(cli, xy):
    X, y = xy()
    X.assign(y=y).to_csv("X", index=False)
    said = cli("evolve", "--data", "X", "--label", "y", "--method", "logistic").out
    lines = [line.rstrip() for line in said.replace("--model auto", "model='auto'").splitlines()]
    assert str(evoroc.fit(X, y, method="logistic")) == "\n".join(lines[:-1]).strip()


@pytest.mark.parametrize("saved", ["1/linear", "2/points", "3/additive", "3/blend"])
def test_every_saved_model_has_a_view(saved, request):
    model = evoroc.load(request.config.rootpath / f"tests/saved/format-{saved}")
    assert saved[2:] in str(model) and str(model.target) in model._repr_html_()
    assert len(str(model).splitlines()) <= 24


def test_a_search_shows_its_best_or_its_front():
    best = evoroc.evolve(lambda W: 3 + W.sum(axis=1), genome=evoroc.Bits(4), evaluations=200)
    # All 16 candidates, and eight repeats that show the fitness to have no noise.
    assert str(best) == "The best fitness is 3, after 24 evaluations.\nIts genome: 0, 0, 0, 0"
    both = evoroc.evolve(lambda W: np.c_[W.sum(1), -W.sum(1)], genome=evoroc.Bits(3))
    assert isinstance(both, Viewable) and str(both).split()[-6:] == ["1", "0", "3", "2", "-3", "0"]


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y, **bar: evoroc.fit(X, y, evaluations=100, init="logistic", **bar),
        lambda X, y, **bar: evoroc.EvoROCClassifier(method="logistic", **bar).fit(X, y),
        lambda X, y, **bar: evoroc.compare(X, y, 2, evaluations=70, rounds=1, **bar),
        lambda X, y, **bar: evoroc.evolve(lambda W: W.sum(axis=1), genome=evoroc.Bits(9), **bar),
    ],
)
@pytest.mark.slow
def test_a_bar_shows_only_when_it_is_asked_for(call, xy, capsys):
    call(*xy(800))
    assert tuple(capsys.readouterr()) == ("", "")
    call(*xy(800), progress=True)
    out, err = capsys.readouterr()
    assert not out and "  0%" in err and "100%" in err


def test_a_rate_is_plotted_beside_its_unseen_twin_or_refused(xy):
    run, ax = evoroc.fit(*xy(), contact=0.1, evaluations=200), Figure().add_subplot()
    ends = {line.get_ydata()[-1] for line in evoroc.plot_trajectory(run, show="ca", ax=ax).lines}
    assert len(ends) == 2
    with pytest.raises(evoroc.InputError, match="a target with that rate"):
        evoroc.plot_trajectory(run, show="cr", ax=ax)
