"""report.html: one self-contained page for the analyst's manager."""

import base64
from collections.abc import Mapping
from functools import cache

import jinja2

from evoroc import __version__
from evoroc.evaluation.structure import Summary, deciding_block
from evoroc.models.registry import kind_of
from evoroc.report import business_text, sentences
from evoroc.wording import counted, percent, visible


@cache
def page_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evoroc", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")


def render_page(summary: Summary, pictures: Mapping[str, bytes], recipe: str) -> str:
    return page_template().render(
        summary=summary,
        block=deciding_block(summary),
        target=sentences.target_of(summary),
        say=sentences,
        business=business_text,
        kind=(kind := kind_of(summary["chosen"])),
        section=kind.section(summary),
        counted=counted,
        percent=percent,
        pictures={name: base64.b64encode(content) for name, content in pictures.items()},
        recipe=recipe,
        version=__version__,
    )
