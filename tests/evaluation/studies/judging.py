"""Generated systems, and evaluators who behave as a test tells them to."""

from dataclasses import asdict

from captioning.models import System, SystemCaption
from captioning.snapshots.freezing import take_snapshot
from evaluation.models import Item, Study
from evaluation.studies.kinds.base import scores_of
from evaluation.studies.kinds.scale import SCALE_PRESETS
from evaluation.studies.lifecycle import open_study
from evaluation.studies.sheets import next_sheet, submit_sheet
from evaluation.studies.shown_text import split_into_words
from projects.files import scratch_folder
from projects.media.recordings import store_recording
from projects.models import Role
from tests.factories import make_clip, make_member, write_tone

SOUNDS = ["dog barks", "bell rings", "engine hums", "baby cries", "door slams", "kettle whistles"]
PLACES = ["nearby", "far away", "twice", "in a hall", "softly", "outside", "all the time"]

DESIGNS = {
    "relevance": {"criteria": SCALE_PRESETS["relevance"].criteria},
    "quality": {"criteria": SCALE_PRESETS["quality"].criteria},
    "pairs": {"kind": "pairs"},
    "errors": {"kind": "errors"},
}


def make_systems(admin, clips, names=("gru",), answers=None, seconds=0.5):
    project = admin.project
    with scratch_folder() as folder:
        sound = asdict(store_recording(project, write_tone(folder / "tone.wav", seconds)))
    for n in range(clips):
        references = [f"A {SOUNDS[n % 6]} {PLACES[(n + k) % 7]}, take {n}." for k in range(3)]
        sound["content_hash"] = f"{n:064}"  # Or one that turns private would take the rest along.
        make_clip(
            project, media=False, captions=references, split="dev", split_is_given=True, **sound
        )
    if answers:
        project.captions.update(answers=answers)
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


def merit(sheet, item):
    """From 1 to 4: references are good, and systems and decoys are poor."""
    if item.study_clip_id != sheet.study_clip_id:
        return 1
    return (3 if item.system == "human" else 1) + len(item.text) % 2


def careful(sheet, item):
    study, own = sheet.study, merit(sheet, item)
    if study.kind == "errors":
        places = [0, 2][: max(0, 3 - own)]
        count = len(split_into_words(item.text))
        return {"marked": [n for n in places if n < count], "missing": ["rain"] * (own % 2)}
    if study.kind == "pairs":
        (other,) = (merit(sheet, each) for each in items_of(sheet).values() if each != item)
        return "equal" if own == other else "better" if own > other else "worse"
    return {each["key"]: own for each in study.criteria} if len(study.criteria) > 1 else own


def careless(sheet, item):
    """Finds every caption flawless."""
    top = {each["key"]: max(scores_of(each), default=0) for each in sheet.study.criteria}
    return {"errors": {"marked": [], "missing": []}, "pairs": "equal"}.get(sheet.study.kind, top)


def submit(sheet, judge=careful, seconds=20):
    scores = {key: judge(sheet, item) for key, item in items_of(sheet).items()}
    return submit_sheet(actor=sheet.evaluator, sheet=sheet, scores=scores, seconds=seconds)


def work_through(evaluator, judge=careful, seconds=20):
    sheets = []
    while sheet := next_sheet(actor=evaluator):
        submit(sheet, judge, seconds)
        sheets.append(sheet)
    return sheets
