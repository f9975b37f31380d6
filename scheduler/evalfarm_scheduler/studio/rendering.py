"""The templates. Whatever they print is cleaned and escaped, so that it stays text."""

from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup

from evalfarm.core import wording
from evalfarm.core.text import clean, one_line
from evalfarm.durations import describe
from evalfarm_scheduler.studio import links

HERE = Path(__file__).parent

_WORDINGS = ("percent", "span", "points", "points_span", "passed", "dollars", "cost", "counted", "cell_name")


def render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(context)


@cache
def stylesheet() -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(HERE.glob("styles/*.css")))


def _size(size: int) -> str:
    return f"{size} B" if size < 1000 else f"{size / 1e3:.0f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"


def _share(fraction: float) -> str:
    """A place along an SVG. Drawing with attributes keeps inline styles out of the pages."""
    return f"{fraction * 100:.2f}%"


def _cleaned(value: object) -> object:
    return clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_cleaned,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {name: getattr(wording, name) for name in _WORDINGS}
    templates.filters |= {
        "duration": describe,
        "one_line": one_line,
        "number": "{:,}".format,
        "figure": "{:,.4g}".format,
        "size": _size,
        "share": _share,
    }
    templates.globals |= {"url": links.url, "now": partial(datetime.now, UTC)}
    return templates
