"""Rows for tests, made the way the product makes them. All sound and text here is generated."""

import itertools
import wave
from dataclasses import asdict

import numpy as np
from django.test import Client

from annotation.models import Caption
from annotation.models.assignments import recount_slots
from earmark.text.tokens import spaced_words
from projects.accounts.tokens import issue_api_token
from projects.files import scratch_folder
from projects.jobs.attempts import JobAttempt
from projects.media.recordings import store_recording
from projects.models import Job, Project
from projects.people.members import create_user, enrol
from projects.setup.actions import create_project

_numbers = itertools.count(1)


def make_project(slug=None, language="en", **fields):
    slug = slug or f"project-{next(_numbers)}"
    project = Project(slug=slug, name=slug.title(), language=language, **fields)
    return create_project(creator=None, project=project).project


def make_member(project, *roles, name=None):
    return enrol(project, create_user(name or f"{roles[0]}-{next(_numbers)}"), *roles)


def write_tone(path, seconds=1.0, hertz=440, level=0.3, rate=16_000):
    samples = level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def make_clip(project, name=None, *, seconds=0.5, media=True, captions=(), **fields):
    """`media` is True for a tone of its own pitch, False for none, or a file's path."""
    number = next(_numbers)
    if media is True:
        with scratch_folder() as folder:
            tone = write_tone(folder / "tone.wav", seconds, hertz=200 + 7 * number % 3001)
            fields = asdict(store_recording(project, tone)) | fields
    elif media:
        fields = asdict(store_recording(project, media)) | fields
    clip = project.clips.create(name=name or f"clip-{number}.wav", **fields)
    for text in captions:
        make_caption(clip, text)
    recount_slots(project, project.clips.filter(pk=clip.pk))
    clip.refresh_from_db()
    return clip


def make_caption(clip, text, **fields):
    fields = {"language": clip.project.language, "origin": Caption.Origin.IMPORTED} | fields
    return clip.captions.create(project=clip.project, text=text, words=spaced_words(text), **fields)


def run_waiting_jobs(*, may_fail=False):
    """Runs them here, with those that they start, and returns them as they ended."""
    ended = []
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("id").first():
        JobAttempt.claim(job.pk).run()
        job.refresh_from_db()
        assert may_fail or job.state == Job.State.DONE, job.error
        ended.append(job)
    return ended


def client_of(member):
    client = Client()
    client.force_login(member.user)
    return client


def api_of(member):
    return Client(headers={"Authorization": f"Bearer {issue_api_token(member.user)}"})
