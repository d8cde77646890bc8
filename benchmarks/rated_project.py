"""The project that `admin_pages` measures, and the plain ways of doing what its pages do."""

import random
import statistics
import time
from collections import defaultdict
from datetime import timedelta
from functools import cache, reduce
from operator import or_

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.models import Annotation, Assignment, Caption, Flag
from annotation.supervision.assessments import (
    assess_submission,
    content_words,
    missing_time,
    priority,
    similarity,
)
from earmark.files.labels import read_labels
from earmark.text.tokens import spaced_words
from projects.models import Clip, Member, Project, Role
from tests.annotation.supervision.helping import assess_project
from tests.factories import make_member, make_project
from tests.shared import SHARED

SCENES = ("hospital", "bank", "car", "home", "conference room")
STATES = {"unreviewed": 90, "accepted": 9.5, "returned": 0.5}
PEAKS = 400  # Bytes of waveform, so that a clip's row is as wide as in use.


def build(clips: int, rater_count: int) -> tuple[Member, Member]:
    """Returns its admin and one of its raters."""
    project, chance = make_project("large", language="zh"), random.Random(0)
    raters = [make_member(project, Role.RATER) for _ in range(rater_count)]
    scenes = [project.scenes.create(name=name) for name in SCENES]
    chinese = read_labels(SHARED / "data/hospital/hospital_cn_all.csv").by_clip()
    english = read_labels(SHARED / "data/hospital/hospital_en.csv").by_clip()
    names = [name for name in chinese if min(len(chinese[name]), len(english.get(name, []))) >= 3]
    words_of, now = cache(spaced_words), timezone.now()

    def caption(clip, label, language, **fields):
        return Caption(
            project=project, clip=clip, language=language, text=label.caption,
            words=words_of(label.caption), answers=label.answers, **fields,
        )  # fmt: skip

    @transaction.atomic
    def add(numbers):
        made = Clip.objects.bulk_create(
            Clip(
                project=project, name=f"{n // len(names)}/{names[n % len(names)]}", duration=10,
                scene=scenes[n % len(scenes)], split="train" if n % 10 else "dev",
                content_hash=f"{n - (n % 500 == 1):064x}", original=f"{n:090}.wav",
                audio=f"{n:090}.flac", peaks=bytes(PEAKS),
            )
            for n in numbers
        )  # fmt: skip
        assignments, captions, translations = [], [], []
        for clip in made:
            name = clip.name.partition("/")[2]
            for slot, rater in enumerate(chance.sample(raters, 3)):
                (state,) = chance.choices(list(STATES), list(STATES.values()))
                own = {"member": rater, "origin": "generated", "state": state}
                captions.append(caption(clip, chinese[name][slot], "zh", **own))
                translations.append(caption(clip, english[name][slot], "en", origin="translated"))
                assignments.append(
                    Assignment(
                        clip=clip, member=rater, slot=slot, state="submitted", expires_at=now
                    )
                )
        Caption.objects.bulk_create(captions + translations)
        Annotation.objects.bulk_create(
            Annotation(
                assignment=assignment, caption=caption, seconds=chance.lognormvariate(4, 0.6),
                submitted_at=now - timedelta(days=60 * (1 - numbers[0] / clips) * chance.random()),
            )
            for assignment, caption in zip(
                Assignment.objects.bulk_create(assignments), captions, strict=True
            )
        )  # fmt: skip
        Flag.objects.bulk_create(
            Flag(clip=clip, member=raters[0], reason="broken") for clip in made[::100]
        )

    for start in range(0, clips, 1000):
        add(range(start, min(start + 1000, clips)))
    assess_project(project)
    return make_member(project, Role.ADMIN), raters[0]


def upkeep_ms(project: Project) -> float:
    """The median time of what runs at each submit, inside its transaction as in use."""
    times = []
    with transaction.atomic():
        for caption in list(project.captions.exclude(member=None).order_by("?")[:300]):
            project.assessments.filter(caption=caption).delete()
            start = time.perf_counter()
            assess_submission(caption)
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def plain_dashboard(project: Project) -> object:
    by_rater = defaultdict(list)
    for _, member, seconds, words, mean_similarity in _compared(project):
        by_rater[member].append((seconds, words, mean_similarity))
    return [
        (
            statistics.median(seconds for seconds, _, _ in rows),
            len({word for _, words, _ in rows for word in words}),
            statistics.fmean(mean_similarity for _, _, mean_similarity in rows),
        )
        for rows in by_rater.values()
    ]


def plain_queue(project: Project) -> object:
    rows = _compared(project)
    return sorted(
        (-priority(missing_time(s, 10, len(w)), mean_similarity, 0), pk)
        for pk, _, s, w, mean_similarity in rows
    )[:20]


def plain_search(project: Project, word: str) -> object:
    keys = project.questions.values_list("key", flat=True)
    fields = ["text", *(f"answers__{key}" for key in keys)]
    matches = reduce(or_, (Q((f"captions__{field}__icontains", word)) for field in fields))
    clips = project.clips.filter(matches).distinct().order_by("name")
    return clips.count(), list(clips[:50])


def _compared(project: Project):
    by_clip = defaultdict(list)
    columns = ("clip_id", "id", "member_id", "annotation__seconds", "words")
    for clip, *row, words in project.captions.exclude(annotation=None).values_list(*columns):
        by_clip[clip].append((*row, words.split(), content_words(words.split())))
    for rows in by_clip.values():
        for *row, own in rows:
            yield *row, similarity(own, [other[-1] for other in rows if other[0] != row[0]])
