"""What `evolve` has other processes do before it is needed, while it imports and trains."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from evoroc.cli.flags import Given
from evoroc.models.registry import kind_of
from evoroc.runtime.background import BackgroundWorker, Result, background_worker, may_fork
from evoroc.runtime.deadline import now

if TYPE_CHECKING:
    from evoroc.evaluation.summary import Findings

# A prefetched table is held twice on its way back, and a larger one gains little.
MOST_BYTES_PREFETCHED = 2**25


class Prefetcher:
    def __init__(self, forks: ExitStack, given: Given) -> None:
        self._forks, self._given, self.began = forks, given, now()
        self._forked = given.get("threads") != 1 and may_fork()
        self._worker, self._compiling = BackgroundWorker(), False

    def read(self, data: Path | None, reading: Callable[[], Result]) -> Callable[[], Result]:
        """Before the imports. Polars' threads and memory then end with the reader."""
        reader = self._forks.enter_context(ExitStack())
        result = reader.enter_context(background_worker(self._forked and _is_small(data))).begin(
            reading
        )

        def collect() -> Result:
            with reader:
                return result()

        return collect

    def prepare(self) -> None:
        """Right after the imports, which the fork then shares."""
        from evoroc.runtime.compiled import awaits_caching
        from evoroc.search.warm_up import warm_up_gap
        from evoroc.weights.gap_kernel import count_gaps

        self._worker = self._forks.enter_context(background_worker(self._forked))
        self._compiling = kind_of(self._given.get("model", "")).searches_weights and awaits_caching(
            count_gaps
        )
        if self._compiling:
            self._worker.prepare(warm_up_gap)
        self._worker.prepare(_load_drawing)

    def finish_compiling(self, announce: Callable[[str], None]) -> None:
        """On a first run, this process compiles the losses while the other compiles the gap."""
        if self._compiling:
            self._worker.await_first(partial(_compile_losses, announce))

    def draw(self, findings: "Findings") -> dict[str, bytes]:
        from dataclasses import replace

        from evoroc.report.page import page_template
        from evoroc.runtime.threads import thread_count

        if findings.for_figures:  # done here, where the kernels are loaded
            findings = replace(findings, for_figures=partial(_itself, findings.for_figures()))
        processes = thread_count(self._given.get("threads"))
        drawn = self._worker.begin(partial(_draw, findings, processes))
        page_template()
        pictures, findings.summary["notes"][:] = drawn()
        return pictures


@contextmanager
def prefetching(given: Given) -> Iterator[Prefetcher]:
    with ExitStack() as forks:
        yield Prefetcher(forks, given)


def _is_small(data: Path | None) -> bool:
    """So is a stand-in. A pipe is not, since a failed reading could not be repeated."""
    try:
        return (
            data is None
            or (data.is_file() and data.stat().st_size <= MOST_BYTES_PREFETCHED)
            or not data.exists()
        )
    except OSError:  # which the reader reports
        return False


def _compile_losses(announce: Callable[[str], None]) -> None:
    from evoroc.search.warm_up import warm_up_losses

    announce("compiling, on a first run only")
    warm_up_losses()


def _load_drawing() -> None:
    import_module("evoroc.report.run_figures")


def _draw(findings: "Findings", processes: int) -> tuple[dict[str, bytes], list[str]]:
    from evoroc.report.run_figures import draw_run

    return draw_run(findings, processes), findings.summary["notes"]


def _itself(value: object) -> object:
    return value
