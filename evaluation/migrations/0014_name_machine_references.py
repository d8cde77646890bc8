"""Stops studies and leaderboards from calling a machine's references human. No number changes."""

from typing import Any

from django.db import migrations

HUMAN, MACHINE_REFERENCES = "human", "machine-references"


def plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def references_of(owner: Any, with_drafted: bool) -> list[tuple[int, dict[str, Any]]]:
    """The clip and the frozen caption of each reference of a study's or leaderboard's split."""
    frozen = owner.snapshot.clips.filter(split=owner.split).values_list("clip", "captions")
    return [
        (clip, each)
        for clip, captions in frozen.iterator()
        for each in captions
        if each["language"] == owner.language and (with_drafted or not each.get("drafted_by"))
    ]


def machine_written(project: Any, references: list[Any]) -> set[tuple[int, str]]:
    """`captioning.systems.machine_written`, as it was when this was written."""
    known = {(clip, plain(each["text"])) for clip, each in references}
    clips, copied = {clip for clip, _text in known}, set()
    for system in project.systems.all():
        rows = system.captions.exclude(text="").values_list("clip", "text")
        captions = {(clip, plain(text)) for clip, text in rows if clip in clips}
        if 2 * len(captions & known) > len(captions):
            copied |= captions & known
    return {
        (clip, each["text"])
        for clip, each in references
        if each.get("origin") in ("generated", "translated")
        or (each.get("drafted_by") and plain(each["draft"]) == plain(each["text"]))
        or (clip, plain(each["text"])) in copied
    }


def renamed(value: Any, key: str = "") -> Any:
    """An analysis with the other name wherever it names the references, as a key or a value."""
    if isinstance(value, dict):
        # Beside a metric's score, "human" is the listeners' score.
        is_score = isinstance(value.get(HUMAN), int | float) and {"system", "metric"} & set(value)
        return {
            name if is_score else renamed(name): renamed(own, name) for name, own in value.items()
        }
    if isinstance(value, list):
        return [renamed(each) for each in value]
    return MACHINE_REFERENCES if value == HUMAN and key != "criterion" else value


def name_references(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("evaluation", "Item").objects
    for study in apps.get_model("evaluation", "Study").objects.exclude(snapshot=None):
        if study.systems.filter(drafted_references__gt=0).exists():
            study.drafts = "left_out"
        elif study.snapshot.drafted_captions.get(study.split):
            study.drafts = "kept"
        by_machine = machine_written(
            study.project, references_of(study, study.drafts != "left_out")
        )
        shown = items.filter(study_clip__study=study, system=HUMAN)
        texts = shown.values_list("study_clip__clip", "text")
        study.machine_references = sum(each in by_machine for each in texts)
        if study.machine_references:
            shown.update(system=MACHINE_REFERENCES)
            for part in {"all", "trusted", "metrics"}.intersection(study.analysis or ()):
                study.analysis[part] = renamed(study.analysis[part])
        study.save()
    for leaderboard in apps.get_model("evaluation", "Leaderboard").objects.exclude(scored_at=None):
        project = leaderboard.snapshot.project
        references = references_of(leaderboard, leaderboard.references != "undrafted")
        if references and (project.is_generated or machine_written(project, references)):
            leaderboard.result["rows"][0]["name"] = MACHINE_REFERENCES
            leaderboard.save()


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0013_machine_references")]

    operations = [migrations.RunPython(name_references, migrations.RunPython.noop)]
