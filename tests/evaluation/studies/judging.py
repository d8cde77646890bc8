"""Generated systems, and evaluators who behave as a test tells them to."""

from dataclasses import asdict

from captioning.models import System, SystemCaption
from captioning.snapshots.freezing import take_snapshot
from evaluation.models import Item, Study
from evaluation.studies.lifecycle import open_study
from evaluation.studies.sheets import next_sheet
from evaluation.studies.submitting import submit_sheet
from projects.files import scratch_folder
from projects.media.recordings import store_recording
from projects.models import Role
from tests.factories import make_clip, make_member, write_tone

SOUNDS = ["dog barks", "bell rings", "engine hums", "baby cries", "door slams", "kettle whistles"]
PLACES = ["nearby", "far away", "twice", "in a hall", "softly", "outside", "all the time"]


def make_systems(admin, clips, names=("gru",)):
    project = admin.project
    with scratch_folder() as folder:
        sound = asdict(store_recording(project, write_tone(folder / "tone.wav", 0.5)))
    for n in range(clips):
        references = [f"A {SOUNDS[n % 6]} {PLACES[(n + k) % 7]}, take {n}." for k in range(3)]
        sound["content_hash"] = f"{n:064}"  # Or one that turns private would take the rest along.
        make_clip(
            project, media=False, captions=references, split="dev", split_is_given=True, **sound
        )
    snapshot = take_snapshot(actor=admin)
    systems = []
    for k, name in enumerate(names):
        system = System.objects.create(
            project=project, snapshot=snapshot, name=name, language=project.language, split="dev"
        )
        SystemCaption.objects.bulk_create(
            SystemCaption(system=system, clip=clip, text=f"some {SOUNDS[n % (k + 2)]}")
            for n, clip in enumerate(project.clips.order_by("id"))
        )
        systems.append(system)
    return systems


def make_study(admin, systems, clips=None, **settings):
    study = Study(**{"name": "Pilot", "seed": 1} | settings)
    return open_study(actor=admin, study=study, systems=systems, clips=clips)


def make_evaluators(project, count):
    return [make_member(project, Role.EVALUATOR) for _ in range(count)]


def items_of(sheet):
    items = Item.objects.in_bulk([pk for _, pk in sheet.order])
    return {key: items[pk] for key, pk in sheet.order}


def careful(sheet, item):
    if item.study_clip_id != sheet.study_clip_id:
        return 1
    return (3 if item.system == "human" else 1) + len(item.text) % 2


def submit(sheet, judge=careful, seconds=20):
    scores = {key: judge(sheet, item) for key, item in items_of(sheet).items()}
    return submit_sheet(actor=sheet.evaluator, sheet=sheet, scores=scores, seconds=seconds)


def work_through(evaluator, judge=careful, seconds=20):
    sheets = []
    while sheet := next_sheet(actor=evaluator):
        submit(sheet, judge, seconds)
        sheets.append(sheet)
    return sheets
