"""One file of captions: the sample, the verdict, the threshold and the kept rows."""

import csv
import io

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from evaluation.models import Study
from evaluation.reports.actions import start_report
from evaluation.studies.report import study_section
from projects.deletion import delete
from projects.models import Role
from tests.evaluation.comparing.inputs import SOUNDS, write_recordings
from tests.evaluation.comparing.test_command import audio, compare, run  # noqa: F401
from tests.evaluation.comparing.test_pages import as_shown, upload
from tests.evaluation.studies.judging import work_through
from tests.factories import api_of, client_of, make_member
from webapp.commands import study as study_command
from webapp.commands.operating import running_jobs


def write_dataset(path, rows):
    """Generated captions, with a score that rises with the row's number."""
    with path.open("w", newline="") as file:
        cells = ([f"{n}.wav", f"a {SOUNDS[n % 10]} is heard", n / rows, "=x"] for n in range(rows))
        csv.writer(file).writerows([["file_name", "caption", "clap", "notes"], *cells])
    return path


def passes_later_rows(sheet, item):
    is_decoy = item.study_clip_id != sheet.study_clip_id
    return int(not is_decoy and int(item.study_clip.clip.name.removesuffix(".wav")) >= 8)


def test_only_the_sample_is_imported_and_a_second_run_finds_it(audio, tmp_path):  # noqa: F811
    dataset = write_dataset(tmp_path / "machine.csv", 3)
    found = compare(audio, [dataset], "--clips", 2)
    study = Study.objects.get(pk=found["study"])
    assert (found["clips"], study.project.clips.count(), study.kind) == (2, 2, "scale")
    assert (study.audit.rows, study.audit.without_audio) == (3, 0)
    assert compare(audio, [dataset], "--clips", 2)["link"] == found["link"]
    stored = study.audit.whole_file
    assert default_storage.exists(stored)
    delete(make_member(study.project, Role.ADMIN), study, name="it")
    assert not default_storage.exists(stored)


def test_a_changed_file_is_audited_anew_even_if_its_sample_is_the_same(audio, tmp_path):  # noqa: F811
    dataset = write_dataset(tmp_path / "machine.csv", 5)  # The last two rows have no audio.
    first = compare(audio, [dataset])
    dataset.write_bytes(dataset.read_bytes().replace(b"crowd", b"train"))
    second = compare(audio, [dataset])
    assert (second["systems"], second["study"] != first["study"]) == (["machine"], True)
    kept_from = Study.objects.get(pk=second["study"]).audit.whole_file
    assert default_storage.open(kept_from).read() == dataset.read_bytes()
    assert "None of these metrics" not in second["said"]


@pytest.mark.slow
def test_from_a_sample_to_the_kept_rows(audio, tmp_path):  # noqa: F811
    folder = write_recordings(tmp_path / "more", 32)
    flags = "--clips", 24, "--preset", "yes-no", "--evaluators-per-clip", 1
    found = compare(folder, [write_dataset(tmp_path / "machine.csv", 40)], *flags)
    assert "drawn rows that have no audio" in found["said"]
    study = Study.objects.get(pk=found["study"])
    project, where = study.project, (found["project"], study.pk)
    with running_jobs():
        work_through(make_member(project, Role.EVALUATOR), passes_later_rows)

    result = run(study_command.command, "results", *where)
    passed = sum(int(name[:-4]) >= 8 for name in project.clips.values_list("name", flat=True))
    (quality,), curve = result["audit"]["qualities"], result["audit"]["curves"]["clap"]
    assert quality["ci95"] == result["systems"]["machine"]["these_listeners_ci95"]
    assert result["verdict"].startswith(
        f"This listener would pass {passed / 24:.1%} of the captions in machine that have audio ("
    )
    assert "had no audio" in result["said"]
    chosen = next(kept for kept in curve if kept["threshold"] == 0.2)
    assert (chosen["rows"], chosen["clips"], chosen["mean"]) == (32, passed, 1)

    admin = make_member(project, Role.ADMIN)
    client = client_of(admin)
    with running_jobs():
        client.post(reverse("audits:choose", args=where), {"threshold": "0.2", "heading": "clap"})
    assert "leaves 32 rows, or 80%" in client.get(study.get_absolute_url()).text
    kept = b"".join(client.get(reverse("audits:kept", args=where))).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(kept)))
    assert (len(rows), rows[1]) == (33, ["8.wav", "a owl is heard", "0.2", "'=x"])

    study.refresh_from_db()
    methods = study_section(study)["methods"]
    assert methods.startswith("We drew 24 of the 40 captioned rows of machine.csv uniformly")
    assert all(part in methods for part in ("no usable audio", "simultaneous", "clap ≥ 0.2"))
    with running_jobs():
        report = start_report(actor=admin, study=study)
    page = default_storage.open(report.page_file).read().decode()
    assert all(part in page for part in ("Which rows to keep", "leaves 32 rows", "would pass"))

    out = tmp_path / "kept.csv"
    assert run(study_command.command, "keep", *where, out, "--threshold", 0.91)["rows"] == 3
    assert len(out.read_text().splitlines()) == 4
    assert "quality is not estimated" in study_section(study)["methods"]
    url, api = reverse("api:study-kept", args=where), api_of(admin)
    assert b"".join(api.get(url)) == out.read_bytes()
    for wrong in ({"threshold": "nan"}, {"threshold": 0.2, "heading": "notes"}):
        assert api.post(url, wrong).status_code == 400


def test_the_pages_audit_a_file_that_comes_alone(admin, tmp_path, run_jobs):
    batch, client = upload(admin, tmp_path, write_dataset(tmp_path / "a.csv", 3)), client_of(admin)
    url = client.post(reverse("comparing:preview", args=["ward", batch.pk])).url
    for start in ({}, {"start": "study"}):
        run_jobs()
        page = client.get(url)
        assert "drawn at random from 3 rows" in page.text
        client.post(url, as_shown(page) | {"clips": 2, "preset": "yes-no"} | start)
    run_jobs()
    study = Study.objects.get()
    assert (admin.project.clips.count(), study.audit.rows, study.top_score) == (2, 3, 1)
