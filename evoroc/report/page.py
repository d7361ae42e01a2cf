"""report.html: one self-contained page, of a run or of a validation."""

import base64
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2

from evoroc import __version__
from evoroc.evaluation.impact import by_notes
from evoroc.evaluation.structure import deciding_block
from evoroc.models.registry import kind_of
from evoroc.report import business_text, impact_text, sentences, validation_text
from evoroc.report.method_text import method_rows
from evoroc.report.views import line_rows
from evoroc.wording import counted, percent, visible

if TYPE_CHECKING:
    from evoroc.evaluation.summary import Findings
    from evoroc.evaluation.validation import Validation


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("evoroc", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def page_template(name: str = "page.html") -> jinja2.Template:
    """Compiled with its parts, once."""
    return [_environment().get_template(own) for own in ("layout.html", "parts.html", name)][-1]


def render_page(findings: "Findings", pictures: Mapping[str, bytes], recipe: str) -> str:
    summary = findings.summary
    return _render(
        "page.html",
        pictures,
        recipe=recipe,
        summary=summary,
        block=deciding_block(summary),
        target=sentences.target_of(summary),
        kind=(kind := kind_of(summary["chosen"])),
        section=kind.section(summary),
        by_notes=list(by_notes(summary, findings.stored.features)),
        methods=method_rows(summary),
        calibrated_here=findings.calibrated_here,
    )


def render_validation(found: "Validation", pictures: Mapping[str, bytes], recipe: str) -> str:
    stored = found.stored
    return _render(
        "validation.html",
        pictures,
        recipe=recipe,
        found=found,
        summary=found.summary,
        stored=stored,
        target=stored.target,
        kind=stored.kind,
        section=stored.kind.section(found.model) if found.has_kind_fields else None,
        lines=line_rows(stored.lines()),
    )


def _render(name: str, pictures: Mapping[str, bytes], **own: Any) -> str:
    return page_template(name).render(
        say=sentences,
        business=business_text,
        protected=impact_text,
        validation=validation_text,
        counted=counted,
        percent=percent,
        pictures={name: base64.b64encode(content) for name, content in pictures.items()},
        version=__version__,
        **own,
    )
