"""Any order of import, undo, cut, edit, privacy, snapshot and export. All data is generated."""

import io
import zipfile
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
import soundfile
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
from annotation.supervision.clips.changes import change_clips
from annotation.supervision.review.flags import rule_on
from captioning.snapshots.freezing import take_snapshot
from ml.errors import InputError
from projects.models import Role
from tests.annotation.importing.batches import everything, put, run
from tests.factories import api_of, make_member, make_project, run_waiting_jobs, write_tone

# Each second of sound has a pitch of its own, by which it is known in any file.
RECORDINGS = {"a.wav": [300], "copy of a.wav": [300], "b.wav": [500], "long.wav": [700, 900]}
LABELS = {
    "v1.csv": "file_name,caption,scene\na.wav,a hum,yard\nb.wav,a beep,yard\n",
    "v2.csv": "file_name,caption\na.wav,a hum\ncopy of a.wav,a drone\nb.wav,a tone\n",
    "parts.csv": "file_name,start,end,caption\nlong.wav,0,1,a whine\nlong.wav,1,2,a squeal\n",
}
RATE = 8000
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

    @initialize(name=st.sampled_from(["copy of a.wav", "parts.csv"]))
    def begin(self, name):
        self.import_twice({"a.wav", "long.wav", name}, cut=None)

    @rule(
        names=st.sets(st.sampled_from([*RECORDINGS, *LABELS]), min_size=1, max_size=4),
        cut=st.sampled_from([None, None, 1]),
    )
    def import_twice(self, names, cut):
        paths = [self.folder / name for name in sorted(names)]
        batch, _ = run(self.admin, *paths, cut=cut)
        after_once = everything(self.project)
        again, _ = run(self.admin, *paths, cut=cut)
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
            with suppress(InputError):
                undo_import(actor=self.admin, batch=batch)
                run_waiting_jobs()
                del self.kept[batch]

    @rule(number=anyone)
    def edit_a_caption(self, number):
        if caption := pick(self.project.captions, number):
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
def test_any_history_keeps_privacy_and_later_work(project, tmp_path):
    write_files(tmp_path / "in")
    run_state_machine_as_test(
        lambda: History(tmp_path / "in"),
        settings=settings(max_examples=20, stateful_step_count=14),
    )
