"""`compare`: the paper's experiment from Python."""

from typing import Any, Unpack

from evoroc.api.keywords import CompareKeywords, PathName, refuse_unknown, with_target
from evoroc.errors import warn_of
from evoroc.models.registry import kind_options
from evoroc.options import checked_path, switch
from evoroc.runtime.display import View, Viewable, python_progress
from evoroc.settings import COMPARE_FOLDS, Roles
from evoroc.tables.examples import frame_examples
from evoroc.training import comparison
from evoroc.wording import option


class Comparison(Viewable):
    """Each method's cross-validated rates. Print it, or end a cell with it.

    Attributes
    ----------
    summary : dict
        What `evoroc compare --json` prints.
    """

    def __init__(self, found: comparison.CrossValidation) -> None:
        self.summary, self._found = found.summary, found

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Write compare.json, folds.csv and the paper's figures, whole or not at all.

        Parameters
        ----------
        path : str or path
            A new or an empty folder.
        force : bool, default False
            Replace an earlier comparison there.
        """
        from evoroc.report.comparison_folder import write_comparison

        force = switch(option("force"), force)
        warn_of(write_comparison(self._found, checked_path(path), force=force))

    def __view__(self) -> View:
        from evoroc.report.views import comparison_view, with_warnings

        return with_warnings(comparison_view(self.summary), self.summary["warnings"])

    def __repr__(self) -> str:
        methods, folds = len(self.summary["methods"]), self.summary["folds"]
        return f"<evoroc comparison of {methods} methods on {folds} folds>"


def compare(
    X: Any, y: Any, folds: int = COMPARE_FOLDS, **options: Unpack[CompareKeywords]
) -> Comparison:
    """Cross-validate the GA and every gradient method on the same folds, as `evoroc compare` does.

    Parameters
    ----------
    X : frame or array
        The rows, as for `fit`.
    y : array or series
        The outcomes, with two values.
    folds : int, default 10
        Each method is trained this many times.
    **options
        As in `fit`: the target (`ca`, `cr`, `contact`, `precision` or `target`), `model` (but not
        "auto") and its own options, such as `questions`,
        `formulas`, `interactions`, `seed`, `progress`, `positive`, `id`,
        `drop`, `categorical`, `special`, `increasing`, `decreasing`, `value` (a column), `weight`,
        `protected` (which is only kept out of the models), `base_rate`, `group`, `decimal`,
        `dates`, `evaluations`, `rounds`, `threads` and `scheduler`.

    Returns
    -------
    Comparison
        With `summary` and `save`.

    Examples
    --------
    >>> import evoroc, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(600, 3))
    >>> y = X[:, 0] + rng.normal(size=600) > 1
    >>> result = evoroc.compare(X, y, folds=2, evaluations=100, rounds=2, threads=1)
    >>> result.summary["methods"]["ga"]["ca_at_cr"] > 0.3
    True
    """
    refuse_unknown("compare", options, [*CompareKeywords.__annotations__, *kind_options()])
    given = with_target(options)
    settings, examples = comparison.settings_for(given), frame_examples(X, y, Roles.of(given))
    with python_progress("Comparing", given.get("progress")) as progress:
        found = comparison.compare(examples, settings, folds, progress)
    warn_of(found.summary["warnings"])
    return Comparison(found)
