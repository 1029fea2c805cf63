"""The one Jinja environment. It escapes everything in HTML, and fails on an unknown name."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from .. import phrasing
from ..triage.ranking import by_kind
from . import markdown

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
ASSETS = TEMPLATES / "assets"


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(("html", "svg")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        number=phrasing.number,
        percent=phrasing.percent,
        counted=phrasing.counted,
        listed=phrasing.listed,
        describe_concerns=phrasing.describe_concerns,
        moment=phrasing.moment,
        duration=phrasing.duration,
        ago=phrasing.ago,
        thousands="{:,}".format,
        reviewer_name=phrasing.reviewer_name,
        by_kind=by_kind,
        prose=markdown.prose,
        excerpt=markdown.excerpt,
        inline=markdown.inline,
        plain=markdown.plain,
        opening=markdown.opening,
    )
    return jinja


def render(template: str, **context: object) -> str:
    return environment().get_template(template).render(context)
