"""How forms are rendered, and the filters that every template has."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

from django import template
from django.forms.renderers import TemplatesSetting
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from projects.errors import explain
from projects.languages import language_name, localized

register = template.Library()


class Renderer(TemplatesSetting):
    """Makes a bare `{{ form }}` look like the rest of the site."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


register.filter(explain)
register.filter(language_name)
register.filter(localized)


@register.filter
def translated(text: str) -> str:
    """Translates text that is stored in English, such as a job's stage."""
    return _(text) if text else ""


@register.filter
def chart(svg: str, description: str) -> SafeString:
    """The SVG as an `<img>`, since the content security policy forbids its inline styles."""
    data = base64.b64encode(svg.encode()).decode()
    return format_html(
        '<img class="chart" src="data:image/svg+xml;base64,{}" alt="{}">', data, description
    )


@register.filter
def table_cells(row: Sequence[tuple[str, Any, bool]]) -> SafeString:
    """One of `Table.shown_rows`. A template took 0.2 s for the cells of a study of ten systems."""
    (title, first, _is_figure), *rest = row
    if url := getattr(first, "url", ""):
        title = format_html('<a href="{}">{}</a>', url, title)
    cells = format_html_join("", "{}", ([_table_cell(*each)] for each in rest))
    return format_html('<th scope="row">{}</th>{}', title, cells)


def _table_cell(text: str, cell: Any, is_figure: bool) -> SafeString:
    if getattr(cell, "best", False):
        text = format_html("<strong>{}</strong>", text)
    if getattr(cell, "marks", ""):
        text = format_html("{}<sup>{}</sup>", text, cell.marks)
    if getattr(cell, "interval", None):
        text = format_html("{} <small>{}</small>", text, cell.range)
    return format_html('<td class="number">{}</td>' if is_figure else "<td>{}</td>", text)


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 90:
        return _("%(seconds)s s") % {"seconds": number(seconds, 1 if 0 < seconds < 1 else 0)}
    minutes = round(seconds / 60)
    if minutes < 90:
        return _("%(minutes)d min") % {"minutes": minutes}
    return _("%(hours)d h %(minutes)d min") % {"hours": minutes // 60, "minutes": minutes % 60}


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None else f"{share:.{decimals}%}"


@register.filter
def number(value: float | None, decimals: int = 0) -> str:
    return "–" if value is None else f"{value:,.{decimals}f}"


@register.filter
def dictitems(mapping: Mapping[str, object]) -> list[tuple[str, object]]:
    """`mapping.items()`. In a template, `.items` would first find a user's key named "items"."""
    return list(mapping.items())
