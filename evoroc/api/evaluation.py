"""The result of `Model.evaluate`."""

from evoroc.evaluation import structure
from evoroc.runtime.display import View, Viewable
from evoroc.scoring.file import StoredModel


class Evaluation(Viewable):
    """What a model's stored threshold delivers on labelled rows. Print it, or end a cell with it.

    Attributes
    ----------
    summary : dict
        What `evoroc evaluate --json` prints.
    """

    def __init__(
        self, summary: structure.Evaluation, warnings: list[str], model: StoredModel
    ) -> None:
        self.summary, self._warnings, self._model = summary, warnings, model

    def __view__(self) -> View:
        from evoroc.report.views import evaluation_view, with_warnings

        return with_warnings(evaluation_view(self.summary, "X", self._model), self._warnings)

    def __repr__(self) -> str:
        return f"<evoroc evaluation of {self.summary['rows']:,} rows: {self.summary['verdict']}>"
