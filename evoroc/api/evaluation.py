"""The result of `Model.evaluate`."""

from evoroc.api.keywords import PathName
from evoroc.errors import warn_of
from evoroc.evaluation.validation import Validation
from evoroc.options import checked_path, switch
from evoroc.runtime.display import View, Viewable
from evoroc.wording import option


class Evaluation(Viewable):
    """What a model's stored threshold delivers on new rows. Print it, or end a cell with it.

    Attributes
    ----------
    summary : dict
        What `evoroc evaluate --json` prints.
    """

    def __init__(self, found: Validation, recipe: str) -> None:
        self.summary, self._found, self._recipe = found.summary, found, recipe

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Write summary.json and the validation page, report.html, whole or not at all.

        Parameters
        ----------
        path : str or path
            A new or an empty folder.
        force : bool, default False
            Replace an earlier validation there. A run is never replaced.
        """
        from evoroc.report.validation_folder import write_validation

        force = switch(option("force"), force)
        warn_of(write_validation(self._found, self._recipe, checked_path(path), force=force))

    def __view__(self) -> View:
        from evoroc.report.views import evaluation_view, with_warnings

        return with_warnings(evaluation_view(self._found), self._found.warnings)

    def __repr__(self) -> str:
        verdict = self.summary["verdict"] or "no outcomes yet"
        return f"<evoroc evaluation of {self.summary['rows']:,} rows: {verdict}>"
