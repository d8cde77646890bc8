"""The translation job: it fills the memory, and then writes captions from it."""

from collections.abc import Sequence

from django.conf.locale import LANG_INFO
from django.db import transaction

from annotation.models import Caption, Translation
from annotation.translation.corrections import translated_caption
from annotation.translation.jobs import TRANSLATE, already_under_way
from annotation.translation.pairs import originals, pair_of
from annotation.translation.plans import Plan, plan_translation
from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.services.translation.services import find_service, local_service
from earmark.services.translation.translator import Language
from projects.models import Job, Project
from projects.write_lock import let_others_write

BATCH = 300


def translate(job: Job, progress: Progress) -> dict[str, int]:
    source, target, model = (job.arguments[key] for key in ("source", "target", "model"))
    service = local_service(model) if model else find_service(job.arguments["service"])
    # An old job can be resumed while a newer one runs, and both would pay for the same sentences.
    running = job.project.jobs.filter(kind=TRANSLATE.name, state=Job.State.RUNNING)
    if running.filter(arguments__target=target, started_at__lt=job.started_at).exists():
        raise already_under_way(target)

    progress("Finding what to translate", 0, 0)
    replace = job.arguments.get("replace", False)
    plan = plan_translation(job.project, service, source, target, replace=replace)
    try:
        _fill_memory(plan, source, target, progress)
    except InputError:
        _write(job.project, plan, target, no_progress)  # What was paid for is put to use.
        raise
    written = _write(job.project, plan, target, progress)
    return plan.as_json() | {"translated": written, "declined": len(plan.captions) - written}


def _fill_memory(plan: Plan, source: str, target: str, progress: Progress) -> None:
    if not plan.sentences:
        return
    done, total = 0, len(plan.sentences)
    progress("Translating", done, total)
    translator = plan.service.open()
    for batch in translator.translate(plan.sentences, _language(source), _language(target)):
        plan.memory.store(batch)
        done += len(batch)
        progress("Translating", done, total)


def _write(project: Project, plan: Plan, target: str, progress: Progress) -> int:
    written = 0
    for start in range(0, len(plan.captions), BATCH):
        ids = plan.captions[start : start + BATCH]
        written += _write_batch(project, ids, plan, target)
        let_others_write()
        progress("Storing translations", start + len(ids), len(plan.captions))
    return written


@transaction.atomic
def _write_batch(project: Project, ids: Sequence[int], plan: Plan, target: str) -> int:
    """Stores translations and counts them. It reloads the captions, which may have changed."""
    project.lock()
    new, revised, service = [], 0, plan.service.key
    current = originals(project, target).filter(pk__in=ids).select_related("member")
    for pair in map(pair_of, current):
        is_needed = pair.needs(service, replace=plan.replace)
        wording = plan.memory.translate(pair.original) if is_needed else None
        if wording is None:
            continue
        text, answers = wording
        facts = {"service": service, "original_digest": pair.original.wording_digest}
        if pair.translation is None:
            caption = translated_caption(pair.original, target, text, answers)
            new.append(Translation(caption=caption, **facts))
        else:
            pair.translation.revise(text=text, answers=answers, by=None)
            Translation.objects.filter(caption=pair.translation).update(**facts)
            revised += 1
    Caption.objects.bulk_create(translation.caption for translation in new)
    Translation.objects.bulk_create(new)
    return len(new) + revised


def _language(code: str) -> Language:
    known = LANG_INFO.get("zh-hans" if code == "zh" else code, {})
    return Language(code, str(known.get("name", f"the language with the code {code}")))
