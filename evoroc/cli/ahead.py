"""What `evolve` has its sideline do ahead of need, while it imports, reads and trains."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from evoroc.cli.flags import Given
from evoroc.runtime.sideline import Sideline, sideline

if TYPE_CHECKING:
    from evoroc.evidence.summary import Findings


class Ahead:
    def __init__(self, side: Sideline, threads: int | None) -> None:
        self._side, self._threads, self.began = side, threads, time.monotonic()

    def finish_compiling(self, announce: Callable[[str], None]) -> None:
        """On a first run, this process compiles the losses while the other compiles the gap."""
        self._side.await_first(partial(_compile_losses, announce))

    def draw(self, findings: "Findings") -> dict[str, bytes]:
        from dataclasses import replace

        from evoroc.runtime.threads import thread_count

        if findings.ceiling:  # fitted here, where the kernels are loaded
            findings = replace(findings, ceiling=partial(_itself, findings.ceiling()))
        pictures, notes = self._side.call(partial(_draw, findings, thread_count(self._threads)))
        findings.summary["notes"][:] = notes
        return pictures


@contextmanager
def working_ahead(given: Given) -> Iterator[Ahead]:
    with sideline(wanted=given.get("threads") != 1) as side:
        side.prepare(partial(_compile_gap, given.get("model") != "points"))
        side.prepare(_load_drawing)
        yield Ahead(side, given.get("threads"))


def _compile_gap(needed: bool) -> None:
    if needed:
        from evoroc.search.rehearsal import rehearse_gap

        rehearse_gap()


def _compile_losses(announce: Callable[[str], None]) -> None:
    from evoroc.search.rehearsal import rehearse_losses

    announce("compiling, on a first run only")
    rehearse_losses()


def _load_drawing() -> None:
    from evoroc.report import run_figures

    run_figures.png(run_figures.new_figure("The first picture loads the fonts", (2, 2))[0])


def _draw(findings: "Findings", processes: int) -> tuple[dict[str, bytes], list[str]]:
    from evoroc.report.run_figures import draw_run

    return draw_run(findings, processes), findings.summary["notes"]


def _itself(value: float | None) -> float | None:
    return value
