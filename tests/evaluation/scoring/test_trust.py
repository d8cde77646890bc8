"""Ways in which a verdict could mislead. All captions here are generated."""

import csv
import io
import json

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from pycocoevalcap.cider.cider import Cider

from annotation.exporting.actions import captions_file, open_dataset
from annotation.rating.flags import flag_clip
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from earmark.metrics.measure import Options
from earmark.metrics.sentences import Sentence
from earmark.scoring.comparison import compare
from evaluation.reports.actions import start_report
from evaluation.scoring.leaderboards import leaderboards_of, remove_system, score_snapshot
from evaluation.scoring.uploads import captions_download
from evaluation.studies.jobs import start_analysis
from evaluation.studies.report import study_section
from tests.annotation.importing.batches import details, put, run
from tests.evaluation.scoring.boards import EARS, add, body, make_leaderboard
from tests.evaluation.studies.judging import make_evaluators, make_study, make_systems, work_through
from tests.factories import api_of, client_of, make_clip
from webapp.cli import main

REFERENCES = {"a": ["rain on a roof", "rain falls"], "b": ["a bell rings", "a bell tolls", "bells"]}
PREDICTIONS = {"a": "rain on a tent", "b": "a bell sounds"}
FIRSTS = {clip: texts[0] for clip, texts in REFERENCES.items()}


def table(**columns):
    clips = next(iter(columns.values()))
    return json.dumps([{"id": k, **{h: v[k] for h, v in columns.items()}} for k in clips])


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(references, candidates, *flags):
        put(tmp_path, {"r": references, "c": candidates or ""})
        files = ["r", "--candidates", "c" if candidates else "r"]
        return CliRunner().invoke(main, ["score", *files, "--protocol", "coco", *flags])

    return run_command


def test_copies_of_the_references_are_called_out_before_any_number(score):
    printed = score(table(caption=REFERENCES), table(caption=FIRSTS)).stdout
    assert printed.startswith("2 of the 2 captions of c equal a reference word for word")
    assert "follows the audio" not in printed


def test_copies_beside_another_column_are_refused(score):
    files = table(caption=REFERENCES), table(caption=FIRSTS, mine=PREDICTIONS)
    assert "could be caption_predicted: caption, mine" in score(*files).stderr
    mended = score(*files, "--column", "mine=caption_predicted", "--json")
    assert json.loads(mended.stdout)["columns"][1]["left"] == ["caption"]
    assert "c: columns read: id → file_name, mine → caption" in mended.stderr
    assert "no typo column" in score(*files, "--column=mine=caption", "--column=typo=rater").stderr


@pytest.mark.parametrize("role", ["caption", "prediction"])
def test_one_file_may_hold_both_sides(score, role):
    apart = score(table(caption=REFERENCES), table(caption=PREDICTIONS), "--json")
    both = table(caption=REFERENCES, mine=PREDICTIONS)
    together = score(both, None, "--column", f"mine={role}", "--json")
    assert json.loads(together.stdout)["candidates"] == json.loads(apart.stdout)["candidates"]


def test_a_file_of_both_sides_needs_no_names(score):
    rows = [{"ground_truth": REFERENCES[clip], "pred": text} for clip, text in PREDICTIONS.items()]
    assert json.loads(score(json.dumps(rows), None, "--json").stdout)["clips"] == 2


def test_results_find_their_clips_by_the_references_ids(score):
    images = [{"id": 2, "file_name": "1.wav"}, {"id": 1, "file_name": "2.wav"}]
    results = [{"image_id": 2, "caption": "rain on it"}, {"image_id": 1, "caption": "a bell now"}]
    notes = [{"image_id": 2, "caption": "rain on"}, {"image_id": 1, "caption": "a bell"}]
    run = score(json.dumps({"images": images, "annotations": notes}), json.dumps(results), "--json")
    assert json.loads(run.stdout)["candidates"]["bleu_1"] == pytest.approx(2 / 3)


def test_candidates_find_their_parts_by_their_times(score):
    shared = "".join(f"y,{start},{start + 9},a bell\n" for start in range(30))
    references = f"clip,start,end,caption\ny,0,5,rain on\n{shared}"
    candidates = f"clip,start,end,prediction\n{shared}y,0,7,rain on\n"
    run = score(references, candidates.replace("y,", "y.wav,").replace("bell", "gong"), "--json")
    assert json.loads(run.stdout)["empty"] == 1 and "there is no clip" in run.stderr


def test_a_machines_captions_are_no_references_in_a_file(score):
    predictions = table(caption_predicted=PREDICTIONS)
    assert "--with-generated" in score(predictions, predictions).stderr
    assert score(predictions, predictions, "--with-generated").exit_code == 0


@pytest.mark.parametrize(
    ("columns", "candidates", "name"),
    [
        ({}, PREDICTIONS, "Human"),
        ({"draft": "rain", "drafted_by": "another"}, PREDICTIONS, "Human"),
        ({"origin": "generated"}, PREDICTIONS, "References"),
        ({"origin": "translated"}, PREDICTIONS, "References"),
        ({"draft": "Rain falls.", "drafted_by": "another"}, PREDICTIONS, "References"),
        ({}, {"a": "Rain falls!", "b": "Bells."}, "References"),
    ],
)
def test_a_files_references_are_human_only_if_people_wrote_them(score, columns, candidates, name):
    rows = [
        {"file_name": clip, "caption": text, **columns}
        for clip, texts in REFERENCES.items()
        for text in texts
    ]
    printed = score(json.dumps(rows), table(caption=candidates), "--with-generated").stdout
    assert ("Human" in printed) == (name == "Human")
    assert name in printed


def test_a_script_without_spaces_is_scored_by_character(score):
    references = table(caption={"a": "ฝนตกหนัก", "b": "鐘がなっている"})
    run = score(references, table(caption={"a": "ฝนตก", "b": "鐘がなる"}), "--json")
    result = json.loads(run.stdout)
    assert "tok:char" in result["signature"] and result["candidates"]["rouge_l"] > 0.5


def test_a_difference_that_prints_as_zero_is_no_difference():
    clips = [f"{word}{n}" for word in "abcd" for n in range(10)]
    references = {clip: [Sentence.of(f"the {clip} hums on and on")] for clip in clips}
    system = {clip: Sentence.of(f"the {clip} hums very loudly") for clip in clips}
    result = compare(references, {"s": system}, options=Options("coco", metrics=["bleu"]))
    assert result.gap("system:s", "shuffled:s", "bleu_3").is_clear
    assert result.gap("system:s", "shuffled:s", "bleu_4").p == 1


def test_a_machines_captions_enter_no_snapshot_unless_asked(admin, tmp_path, run_jobs):
    _, report = run(admin, put(tmp_path / "a", {"p.json": table(prediction=PREDICTIONS)}))
    assert "a machine wrote: 2" in details(report, "warning")[0]
    with pytest.raises(InputError, match="The only captions are a machine's"):
        take_snapshot(actor=admin)
    people = REFERENCES | {"a": [PREDICTIONS["a"], "rain falls"]}
    run(admin, put(tmp_path / "b", {"r.json": table(caption=people)}), split="dev")
    assert take_snapshot(actor=admin).caption_count == 5
    assert b"a bell sounds" not in captions_file(actor=admin, layout="clotho")[1]

    asked = take_snapshot(actor=admin, with_generated=True)
    leaderboard = score_snapshot(actor=admin, snapshot=asked)
    run_jobs()
    assert "count as references: 2" in client_of(admin).get(leaderboard.get_absolute_url()).text


def test_dcase_files_have_no_byte_order_mark_and_no_empty_reference(admin):
    for clip, texts in REFERENCES.items():
        make_clip(admin.project, clip, media=False, captions=texts, split="dev")
    dataset = open_dataset(actor=admin, layout="dcase")
    rows = list(csv.DictReader(io.StringIO(dataset.one_file().decode())))
    cells = {r["file_name"]: [v for k, v in r.items() if k.startswith("caption")] for r in rows}
    hypotheses = {clip: [text] for clip, text in PREDICTIONS.items()}
    exported, true = (Cider().compute_score(each, hypotheses)[0] for each in (cells, REFERENCES))
    assert exported == pytest.approx(true)
    assert "expects five references" in str(*dataset.warnings(as_one_file=True))

    take_snapshot(actor=admin)
    assert body(captions_download(add(admin, "mine", PREDICTIONS))).startswith(b"file_name,")


@pytest.mark.parametrize(("first", "clips"), [("everywhere", 4), ("audible", 2)])
def test_no_system_changes_which_clips_are_scored(admin, run_jobs, first, clips):
    for n in range(4):
        texts = [f"a bell rings {n} times", f"{n} bells"]
        make_clip(admin.project, f"{n}.wav", media=n < 2, captions=texts, split="dev")
    take_snapshot(actor=admin)
    captions = {"everywhere": {f"{n}.wav": f"{n} bell" for n in range(4)}}
    captions["audible"] = dict(list(captions["everywhere"].items())[:2])

    def result():
        run_jobs()
        comparison = leaderboards_of(admin.project).get().comparison
        return len(comparison.clips), comparison.row(f"system:{first}").scores

    add(admin, first, captions.pop(first))
    alone = result()
    second = add(admin, *captions.popitem())
    assert result() == alone and alone[0] == clips
    remove_system(actor=admin, system=second)
    assert result() == alone
    page = client_of(admin).get(leaderboards_of(admin.project).get().get_absolute_url()).text
    assert ("the 2 that have a recording" if clips == 2 else "All 4 clips of the split") in page


def test_a_new_system_joins_every_leaderboard_of_its_split(admin, run_jobs):
    score_snapshot(actor=admin, snapshot=make_leaderboard(admin).snapshot, protocol="coco")
    add(admin, "ears", EARS)
    run_jobs()
    results = [each.comparison for each in leaderboards_of(admin.project)]
    assert [(each.protocol, len(each.systems)) for each in results] == [("paper", 1), ("coco", 1)]


def test_an_upload_says_its_columns_and_takes_a_choice(admin):
    make_leaderboard(admin)

    def send(client, url, **fields):
        beam = {clip: f"{text} again" for clip, text in EARS.items()}
        file = SimpleUploadedFile("two.json", table(greedy=EARS, beam=beam).encode())
        return client.post(url, {"snapshot": 1, "file": file, **fields}, follow=True)

    page = send(client_of(admin), reverse("scoring:upload", args=["ward"])).text
    assert "needs an answer" in page and "--column" not in page
    answer = send(api_of(admin), "/api/v1/projects/ward/systems/", columns=["greedy=caption"])
    assert answer.json()["columns"]["left"] == ["beam"]


@pytest.fixture
def study(admin, run_jobs):
    study = make_study(admin, make_systems(admin, 4, ["Human references"]), evaluators_per_clip=2)
    for evaluator in make_evaluators(admin.project, 2):
        work_through(evaluator)
    start_analysis(actor=admin, study=study)
    run_jobs()
    study.refresh_from_db()
    return study


def test_a_study_keeps_its_systems_and_tells_them_from_people(admin, study):
    with pytest.raises(InputError, match="systems in studies"):
        remove_system(actor=admin, system=study.systems.get())
    means = study_section(study)["tables"][0]
    assert [row[0] for row in means.rows] == ["Human references", "Human references (a system)"]


def test_a_system_that_an_earlier_version_deleted_is_reported_as_deleted(study):
    study.systems.clear()
    assert "has been deleted" in study_section(study)["cautions"][0]


def test_a_flag_takes_no_ratings_out_of_a_new_report(admin, rater, study, run_jobs):
    leaderboard = score_snapshot(actor=admin, snapshot=study.snapshot)
    flag_clip(actor=rater, clip=study.clips.first().clip, reason="private")
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    page = body(client_of(admin).get(reverse("reports:page", args=["ward", report.pk]))).decode()
    assert "covers 32 ratings of 4 clips" in page
    assert "not analysed yet" not in page
