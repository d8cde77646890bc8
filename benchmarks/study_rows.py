"""The studies of `study_requests` and `rater_race`. This runs in today's code and in 1.1.0.

All clips, captions, listeners and ratings are generated. The ratings are random, so that no study
stops by its rule.
"""

import json
import random
from dataclasses import asdict
from itertools import permutations

from django.db import connection, transaction
from django.urls import NoReverseMatch, get_resolver, reverse
from django.utils import timezone

from annotation.models import Caption
from captioning.models import System, SystemCaption
from captioning.snapshots.freezing import take_snapshot
from evaluation.models import Item, Leaderboard, Sheet, Study
from evaluation.scoring.leaderboards import score_snapshot
from evaluation.studies.jobs import start_analysis
from projects.accounts.tokens import issue_api_token
from projects.files import scratch_folder
from projects.jobs.inline import jobs_run_here
from projects.media.recordings import store_recording
from projects.models import Clip, Member, Role
from tests.evaluation.studies.judging import PLACES, SOUNDS, make_evaluators, make_study
from tests.factories import client_of, make_member, make_project, write_tone

SYSTEMS = {"scale": 10, "pairs": 3, "errors": 3}  # In each kind's study.
LISTENERS = 10
DOWNLOADS = (
    "csv",
    "download",
    "ratings",
    "captions",
    "file",
    "chart",
)  # How their routes' names end.


@transaction.atomic
def make(clips, listeners=LISTENERS):
    """A project with three references and ten systems. Returns its members' keys."""
    project, chance = make_project("ward", is_generated=True), random.Random(0)
    admin = make_member(project, *Role)
    with scratch_folder() as folder:
        sound = asdict(store_recording(project, write_tone(folder / "tone.wav", 10)))
    sound |= {"project": project, "split": "dev", "split_is_given": True}
    made = Clip.objects.bulk_create(
        Clip(name=f"{n}.wav", **sound | {"content_hash": f"{n:064}"}) for n in range(clips)
    )

    def sentence():
        parts = zip(chance.sample(SOUNDS, 2), chance.sample(PLACES, 2), strict=True)
        return " and ".join(f"a {sound} {place}" for sound, place in parts)

    shared = {"project": project, "language": "en", "origin": "imported"}
    Caption.objects.bulk_create(
        Caption(clip=clip, text=text, words=text, answers={"sounds": text}, **shared)
        for clip in made
        for text in (sentence(), sentence(), sentence())
    )
    part = {"snapshot": take_snapshot(actor=admin), "language": "en", "split": "dev"}
    for number in range(max(SYSTEMS.values())):
        system = System.objects.create(project=project, name=f"system-{number}", **part)
        SystemCaption.objects.bulk_create(
            SystemCaption(system_id=system.pk, clip_id=clip.pk, text=sentence()) for clip in made
        )
    return {
        "tokens": [issue_api_token(each.user) for each in make_evaluators(project, listeners)],
        "session": client_of(admin).cookies["sessionid"].value,
    }


def open_only(kind):
    """Closes the other studies, and opens one of all clips that has both checks and may stop."""
    Study.objects.update(closed_at=timezone.now())
    admin = Member.objects.get(is_admin=True)
    systems = list(System.objects.order_by("pk")[: SYSTEMS[kind]])
    options = {"check_decoys": True, "check_repeats": True, "stops_early": True}
    make_study(admin, systems, name=kind, kind=kind, **options)


def fill_half(kind, with_metrics):
    """Replaces the study's sheets with half of those that it plans, and analyses them."""
    study = Study.objects.get(kind=kind)
    with transaction.atomic():
        Sheet.objects.filter(study_clip__study=study).delete()
        sheets = Sheet.objects.bulk_create(half_of_the_sheets(study))
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO evaluation_rating (sheet_id, item_id, score, details) "
                "VALUES (%s, %s, %s, %s)",
                [row for sheet in sheets for row in ratings_of(kind, sheet)],
            )
        study.clips.update(open_slots=2)
        study.clips.filter(position__lt=study.clips.count() // 2).update(open_slots=1)
    with jobs_run_here():
        start_analysis(actor=Member.operator(study.project), study=study, with_metrics=with_metrics)
    study.refresh_from_db()
    assert study.analysis and not study.closed_at


def half_of_the_sheets(study):
    """Each listener has a tenth of them. The first has had their checks too."""
    listeners = list(Member.objects.filter(is_admin=False).order_by("pk"))
    items, now, had = {}, timezone.now(), 0
    for clip, item in Item.objects.filter(study_clip__study=study).values_list("study_clip", "pk"):
        items.setdefault(clip, []).append(item)
    shared = {"state": "submitted", "seconds": 20, "expires_at": now, "submitted_at": now}
    shared |= {"study": study} if hasattr(study, "sheets") else {}  # 1.1.0 has no such column.
    pairs = list(permutations(range(SYSTEMS[study.kind] + 1), 2))
    for clip, position in study.clips.values_list("pk", "position"):
        for slot in range(1 + (position < len(items) // 2)):
            shown, pair = items[clip], ""
            if study.kind == "pairs":
                first, second = random.choice(pairs)
                shown, pair = [shown[first], shown[second]], f"{first}-{second}"
            turn = (position + slot * (1 + position // LISTENERS % 9)) % LISTENERS
            own = shared | {"study_clip_id": clip, "evaluator": listeners[turn]}
            own["order"] = [[f"{item:012x}", item] for item in shown]
            yield Sheet(slot=slot, pair=pair, **own)
            had += turn == 0
            if turn == 0 and (check := {1: "decoy", 5: "repeat"}.get(had % 8)):
                yield Sheet(kind=check, has_decoy=check == "decoy", **own)


def ratings_of(kind, sheet):
    votes = random.sample(["better", "worse"], 2)
    for _key, item in sheet.order:
        if kind == "scale":
            yield sheet.pk, item, random.randint(1, 4), None
        else:
            marks = {"marked": [1][: random.randint(0, 1)], "missing": []}
            yield sheet.pk, item, None, json.dumps(votes.pop() if kind == "pairs" else marks)


def make_ties():
    """Gives two systems the same caption on every other clip, which is a tie without a listener."""
    alike = Item.objects.filter(system__in=["system-0", "system-1"])
    alike.filter(study_clip__in=Study.objects.get().clips.all()[::2]).update(text="a bell rings")


def ordinary_sheets():
    """The clip and the listener of each that was submitted."""
    sheets = Sheet.objects.filter(kind="ordinary", state="submitted")
    return list(sheets.values_list("study_clip", "evaluator"))


def score():
    admin = Member.objects.get(is_admin=True)
    with jobs_run_here():
        metrics = ["bleu", "rouge_l", "cider_d"]
        score_snapshot(actor=admin, snapshot=admin.project.snapshots.get(), metrics=metrics)


def addresses():
    """By route, the address of each page that is about the project or about one of its rows."""
    study, leaderboard = Study.objects.get(kind="scale"), Leaderboard.objects.get()
    rows = {  # By how a route's name begins. The first that fits counts.
        "scoring:system": System.objects.first(),
        "scoring:": leaderboard,
        "supervision:clip": Clip.objects.first(),
        "supervision:edit": Caption.objects.first(),
        "people:": Member.objects.last(),
        "jobs:": study.job,
    }
    about_study = ("studies:", "audits:", "recruiting:", "practice:", "reports:study")
    rows |= dict.fromkeys(about_study, study)
    spaces = {"": get_resolver()}
    spaces |= {f"{name}:": each for name, (_, each) in get_resolver().namespace_dict.items()}
    names = [f"{s}{n}" for s, each in spaces.items() for n in each.reverse_dict if type(n) is str]
    found = {}
    for name in sorted(names):
        if name.startswith("api") or name.endswith(DOWNLOADS):
            continue
        row = next((row for start, row in rows.items() if name.startswith(start)), None)
        for more in ({}, {"pk": row and row.pk}, {"number": 1}, {"question": "sounds"}):
            try:
                found[name] = reverse(name, kwargs={"slug": "ward", **more})
            except NoReverseMatch:
                continue
    found["dataset:tagged"] += "?tag=dog+barks+nearby"
    others = Study.objects.exclude(pk=study.pk)
    return found | {f"studies:detail, {each.kind}": each.get_absolute_url() for each in others}
