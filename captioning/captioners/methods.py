"""What a report's methods say of systems that a captioner made, and of a judge."""

import json
from collections.abc import Iterable, Iterator, Mapping

from django.utils.translation import gettext as _

from captioning.models import System
from earmark.metrics.judge import INSTRUCTIONS, judges
from earmark.metrics.registry import label_of


def system_methods(systems: Iterable[System]) -> Iterator[str]:
    for system in systems:
        if system.details:
            yield from _sentences(system)


def judge_methods(signatures: Mapping[str, str]) -> Iterator[str]:
    """`signatures` are by column. The prompt is quoted unless it has been changed since."""
    for metric in (each for each in INSTRUCTIONS if each in signatures):
        yield _(
            "%(metric)s is a language model's rating from 0 to 100, divided by 100, in the manner "
            "of CLAIR-A (%(signature)s)."
        ) % {"metric": label_of(metric), "signature": signatures[metric]}
        for _metric, judge in judges([metric]):
            if "|".join(judge.signature) in signatures[metric]:
                yield _("Its prompt was “%(prompt)s”.") % {"prompt": judge.prompt}


def _sentences(system: System) -> Iterator[str]:
    details, usage = system.details, system.details["usage"]
    dates = usage["dates"] or [system.created_at.date().isoformat()]
    yield _("The system “%(name)s” is the captioner %(captioner)s, run on %(date)s.") % {
        "name": system.name,
        "captioner": details["captioner"],
        "date": " – ".join(sorted({dates[0], dates[-1]})),
    }
    if details["model"]:
        yield _("Its model was %(model)s.") % details
    if others := [model for model in usage["models"] if model != details["model"]]:
        yield _("The service reported the model as %(models)s.") % {"models": ", ".join(others)}
    if details["prompt"]:
        yield _("Its prompt was “%(prompt)s”.") % details
    if details["settings"]:
        settings = sorted(details["settings"].items())
        listed = ", ".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in settings)
        yield _("Its settings were %(settings)s.") % {"settings": listed}
    if removed := usage.get("removed"):
        kinds = ", ".join(f"{_(wrapping)} ({count:,})" for wrapping, count in removed.items())
        yield _("These were removed from its answers: %(kinds)s.") % {"kinds": kinds}
    if usage["failed"]:
        yield _("It gave no caption for %(failed)s of %(clips)s clips, which score 0.") % usage
