"""What `evolve` has other processes do before it is needed, while it imports and trains."""

import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from evoroc.cli.flags import Given
from evoroc.models.registry import kind_of
from evoroc.runtime.background import Forks, Result, may_fork
from evoroc.runtime.deadline import now
from evoroc.tables.sources.patterns import matching

if TYPE_CHECKING:
    from evoroc.evaluation.summary import Findings

# A prefetched table is held twice on its way back, and a larger one gains little.
MOST_BYTES_PREFETCHED = 2**25


class Prefetcher:
    def __init__(self, given: Given) -> None:
        self._given, self.began = given, now()
        self._forked = given.get("threads") != 1 and may_fork()
        self._forks = Forks(0)
        self._compiling: Future[None] | None = None

    def read(self, files: list[Path], reading: Callable[[], Result]) -> Callable[[], Result]:
        """Before the imports. Polars' threads and memory then end with the reader."""
        self._forks = self._given.enter(Forks(self._forked and _are_small(files)))
        return self._forks.begin(reading)

    def begin_compiling(self) -> None:
        """Before the imports of training, since a first run waits longest for the gap's kernel."""
        from evoroc.runtime.compiled import awaits_caching, load_compiler
        from evoroc.weights.gap_kernel import count_gaps

        kind = kind_of(self._given.get("model", ""))
        if self._forked and kind.searches_weights and awaits_caching(count_gaps):
            from evoroc.search.warm_up import warm_up_gap

            load_compiler()  # while the reader, for which the fork must wait, is still at work
            self._fork_again()
            self._compiling = self._forks.submit(warm_up_gap)

    def prepare(self) -> None:
        """Right after the imports, which a new fork then shares."""
        if self._compiling is None:
            self._fork_again()
        self._forks.submit(_load_drawing)

    def _fork_again(self) -> None:
        self._forks.finish()  # so that its threads are not forked
        self._forks = self._given.enter(Forks(self._forked))

    def finish_compiling(self, announce: Callable[[str], None]) -> None:
        """On a first run, this process compiles the losses while the other compiles the gap."""
        from evoroc.search.warm_up import warm_up_losses

        if self._compiling is not None and not self._compiling.done():
            announce("compiling, on a first run only")
            warm_up_losses()
            wait([self._compiling])

    def draw(self, findings: "Findings") -> dict[str, bytes]:
        from dataclasses import replace

        from evoroc.report.page import page_template
        from evoroc.runtime.threads import thread_count

        if findings.for_figures:  # done here, where the kernels are loaded
            findings = replace(findings, for_figures=partial(_itself, findings.for_figures()))
        processes = thread_count(self._given.get("threads"))
        drawn = self._forks.begin(partial(_draw, findings, processes, os.getpid()))
        page_template()
        pictures, findings.summary["notes"][:] = drawn()
        return pictures


def _are_small(files: list[Path]) -> bool:
    """So is a stand-in. A pipe is not, since a failed reading could not be repeated."""
    try:
        found = [path for file in files for path in matching(file) if path.exists()]
        size = sum(path.stat().st_size for path in found)
        return all(path.is_file() for path in found) and size <= MOST_BYTES_PREFETCHED
    except OSError:  # which the reader reports
        return False


def _load_drawing() -> None:
    import_module("evoroc.report.run_figures")


def _draw(
    findings: "Findings", processes: int, command_pid: int
) -> tuple[dict[str, bytes], list[str]]:
    from evoroc.report.run_figures import draw_run

    forks = 0 if os.getpid() == command_pid else processes  # the command itself has threads
    return draw_run(findings, forks), findings.summary["notes"]


def _itself(value: object) -> object:
    return value
