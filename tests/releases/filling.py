"""The site's side of `making`. Its networks are shrunk, so that the repository stays small."""

import contextlib
import sys

from django.core.files.uploadedfile import SimpleUploadedFile

from earmark.tables import csv_text
from evaluation.models import Study
from evaluation.practice.actions import skip_practice
from evaluation.scoring.uploads import upload_system
from evaluation.studies.jobs import start_analysis
from ml.networks.attention import AttentionNetwork
from ml.networks.gru import GruNetwork
from projects.accounts.tokens import issue_api_token
from projects.files import scratch_folder
from projects.models import Member, Project, Role, User
from projects.people.members import enrol
from tests.evaluation.comparing.inputs import first_wins, write_recordings, write_systems
from tests.evaluation.comparing.test_audit import write_dataset
from tests.evaluation.comparing.test_command import compare
from tests.evaluation.studies import judging
from tests.factories import make_member, make_project, run_waiting_jobs
from tests.world import build_world
from webapp.commands.train import command
from webapp.demo import timed
from webapp.demo.jobs import TIMED_DEMO

GruNetwork.__init__.__kwdefaults__.update(hidden=24, embedding=16)
AttentionNetwork.__init__.__kwdefaults__.update(width=32, layers=1)


def fill():
    world = build_world()
    admin, project = world.admin, world.project
    project.licence, project.citation = "cc0-1.0", "Generated for tests."
    project.save()
    clips = world.run.system.captions.values_list("clip__name", flat=True)
    rows = [(clip, "a generated caption", number / 4) for number, clip in enumerate(clips)]
    content = csv_text(["file_name", "caption_predicted", "CLAP"], rows).encode()
    file = SimpleUploadedFile("uploaded.csv", content)
    uploaded, _ = upload_system(actor=admin, snapshot=world.run.snapshot, file=file)

    evaluators = judging.make_evaluators(project, 3)
    for evaluator in evaluators:
        skip_practice(actor=evaluator, sheet=world.practice)
    for name, design in judging.DESIGNS.items():
        study = judging.make_study(admin, [world.run.system, uploaded], name=name, **design)
        for evaluator in evaluators:
            judging.work_through(evaluator)
        start_analysis(actor=admin, study=study)
    run_waiting_jobs()
    return issue_api_token(admin.user)


def fill_other_projects():
    """A timed project, a comparison without references and an audit. Returns their studies."""
    timed.CLIPS, timed.UNRATED_CLIPS = 3, 0
    project = make_project("timed", is_timed=True, is_generated=True, raters_per_clip=2)
    TIMED_DEMO.start(Member.operator(project))
    run_waiting_jobs()
    with scratch_folder() as folder:
        audio, files = write_recordings(folder / "audio", 4), write_systems(folder, 4)
        compare(audio, files[:2], "--project", "compared")
        compare(audio, [write_dataset(folder / "machine.csv", 4)], "--project", "audited")
    admin = User.objects.get(name="generated-admin")
    for project in Project.objects.exclude(slug="ward"):
        project.is_generated = True
        project.save()
        actor = enrol(project, admin, Role.ADMIN)
        if not project.is_timed:
            listener = make_member(project, Role.EVALUATOR, name=f"generated-{project.slug}")
            judging.work_through(
                listener, first_wins if project.slug == "compared" else judging.careful
            )
            start_analysis(actor=actor, study=project.studies.get())
    run_waiting_jobs()
    return dict(Study.objects.exclude(project__slug="ward").values_list("project__slug", "pk"))


def train(features, out):
    with contextlib.redirect_stdout(sys.stderr):
        options = ["--features", features, "--epochs", "30", "--out", out]
        command(["ward", *options], standalone_mode=False)
