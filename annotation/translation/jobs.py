"""Plans, starts and runs a translation. The preview and the job use the same plan.

The job first fills the translation memory from the service, and then writes captions from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf.locale import LANG_INFO
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.models import Caption, Translation
from annotation.translation.memory import Memory
from annotation.translation.pairs import (
    State,
    has_own_captions,
    originals,
    pair_of,
    pairs,
    translated_caption,
)
from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.services.translation.services import Service, find_service, local_service
from earmark.services.translation.translator import Language
from projects.jobs.kinds import JobKind
from projects.languages import language_name, validate_language
from projects.models import Job, Member, Project, Queue, Role
from projects.transactions import short_transaction

BATCH = 300
TRANSLATE = JobKind(
    "translate",
    gettext_noop("Translation"),
    "annotation.translation.jobs.translate",
    Queue.LONG,
    unique_by=("target",),
)


@dataclass(frozen=True)
class TranslationPlan:
    service: Service
    replace: bool  # Whether other services' translations are redone.
    captions: list[int]  # The originals to translate.
    sentences: list[
        str
    ]  # Their distinct texts, answers and events that this service was never sent.
    skipped: int  # Their clips have captions of their own in the target language.
    by_others: int  # Up-to-date translations by other services, which `replace` redoes.
    corrected: int  # Translations that a person has checked, which always stay.
    memory: Memory

    @property
    def characters(self) -> int:
        return sum(map(len, self.sentences))

    def as_json(self) -> dict[str, int]:
        return {
            "captions": len(self.captions),
            "sentences": len(self.sentences),
            "characters": self.characters,
            "skipped": self.skipped,
            "replaced": self.by_others if self.replace else 0,
        }


def _check_direction(project: Project, source: str, target: str) -> None:
    validate_language(target)
    if source == target:
        raise InputError("Choose two different languages.")
    if not originals(project, target).filter(language=source).exists():
        raise InputError(
            "There are no captions in %(language)s to translate. Translations are not translated "
            "again.",
            language=language_name(source),
        )


def plan_translation(
    project: Project, service: Service, source: str, target: str, *, replace: bool = False
) -> TranslationPlan:
    _check_direction(project, source, target)
    memory = Memory(project, service.key, source, target)
    candidates = originals(project, target).filter(language=source)
    captions: list[int] = []
    sentences: dict[str, None] = {}
    by_others = corrected = 0
    # Translations beside a clip's own captions would pass for further, independent references.
    for pair in pairs(candidates.filter(~has_own_captions(target))):
        by_others += pair.state == State.MACHINE and pair.is_by_another(service.key)
        corrected += pair.is_corrected
        if pair.needs(service.key, replace=replace):
            captions.append(pair.original.pk)
            sentences |= dict.fromkeys(memory.untranslated(pair.original))
    skipped = candidates.filter(has_own_captions(target)).count()
    return TranslationPlan(
        service, replace, captions, list(sentences), skipped, by_others, corrected, memory
    )


def start_translation(
    *, actor: Member, service: Service, source: str, target: str, replace: bool = False
) -> Job:
    """With `replace`, other services' translations are redone, but never a person's."""
    actor.require(Role.ADMIN)
    _check_direction(actor.project, source, target)
    return TRANSLATE.start(
        actor,
        subject=f"{source} → {target} · {service.label}",
        page=reverse("translation:list", args=[actor.project.slug]),
        service=service.key,
        model=service.model,
        source=source,
        target=target,
        replace=replace,
    )


def translate(job: Job, progress: Progress) -> dict[str, int]:
    source, target, model = (job.arguments[key] for key in ("source", "target", "model"))
    service = local_service(model) if model else find_service(job.arguments["service"])
    progress("Finding what to translate", 0, 0)
    replace = job.arguments.get("replace", False)  # A job queued by 1.1.0 has none.
    plan = plan_translation(job.project, service, source, target, replace=replace)
    try:
        _fill_memory(plan, source, target, progress)
    except InputError:
        _write(job.project, plan, target, no_progress)  # What was paid for is put to use.
        raise
    written = _write(job.project, plan, target, progress)
    return plan.as_json() | {"translated": written, "declined": len(plan.captions) - written}


def _fill_memory(plan: TranslationPlan, source: str, target: str, progress: Progress) -> None:
    if not plan.sentences:
        return
    done, total = 0, len(plan.sentences)
    progress("Translating", done, total)
    translator = plan.service.open()
    for batch in translator.translate(plan.sentences, _language(source), _language(target)):
        plan.memory.store(batch)
        done += len(batch)
        progress("Translating", done, total)


def _write(project: Project, plan: TranslationPlan, target: str, progress: Progress) -> int:
    written = 0
    for start in range(0, len(plan.captions), BATCH):
        ids = plan.captions[start : start + BATCH]
        written += _write_batch(project, ids, plan, target)
        progress("Storing translations", start + len(ids), len(plan.captions))
    return written


@short_transaction()
def _write_batch(project: Project, ids: Sequence[int], plan: TranslationPlan, target: str) -> int:
    """Stores translations and counts them. It reloads the captions, which may have changed."""
    project.lock()
    new, revised, service = [], 0, plan.service.key
    current = originals(project, target).filter(pk__in=ids).select_related("member")
    for pair in map(pair_of, current):
        is_needed = pair.needs(service, replace=plan.replace)
        wording = plan.memory.translate(pair.original) if is_needed else None
        if wording is None:
            continue
        facts = {"service": service, "original_digest": pair.original.wording_digest}
        if pair.translation is None:
            caption = translated_caption(pair.original, target, **wording)
            new.append(Translation(caption=caption, **facts))
        else:
            pair.translation.revise(**wording, by=None)
            Translation.objects.filter(caption=pair.translation).update(**facts)
            revised += 1
    Caption.objects.bulk_create(translation.caption for translation in new)
    Translation.objects.bulk_create(new)
    return len(new) + revised


def _language(code: str) -> Language:
    known = LANG_INFO.get("zh-hans" if code == "zh" else code, {})
    return Language(code, str(known.get("name", f"the language with the code {code}")))
