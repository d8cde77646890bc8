"""A small scored snapshot. Its captions are generated."""

import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from captioning.snapshots.freezing import take_snapshot
from earmark.metrics.registry import WORD_METRICS
from evaluation.scoring.leaderboards import score_snapshot
from evaluation.scoring.uploads import upload_system
from tests.earmark.metrics.captions import LISTENS, REFERENCES
from tests.factories import make_clip

EARS = {f"{clip}.wav": caption.text for clip, caption in LISTENS.items()}
PARROT = dict.fromkeys(EARS, "a dog barks outside")


def make_leaderboard(admin, media=False):
    for clip, references in REFERENCES.items():
        captions = [each.text for each in references]
        make_clip(admin.project, f"{clip}.wav", media=media, captions=captions, split="dev")
    make_clip(admin.project, "t.wav", media=False, captions=["a dog barks"] * 2, split="train")
    return score_snapshot(actor=admin, snapshot=take_snapshot(actor=admin), metrics=WORD_METRICS)


def captions_file(captions, name="ears.csv"):
    text = io.StringIO()
    csv.writer(text).writerows([("file_name", "caption_predicted"), *captions.items()])
    return SimpleUploadedFile(name, text.getvalue().encode())


def add(admin, name, captions):
    snapshot = admin.project.snapshots.get()
    return upload_system(actor=admin, snapshot=snapshot, file=captions_file(captions), name=name)[0]


def body(response):
    return b"".join(response.streaming_content)


def rows_of(response):
    return list(csv.DictReader(io.StringIO(body(response).decode("utf-8-sig"))))
