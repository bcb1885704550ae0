"""Parts and sections as HTML. Jinja escapes every text; the page's policy lets only its own script run."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fourfold.base.text import printable
from fourfold.render.charts import shapes
from fourfold.render.labels import with_key
from fourfold.render.page import geometry
from fourfold.render.page.parts import Group, PagePart
from fourfold.render.sections import Section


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


def as_page(title: str, source: str | None, parts: Iterable[PagePart]) -> str:
    script = _asset("page.js")
    return (
        _templates()
        .get_template("page.html")
        .render(
            title=title,
            source=source,
            parts=with_key(part for part in parts if not isinstance(part, Group) or part.parts),
            style=_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def as_fragment(sections: Iterable[Section]) -> str:
    """For a notebook: no script, and the notebook's own colours."""
    return _templates().get_template("notebook.html").render(sections=with_key(sections))
