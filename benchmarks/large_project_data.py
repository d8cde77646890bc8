"""The server's side of `large_project`, for `Site.call`. All of its data is generated.

Release 1.1.0 runs this file too, so it uses only what that and today's code both have.
"""

import random
from dataclasses import asdict

from django.db import transaction

from annotation.models import Caption, Import, ImportedClip, RatingRules
from captioning.models import System, SystemCaption
from captioning.snapshots.freezing import take_snapshot
from projects.accounts.tokens import issue_api_token
from projects.bulk import insert_rows
from projects.deletion import delete
from projects.files import scratch_folder
from projects.media.recordings import store_recording
from projects.models import Clip, Member, Project, Role
from tests.factories import make_member, make_project, write_tone

RATED_CLIPS = 10_000
BATCH = 5000
_chance = random.Random(0)
_WORDS = ["".join(_chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(5000)]


def fill_for_rater() -> str:
    """Returns the token of the rater in `ward`."""
    project = make_project("ward", "zh")
    RatingRules.objects.update(require_listening=False)
    _add_clips(project, RATED_CLIPS, captions=0, open_slots=1, **_sound(project))
    return issue_api_token(make_member(project, Role.RATER).user)


def fill_for_study(clips: int, systems: int, references: int) -> list[int]:
    """Returns the ids of the systems in `judged`."""
    project = make_project("judged")
    _add_clips(project, clips, captions=references, split="dev", **_sound(project))
    made_for = {"snapshot": take_snapshot(actor=Member.operator(project)), "split": "dev"}
    ids = list(project.clips.values_list("pk", flat=True))
    with transaction.atomic():
        for number in range(systems):
            system = System.objects.create(
                project=project, name=f"generated-{number}", language="en", **made_for
            )
            insert_rows(
                [SystemCaption(system_id=system.pk, clip_id=pk, text=_text()) for pk in ids]
            )
    return list(project.systems.values_list("pk", flat=True))


def fill_for_deletion(rows: int) -> None:
    """What importing `rows` captions, three for each clip, leaves in `deleted`."""
    _add_clips(make_project("deleted"), -(-rows // 3), captions=3)


def delete_project() -> None:
    """What the page that confirms the deletion does."""
    project = Project.objects.get(slug="deleted")
    delete(Member.operator(project), project, name=project.name)


def _sound(project: Project) -> dict[str, object]:
    with scratch_folder() as folder:
        return asdict(store_recording(project, write_tone(folder / "tone.wav", 0.2)))


def _text() -> str:
    return " ".join(_chance.choices(_WORDS, k=11))


@transaction.atomic
def _add_clips(project: Project, count: int, captions: int, **fields: object) -> None:
    batch = Import.objects.create(project=project, language=project.language)
    own = {"project_id": project.pk, "language": "en", "origin": Caption.Origin.IMPORTED}
    for start in range(0, count, BATCH):
        names = (f"{_chance.getrandbits(64):x}.wav" for _ in range(count)[start : start + BATCH])
        insert_rows([Clip(project_id=project.pk, name=name, **fields) for name in names])
    every = list(project.clips.order_by("pk").values_list("pk", flat=True))
    for ids in (every[start : start + BATCH] for start in range(0, count, BATCH)):
        insert_rows([ImportedClip(batch_id=batch.pk, clip_id=pk, is_new=True) for pk in ids])
        texts = ((pk, _text()) for pk in ids for _ in range(captions))
        insert_rows(
            [
                Caption(clip_id=pk, text=text, words=text, imported_by_id=batch.pk, **own)
                for pk, text in texts
            ]
        )
