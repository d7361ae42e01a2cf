"""`fit`: training from Python."""

import os
from dataclasses import fields
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, Unpack

from evoroc.api.keywords import FitKeywords, refuse_unknown, with_target
from evoroc.errors import InputError, warn_of
from evoroc.evaluation.structure import Recipe
from evoroc.genetic.toolbox import warn_of_unused
from evoroc.model import Run, call_text, stored_in
from evoroc.runtime.display import python_progress
from evoroc.search.monitor import Monitor
from evoroc.settings import Gradient
from evoroc.tables.examples import frame_examples
from evoroc.tables.sources.frames import open_frame
from evoroc.training.options import defaults
from evoroc.training.pipeline import train
from evoroc.training.repeating import repeated, saved_recipe, saved_start
from evoroc.training.request import Request, Start
from evoroc.wording import option

EVERYDAY = "ca cr contact precision target model questions formulas positive id drop seed progress"


def _keywords() -> dict[str, Any]:
    """With their defaults: the everyday ones first, and the paper's constants last."""
    keywords = dict.fromkeys([*EVERYDAY.split(), "like", "start", "callback"]) | defaults()
    del keywords["label"]  # y holds the outcomes
    last = {own.name: keywords.pop(own.name) for own in fields(Gradient)}
    return keywords | {"target": None, "progress": False} | last


def fit(X: Any, y: Any, **options: Unpack[FitKeywords]) -> Run:
    """Train for one point of the ROC curve, set the threshold, and measure it on held-out rows.

    The default target is to flag 50% of the positives while leaving 90% of the negatives alone.
    A share is a number such as 0.9. None stands for any keyword's default. An array's columns
    are named x0, x1 and so on.

    Parameters
    ----------
    X : frame or array
        pandas, Polars, Arrow or NumPy, with numbers, text, dates and missing values.
    y : array or series
        The outcomes, with two values.
    ca : float, optional
        The share of positives to flag: correct acceptance, or recall. Alone, or with `cr`.
    cr : float, optional
        The share of negatives to leave alone: correct rejection, or specificity.
    contact : float, optional
        The share of all rows that may be flagged, instead of the two rates.
    precision : float, optional
        The share of flags that must be right, instead of the two rates.
    target : Target, optional
        The same four, as one object.
    model : {"linear", "additive", "blend", "points", "scorecard", "rules", "auto"}
        Weights, by default; a curve for each column; those with boosted trees; a points card; a
        credit scorecard; a few rules; or whichever does best on inner folds.
    questions : int, default 6
        A points card's most questions, up to 16.
    formulas : int, default 0
        Evolve at most this many formulas of columns, such as ratios. For "auto" it is 6.
    positive : optional
        The value of y to catch. By default 1, true or yes, or else the rarer.
    id : str, optional
        The column that names each row.
    drop : str or list of str, optional
        Columns to leave out.
    seed : int, default 0
        The same seed gives the same result.
    progress : bool, default False
        Show a progress bar.
    champion : str, optional
        Compare with the score in this column, which is then no feature.
    by : str or list of str, optional
        Also give the rates for each group in these columns.
    protected : str or list of str, optional
        Never learn from these columns, and give the impact ratio of their groups: the lowest
        group's share with the favourable outcome over the highest group's.
    min_impact_ratio : float, optional
        Train for the target under this floor on each protected column's impact ratio.
    favourable : {"unflagged", "flagged"}, default "unflagged"
        The outcome that a person would want.
    like : Run or path, optional
        Repeat that run's settings on these rows, under any that are given here.
    holdout : float, default 0.2
        The share of rows that is kept out of training.
    confidence : float, optional
        Set a threshold that keeps the target's rate on new rows, with this confidence.
    time : str, optional
        Hold out the latest rows by this column.
    ordered : bool, default False
        Hold out the last rows.
    group : str, optional
        Rows that share this column, such as one customer's, are never split.
    base_rate : float, optional
        The true share of positives, if negatives were sampled down.
    weight : str or array, optional
        How many customers each row stands for.
    value : str or float, optional
        What a saved customer is worth. With a column, rows are ranked by expected value.
    save_rate : float, optional
        The share of contacted positives who are saved. With `value` and `contact_cost`, money
        is counted.
    contact_cost : float, optional
        What one contact costs.
    categorical : str or list of str, optional
        Columns whose numbers are categories.
    special : dict, optional
        A column's numbers that are codes and not amounts, as in ``{"late": [96, 98]}``. The
        name "*" stands for every column of numbers.
    increasing : str or list of str, optional
        The score never falls as these columns rise.
    decreasing : str or list of str, optional
        The score never rises as these columns rise.
    interactions : bool, default True
        Let one column's effect depend on another, for "additive", "blend" and "auto".
    max_cuts : int, default 30
        A scorecard's most cuts, in all columns together, up to 100.
    min_bin : float, default 0.01
        The least share of the rows in one of its bins.
    base_score : float, default 600
        Its credit score at `base_odds`.
    base_odds : float, default 50
        The negatives to one positive at `base_score`.
    pdo : float, default 20
        The points that double those odds.
    rules : int, default 5
        A rule set's most rules, up to 20.
    conditions : int, default 12
        Its most conditions, in all rules together.
    cuts : dict, optional
        A column's only allowed cuts, as in ``{"age": [25, 40, 60]}``, for a model that chooses
        cuts. With any model, those of a protected column make its groups.
    require : str or list of str, optional
        Columns that must stay in a model that chooses its columns.
    decimal : {"point", "comma"}, optional
        Settles text such as 1,234.
    dates : {"dmy", "mdy"}, optional
        Settles text such as 05/06/2024.
    time_limit : float, optional
        End the whole fit in about this many seconds.
    threads : int, optional
        By default, the cores that this process may use. The result is the same for any number.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    method : {"ga", "logistic", "std", "emphasis", "deemphasis", "constrained"}, default "ga"
        The genetic algorithm, logistic regression, or one of the paper's gradient methods.
    refine : bool, default False
        Then climb the smooth fitness by gradient.
    guard : bool, default True
        Keep only as much of the search's change to the logistic fit as inner folds confirm.
    start : Run, path or array, optional
        Go on from that run, on the same rows. Or seed the search with weights in the order of
        `feature_names`: one vector, or several such as `run.population`. Weights may have seen
        the held-out rows, so they bring a warning, and cannot go with `confidence`.
    evaluations : int, optional
        The GA's budget. By default 5,000, or until progress ends; for a card, 50,000.
    restarts : int, default 1
        Independent searches.
    population : int, default 64
        The GA's population; for a card, 128.
    batch : int, default 32
        Children bred at a time; for a card, 128.
    bias : float, default 1.7
        How strongly selection favours the best, from 1 to 2.
    init : str or list of str, optional
        The GA's seeds: "random", or any of "logistic", "emphasis", "deemphasis", "constrained"
        and "smooth". By default all five; for a card, the first.
    fitness : {"balanced", "count"} or callable, default "balanced"
        Count rows as shares of their class, or plainly as the paper does. A function takes
        (matrix, y, target), and returns a function of the candidates' weights to minimise.
    toolbox : deap.base.Toolbox, optional
        Overrides any of `select`, `mate` and `mutate`.
    callback : callable, optional
        Gets each record of the history, and returns true to stop.
    rounds : int, default 100
        Rounds of emphasis, deemphasis or constrained.
    kappa_e : float, default 1.3
        Emphasis's factor.
    kappa_d : float, default 0.75
        Deemphasis's factor.
    beta : float, default 10
        Constrained: the smooth step's slope.
    mu : float, default 1
        Constrained: the penalty.
    nu : float, default 1
        Constrained: the first multiplier.

    Returns
    -------
    Run
        With `model`, `summary`, `history`, `population` and `save`.

    Examples
    --------
    >>> import evoroc, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 3))
    >>> y = X[:, 0] + rng.normal(size=2000) > 1
    >>> run = evoroc.fit(X, y, contact=0.1, evaluations=500)
    >>> round(float(run.model.flags(X).mean()), 1)
    0.1
    """
    warn_of_unused(options.get("toolbox"))
    refuse_unknown("fit", options, _keywords())
    typed = {name: own for name, own in options.items() if own is not None and name != "progress"}
    given, messages = with_target(typed), list[str]()
    if (like := given.get("like")) is not None:
        given, messages = repeated(_recipe_in(like), given, open_frame(X, None).look_up)
        given.pop("label", None)
    monitor, start = Monitor(given.get("callback")), given.get("start")
    if start is None or isinstance(start, Run | str | os.PathLike):
        request = Request.of(given, None if start is None else _start(start))
    else:
        request = Request.from_weights(given, start)
    examples = frame_examples(X, y, request.roles, request.schema)
    with python_progress("Training", options.get("progress")) as monitor.progress:
        findings = train(examples, request, monitor)
    warn_of([*messages, *findings.summary["warnings"]])
    return Run(findings, call_text("evoroc.fit", typed))


# So that help() and notebooks show each keyword with its default.
fit.__signature__ = Signature(  # type: ignore[attr-defined]
    [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in ("X", "y")]
    + [Parameter(name, Parameter.KEYWORD_ONLY, default=d) for name, d in _keywords().items()],
    return_annotation=Run,
)


def _start(run: Run | str | os.PathLike[str]) -> Start:
    if isinstance(run, Run):
        return Start(stored_in(run), run.summary["recipe"]["options"])
    return saved_start(Path(run))


def _recipe_in(like: Any) -> Recipe:
    if isinstance(like, Run):
        return like.summary["recipe"]
    if not isinstance(like, str | os.PathLike):
        raise InputError(f"{option('like')} takes a run or its path, not a {type(like).__name__}.")
    return saved_recipe(Path(like))
