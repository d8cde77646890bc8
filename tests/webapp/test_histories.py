"""Any order of import, undo, cut, edit, translation, privacy, snapshot and export.

Each import, undo and translation is previewed first. All data is generated.
"""

import io
import zipfile
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
import soundfile
from django.db.models import Prefetch
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from annotation.exporting.actions import start_export
from annotation.importing.actions import undo_import
from annotation.supervision.clip_changes import change_clips
from annotation.supervision.review import rule_on
from annotation.translation.jobs import plan_translation, start_translation
from annotation.translation.pairs import originals, pairs
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from earmark.services.translation.services import find_service
from projects.models import Role
from tests.annotation.importing.batches import everything, put, run
from tests.earmark.services.translation.stand_ins import openai  # noqa: F401
from tests.factories import api_of, make_member, make_project, run_waiting_jobs, write_tone

# Each second of sound has a pitch of its own, by which it is known in any file.
RECORDINGS = {"a.wav": [300], "copy of a.wav": [300], "b.wav": [500], "long.wav": [700, 900]}
LABELS = {
    "v1.csv": "file_name,caption,scene\na.wav,a hum,yard\nb.wav,a beep,yard\n",
    "v2.csv": "file_name,caption\na.wav,a hum\ncopy of a.wav,a drone\nb.wav,a tone\n",
    "answers.csv": "file_name,caption,sounds\na.wav,a hum,fan\nb.wav,a beep,alarm\n",
    "parts.csv": "file_name,start,end,caption\nlong.wav,0,1,a whine\nlong.wav,1,2,a squeal\n",
}
RATE = 8000
TRANSLATIONS = Prefetch("translations", to_attr="target_translations")
anyone = st.integers(0, 20)


def write_files(folder):
    put(folder, LABELS)
    for name, pitches in RECORDINGS.items():
        seconds = [soundfile.read(write_tone(folder / name, 1, p, rate=RATE))[0] for p in pitches]
        soundfile.write(folder / name, np.concatenate(seconds), RATE)


def pitches_in(content):
    samples, rate = soundfile.read(io.BytesIO(content))
    return {int(np.abs(np.fft.rfft(second)).argmax()) for second in samples.reshape(-1, rate)}


def pick(rows, number):
    rows = list(rows.order_by("pk"))
    return rows[number % len(rows)] if rows else None


class Contents:
    """What a project holds at one moment, to compare a preview with."""

    def __init__(self, project):
        details = ["name", "split", "scene", "source", "offset", "state"]
        self.details = {pk: row for pk, *row in project.clips.values_list("pk", *details)}
        self.recorded = set(project.clips.exclude(audio="").values_list("pk", flat=True))
        self.clips = {pk: [*row, pk in self.recorded] for pk, row in self.details.items()}
        self.captions = dict(project.captions.values_list("pk", "answers"))
        every = pairs(project.captions.filter(language="en").prefetch_related(TRANSLATIONS))
        self.outdated = {pair.translation.pk for pair in every if pair.state == "outdated"}


def changed(before, after):
    return sum(before[pk] != after[pk] for pk in before.keys() & after.keys())


class History(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.project = folder, make_project()
        self.admin = make_member(self.project, Role.ADMIN)
        self.api, self.numbers = api_of(self.admin), count()
        self.kept = {}  # By import that is in force, the ids of the captions that it gave.
        self.edits, self.scenes, self.private, self.snapshots = {}, {}, {}, {}

    def get(self, path):
        return self.api.get(f"/api/v1/projects/{self.project.slug}/{path}")

    def import_as_previewed(self, paths, cut):
        before = Contents(self.project)
        _, preview = run(self.admin, *paths, cut=cut, dry_run=True)
        batch, report = run(self.admin, *paths, cut=cut)
        counts, after = preview.summary()["counts"], Contents(self.project)
        assert counts == report.summary()["counts"]
        assert counts["clip_added"] == len(after.clips.keys() - before.clips)
        assert counts["recording_added"] == len(after.recorded - before.recorded)
        assert counts["caption_added"] == len(after.captions.keys() - before.captions)
        assert counts["clip_updated"] == changed(before.details, after.details)
        assert counts["caption_updated"] == changed(before.captions, after.captions)
        assert counts["translation_outdated"] == len(after.outdated - before.outdated)
        return batch

    @initialize(name=st.sampled_from(["copy of a.wav", "parts.csv", "v1.csv"]))
    def begin(self, name):
        self.import_twice({"a.wav", "long.wav", name}, cut=None)

    @rule(
        names=st.sets(st.sampled_from([*RECORDINGS, *LABELS]), min_size=1, max_size=4),
        cut=st.sampled_from([None, None, 1, 2]),
    )
    def import_twice(self, names, cut):
        paths = [self.folder / name for name in sorted(names)]
        batch = self.import_as_previewed(paths, cut)
        after_once = everything(self.project)
        again = self.import_as_previewed(paths, cut)
        assert everything(self.project) == after_once
        rows = [row for name in names for row in LABELS.get(name, "").splitlines()[1:]]
        texts = {cell for row in rows for cell in row.split(",")}
        given = set(self.project.captions.filter(text__in=texts).values_list("pk", flat=True))
        self.kept |= {batch: given, again: given}
        if "v1.csv" in names:  # It names the scenes anew.
            for clip in self.project.clips.filter(name__in=["a.wav", "b.wav"]):
                self.scenes.pop(clip.pk, None)

    @rule(number=anyone)
    def undo(self, number):
        if batch := pick(self.project.imports.filter(state="done"), number):
            before, preview = Contents(self.project), self.get(f"imports/{batch.pk}/undo/")
            if preview.status_code == 400:
                with pytest.raises(InputError):
                    undo_import(actor=self.admin, batch=batch)
                return
            own = batch.captions.count()
            undo_import(actor=self.admin, batch=batch)
            [job] = run_waiting_jobs()
            counts, after = preview.json(), Contents(self.project)
            assert counts == job.result
            assert counts["clips_deleted"] == len(before.clips.keys() - after.clips)
            assert counts["captions_deleted"] == len(before.captions.keys() - after.captions)
            assert counts["captions_kept"] == own - counts["captions_deleted"]
            assert counts["clips_restored"] == changed(before.clips, after.clips)
            assert counts["captions_restored"] == changed(before.captions, after.captions)
            assert counts["translations_outdated"] == len(after.outdated - before.outdated)
            del self.kept[batch]

    @rule()
    def translate(self):
        choice = {"service": find_service("openai"), "source": "en", "target": "de"}
        if originals(self.project, "de").exists():
            plan = plan_translation(self.project, **choice).as_json()
            start_translation(actor=self.admin, **choice)
            [job] = run_waiting_jobs()
            assert job.result == plan | {"translated": plan["captions"], "declined": 0}

    @rule(number=anyone)
    def set_a_split(self, number):
        if clip := pick(self.project.clips, number):
            clips = self.project.clips.filter(pk=clip.pk)
            change_clips(actor=self.admin, clips=clips, change="split", value="test")

    @rule(number=anyone)
    def edit_a_caption(self, number):
        if caption := pick(self.project.captions.filter(language="en"), number):
            self.edits[caption.pk] = f"edit {next(self.numbers)}"
            caption.revise(text=self.edits[caption.pk], answers={}, by=self.admin)

    @rule(number=anyone)
    def set_a_scene(self, number):
        if clip := pick(self.project.clips, number):
            clips = self.project.clips.filter(pk=clip.pk)
            change_clips(actor=self.admin, clips=clips, change="scene", value="roof")
            self.scenes[clip.pk] = "roof"

    @rule(number=anyone)
    def mark_as_private(self, number):
        if clip := pick(self.project.clips.exclude(audio=""), number):
            rule_on(actor=self.admin, clip=clip, ruling="withhold", was_private=True)
            self.private[clip.pk] = pitches_in(self.get(f"clips/{clip.pk}/audio/").getvalue())

    @rule(number=anyone)
    def put_back_in_use(self, number):
        if clip := pick(self.project.clips.filter(pk__in=self.private), number):
            rule_on(actor=self.admin, clip=clip, ruling="dismiss", was_private=True)
            del self.private[clip.pk]

    @rule()
    def snapshot(self):
        with suppress(InputError):
            snapshot = take_snapshot(actor=self.admin)
            self.snapshots[snapshot] = [clip.captions for clip in snapshot.corpus().clips]

    @rule(frozen=st.booleans())
    def export(self, frozen):
        number = max((each.number for each in self.snapshots if frozen), default=None)
        start_export(actor=self.admin, layout="csv", with_audio=True, snapshot=number)
        run_waiting_jobs()

    @invariant()
    def no_download_has_private_sound(self):
        private = set().union(*self.private.values())
        for export in self.project.exports.all():
            if (response := self.get(f"exports/{export.pk}/download/")).status_code == 200:
                archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
                for name in archive.namelist():
                    assert not (name.endswith(".wav") and pitches_in(archive.read(name)) & private)

    @invariant()
    def no_later_work_is_lost(self):
        texts = dict(self.project.captions.values_list("pk", "text"))
        assert set().union(*self.kept.values()) <= texts.keys()
        assert self.edits.items() <= texts.items()
        assert self.scenes.items() <= set(self.project.clips.values_list("pk", "scene__name"))
        assert self.project.clips.filter(pk__in=self.private, state="private").count() == len(
            self.private
        )
        for snapshot, captions in self.snapshots.items():
            assert [clip.captions for clip in snapshot.corpus().clips] == captions


@pytest.mark.slow
@pytest.mark.usefixtures("openai")
def test_any_history_is_as_previewed_and_keeps_privacy_and_later_work(project, tmp_path):
    write_files(tmp_path / "in")
    run_state_machine_as_test(
        lambda: History(tmp_path / "in"),
        settings=settings(max_examples=20, stateful_step_count=14),
    )
