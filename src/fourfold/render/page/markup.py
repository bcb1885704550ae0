"""Parts and blocks as HTML. Jinja escapes every text; the page's policy lets only its own script run."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fourfold.analysis.choice import Choice
from fourfold.analysis.contest import Contest
from fourfold.analysis.report import Report
from fourfold.base.errors import InputError
from fourfold.base.text import printable, quote
from fourfold.render.blocks import Block
from fourfold.render.charts import shapes
from fourfold.render.page import geometry
from fourfold.render.page.sections import sections

MOST_RAW_ROWS = 1_000
TITLES = {Report: "Classifier report", Choice: "Threshold report", Contest: "Model comparison"}


def check_rows(rows: Any) -> None:
    if not hasattr(rows, "__index__") or not 0 <= rows <= MOST_RAW_ROWS:
        raise InputError(
            f"A page holds from 0 to {MOST_RAW_ROWS:,} raw rows, not {quote(rows)}. --errors writes them all."
        )


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.globals |= {"geometry": geometry, "shapes": shapes, "kind_of": lambda part: type(part).__name__}
    return templates


def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath(name).read_text("utf-8"))


def as_page(subject: Report | Choice | Contest, more: Sequence[Block] = (), rows: int = 0) -> str:
    check_rows(rows)
    script, study = _asset("page.js"), (subject.chosen if isinstance(subject, Choice) else subject).study
    return (
        _templates()
        .get_template("page.html")
        .render(
            title=TITLES[type(subject)],
            source=study.name,
            parts=sections(subject, more, rows),
            style=_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def as_fragment(blocks: Iterable[Block]) -> str:
    """For a notebook: no script, and the notebook's own colours."""
    return _templates().get_template("notebook.html").render(blocks=blocks)
