"""A tiny project in which every kind of thing exists. All of its data is generated."""

from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.crowds.links import make_crowd_link
from annotation.dataset.merges import merge_tags
from annotation.exporting.actions import start_export
from annotation.headphones.checking import answer_trial
from annotation.importing.actions import create_import
from annotation.importing.pipeline import import_paths
from annotation.models import CrowdLink
from annotation.rating.assigning import next_assignment
from annotation.rating.flags import flag_clip
from annotation.rating.submitting import submit_annotation
from annotation.supervision.review import decide
from annotation.translation.pairs import correct_translation
from captioning.captioners.choices import choose
from captioning.captioners.jobs import start_system
from captioning.drafts.jobs import start_drafting
from captioning.inference.jobs import caption_recording
from captioning.training.jobs import start_run
from evaluation.practice.actions import skip_practice
from evaluation.recruiting.crowd import make_study_link
from evaluation.reports.actions import start_report
from evaluation.scoring.leaderboards import leaderboards_of
from evaluation.studies.jobs import start_analysis
from evaluation.studies.sheets import next_sheet
from ml.training.recipe import Recipe
from projects.files import scratch_folder
from projects.models import Role
from projects.people.invitations import invite
from tests.evaluation.practice.practising import make_practice
from tests.evaluation.studies import judging
from tests.factories import make_clip, make_member, make_project, run_waiting_jobs
from tests.ml import sounds

ANSWERS = {"sounds": "hum, 嗡嗡声", "sources": "a motor", "qualities": "low", "location": "ward"}


def build_world():
    project = make_project("ward", is_generated=True)
    admin, rater, evaluator = (
        make_member(project, role, name=f"generated-{role}") for role in Role
    )
    world = SimpleNamespace(project=project, admin=admin, rater=rater, evaluator=evaluator)
    _collect(world)
    _train(world)
    _judge(world)
    return world


def _collect(world):
    project, admin, rater = world.project, world.admin, world.rater
    with scratch_folder() as folder:
        rows = ["file_name,caption,split,scene,origin"]
        for seed, split in enumerate(["train", "train", "dev"]):
            for kind, text in sounds.CAPTIONS.items():
                name = sounds.write_sound(folder / f"{kind} {seed}.wav", kind, 0.3, seed).name
                rows += [f"{name},{text} {end},{split},病房,generated" for end in ("", "nearby")]
        (folder / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
        world.batch, _ = import_paths(actor=admin, paths=[folder])
    world.unstarted = create_import(actor=admin)

    world.assignment = next_assignment(actor=rater)
    world.clip = world.assignment.clip
    work = {"actor": rater, "assignment": world.assignment, "answers": ANSWERS, "generated": True}
    submit_annotation(**work, caption="=1+1 <b>hums</b>", seconds=20)
    world.caption = submit_annotation(**work, caption="A motor hums.").annotation.caption
    decide(actor=admin, caption=world.caption, decision="accept")
    flag_clip(actor=rater, clip=world.clip, reason="broken")
    correct_translation(
        actor=admin, original=world.caption, language="zh", text="嗡嗡声", answers={}
    )

    tags = {"language": "en", "question": "sounds", "into": "drone"}
    (world.merge,) = merge_tags(actor=admin, tags=["hum"], **tags)
    world.suggestion = project.tag_suggestions.create(tag="buzz", similarity=0.9, **tags)
    world.invitation_link = invite(actor=admin, role=Role.RATER, days=365, max_uses=9)
    world.crowd_link = make_crowd_link(
        actor=admin, link=CrowdLink(name="Pilot", batch_size=2, completion_code="DONE")
    )
    for member in (rater, world.evaluator):
        for number in range(1, 7):
            world.headphone_check = answer_trial(actor=member, number=number, interval=1)
    world.export = start_export(actor=admin, layout="csv")


def _train(world):
    recipe = Recipe.of("gru", epochs=1)
    world.run = start_run(actor=world.admin, recipe=recipe, experiment=1)
    run_waiting_jobs()
    world.run.refresh_from_db()
    with scratch_folder() as folder:
        sound = sounds.write_sound(folder / "new.wav", "hum").read_bytes()
    recording = SimpleUploadedFile("new.wav", sound)
    world.captioned = caption_recording(
        actor=world.admin, captioner=world.run.captioner_key, recording=recording
    )
    choice = choose(world.project, world.run.captioner_key)
    job = start_system(actor=world.admin, choice=choice, snapshot=world.run.snapshot)
    run_waiting_jobs()
    world.captioner_system = world.project.systems.get(job=job)
    make_clip(world.project, "unlabelled.wav")
    world.drafting = start_drafting(actor=world.admin, choice=choice)


def _judge(world):
    world.study = judging.make_study(world.admin, [world.run.system])
    for evaluator in judging.make_evaluators(world.project, 2):
        judging.work_through(evaluator)
    world.sheet = next_sheet(actor=world.evaluator)
    link = CrowdLink(name="Judges", completion_code="JUDGED")
    make_study_link(actor=world.admin, study=world.study, link=link)
    world.practice = make_practice(world.admin, world.study, clip=world.clip)
    skip_practice(actor=world.evaluator, sheet=world.practice)
    start_analysis(actor=world.admin, study=world.study)
    world.leaderboard = leaderboards_of(world.project).get()
    world.report = start_report(actor=world.admin, leaderboard=world.leaderboard)
    run_waiting_jobs()
