"""The small files in shared/cases, each of which has the shape of a real one."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from earmark.audio.decoding import read_windows
from earmark.files.choosing import AmbiguousFileError
from earmark.files.labels import read_labels
from tests.annotation.importing.batches import details, run
from tests.earmark.files.test_questions import suggested
from tests.shared import shared
from webapp.cli import main


def case(name):
    return shared(name, "cases")


def command(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def score(references, candidates):
    return command("score", case(references), "--candidates", case(candidates), "--protocol=coco")


CANDIDATES = """cands_ok.csv reference_scored_as_system.jsonl special_tokens.csv id_to_caption.json
predictions_tokens.json key_source_target.jsonl headerless.csv kaldi_text.txt"""
REFERENCES = "placeholder_path.json list_in_cell.csv coco_gts_dict_ids.json"


@pytest.mark.parametrize(
    ("references", "candidates"),
    [
        *(("refs.csv", name) for name in CANDIDATES.split()),
        *((name, "cands_ok.csv") for name in REFERENCES.split()),
        ("gts_and_prediction.json", "gts_and_prediction.json"),
        ("coco_refs.json", "coco_results.json"),
    ],
)
def test_scores_are_those_of_the_clean_pair(references, candidates):
    scores = score(references, candidates)["candidates"]
    assert (round(scores["bleu_1"], 4), round(scores["cider_d"], 3)) == (0.6004, 1.404)


@pytest.mark.parametrize(("kind", "tokenizer"), [("ytid", "word"), ("japanese", "char")])
def test_other_pairs_are_scored(kind, tokenizer):
    result = score(f"{kind}_refs.csv", f"{kind}_cands.csv")
    assert (result["clips"], result["empty"]) == (2, 0)
    assert result["candidates"]["bleu_1"] > 0.5 and f"tok:{tokenizer}|" in result["signature"]


@pytest.mark.parametrize(
    ("name", "captions", "field", "values"),
    [
        ("mturk.csv", 3, "captions__given_rater", ["W0", "W1", "W2"]),
        ("wavcaps.json", 3, "duration", [10, 10, 9.2]),
        ("coco_gts_dict_ids.json", 9, "split", ["", "", ""]),
        ("qualtrics.csv", 1, "name", ["kettle.wav"]),
        ("tsv_swallowed.tsv", 4, "name", ["a.wav", "b.wav", "c.wav", "d.wav"]),
        ("tsv_quote.tsv", 2, "captions__text", ['"Stop" a man shouts', "a bell rings"]),
        ("lang_tags.jsonl", 5, "captions__language", ["en"] * 5),
        ("ytid_start_s.csv", 2, "offset", [30, 90]),
        ("segments.jsonl", 3, "offset", [0, 30, 60]),
        ("ls_regions.json", 2, "duration", [2, 5]),
        ("onset_offset.csv", 3, "offset", [0.5, 4, 3]),
        ("youtube_id_with_start.csv", 2, "offset", [117, None]),
        ("signed_url", 2, "duration", [1, 1]),
        ("nemo.jsonl", 3, "duration", [10, 10, 10]),
        ("sharegpt.json", 3, "name", ["kettle.wav", "gate.wav", "geese.wav"]),
        ("ls_json_min.json", 3, "name", ["kettle.wav", "gate.wav"]),
        ("sidecar_txt", 1, "name", ["kettle.wav"]),
        ("sidecar_json", 2, "name", ["1.wav"]),
        ("zip_cp932.zip", 1, "name", ["雨の音.wav"]),
    ],
)
def test_imports(admin, project, name, captions, field, values):
    run(admin, case(name), encoding="cp932" if "cp932" in name else "")
    assert project.captions.count() == captions
    assert list(project.clips.order_by("pk").values_list(field, flat=True)) == values


def test_sound(admin):
    assert next(read_windows(case("antiphase.wav"), 16_000, 10)).std() > 0.05
    second = next(read_windows(case("default_second.mka"), 16_000, 1))
    assert np.abs(np.fft.rfft(second)).argmax() == 440
    assert "1.0 s of sound" in details(run(admin, case("truncated.wav"))[1], "warning")[0]


@pytest.mark.parametrize("kind", ["no_caption", "labelled", "0_100"])
def test_ratings(kind):
    [system] = command("agreement", case(f"ratings_{kind}.csv"))["systems"].values()
    assert system["krippendorff_alpha"] > 0.5
    assert (system["fleiss_kappa"] is None) == (kind == "0_100")


def reply(name):
    return case(f"replies_and_ratings/{name}")


def invoke(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--json"])


def follow(refused):
    """Runs the command that a refusal gives."""
    assert refused.exit_code == 1 and "Run:" in refused.stderr, refused.output
    return command(*shlex.split(refused.stderr.partition("Run:")[2])[1:])


REPLIES = """think_block.csv think_closing_tag.csv answer_tag.csv prompt_echo.csv time_tokens.csv
markup.csv multi_turn.jsonl"""


@pytest.mark.parametrize(
    ("references", "candidates", "is_warned_of"),
    [
        *(("refs.csv", name, True) for name in REPLIES.split()),
        *(("refs.csv", name, False) for name in ("batch_replies.jsonl", "harness_log.jsonl")),
        *((name, "cands_ok.csv", False) for name in ("refs.csv", "refs_npy.csv")),
        ("labels.jsonl.gz", "cands_ok.csv", False),
        ("harness_log.jsonl", "harness_log.jsonl", False),
    ],
)
def test_replies_score_as_their_captions_do(references, candidates, is_warned_of):
    run = invoke(
        "score", reply(references), "--candidates", reply(candidates), "--metrics=bleu,cider_d"
    )
    result = json.loads(run.stdout)
    scores = result["candidates"]
    assert (round(scores["bleu_1"], 4), round(scores["cider_d"], 3)) == (0.4347, 1.912)
    assert (f"Warning: {candidates}" in run.stderr) == is_warned_of
    assert "score" not in result["columns"][1]["read"].values()


def test_files_that_name_no_clips_are_matched_by_line():
    lines = command(
        "score", reply("lines_ref.txt"), "--candidates", reply("lines_hyp.txt"), "--protocol=coco"
    )
    both = command(
        "score", *[reply("one_reference.json"), "--candidates", reply("one_reference.json")]
    )
    assert lines["clips"] == 3 and lines["candidates"] == both["candidates"]
    assert "coco" in both["signature"]


def test_columns_that_differ_only_in_a_name_are_asked_about():
    refused = invoke("score", reply("named_columns.csv"), "--candidates", reply("cands_ok.csv"))
    assert "Caption (Ann), Caption (Bob), Caption (Qwen)" in refused.stderr
    assert refused.exit_code == 1 and "Run:" not in refused.stderr


@pytest.mark.parametrize(
    ("name", "captions", "clips"),
    [
        ("ls_regions_export.csv", 3, [("yard.wav", 0.5, 1.5), ("yard.wav", 3, 2.5), ("", 1, 3)]),
        ("supervisions.json", 3, [("yard", 0.5, 1.5), ("yard", 3, 2.5), ("", 1, 3)]),
        ("subtitles", 2, [("yard.wav", 0.5, 1.5), ("yard.wav", 3, 2.5)]),
        ("raven", 2, [("yard.wav", 0.5, 1.5), ("yard.wav", 3, 2.5)]),
    ],
)
def test_parts_keep_their_times(admin, project, name, captions, clips):
    run(admin, reply(name))
    found = project.captions.order_by("pk").values_list(
        "clip__source", "clip__offset", "clip__duration"
    )
    assert list(found) == clips and len(found) == captions


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("key_and_source", [2, 2, 2]),
        ("two_clips_in_a_row.csv", [2, 2, 2, 2]),
        ("labels.jsonl.gz", [2, 2, 2]),
        ("audacity_no_text", [0]),
    ],
)
def test_each_clip_gets_its_own_captions(admin, project, name, counts):
    report = run(admin, reply(name))[1]
    assert [clip.captions.count() for clip in project.clips.all()] == counts
    assert all(Path(c.clip.name).stem in c.text.lower() for c in project.captions.all())
    assert ("no text" in str(details(report, "warning"))) == (counts == [0])


def test_answers_to_other_questions_are_no_captions():
    with pytest.raises(AmbiguousFileError) as asked:
        read_labels(reply("questions.json"))
    assert "--where conversation.user=VALUE" in asked.value.advice([])
    file = read_labels(reply("questions.json"), where={"conversation.user": "Describe the audio"})
    assert [len(labels) for labels in file.by_clip().values()] == [1, 1, 1]


def test_a_series_is_suggested_whole():
    with pytest.raises(AmbiguousFileError) as asked:
        read_labels(reply("numbered_unknown.csv"))
    for mapping in (suggested(asked.value), {"voice_prompt_1": "caption"}):
        labels = read_labels(reply("numbered_unknown.csv"), mapping=mapping).labels
        assert [label.rater for label in labels] == ["r1", "r2"] * 3


def means(result):
    return {name: round(system["mean"], 3) for name, system in result["systems"].items()}


@pytest.mark.parametrize(
    ("arguments", "ratings", "evaluators", "wanted"),
    [
        ("rater_columns.csv", 12, 4, {"gru": 2.5, "llm": 4.5}),
        ("mushra.csv", 18, 3, {"gru": 63.333, "llm": 63.333}),
        ("no_evaluator.csv", 6, 0, {"gru": 4, "llm": 2}),
        ("rating_lists.jsonl", 18, 0, {"gru": 2.444, "llm": 4.444}),
        ("anchor_rows.csv --where is_anchor=no", 18, 3, {"gru": 2, "llm": 4}),
        ("anchor_rows.csv --where is_anchor!=yes", 18, 3, {"gru": 2, "llm": 4}),
        ("stray_numbers.csv --column quality=score", 18, 3, {"gru": 2, "llm": 4}),
    ],
)
def test_means(arguments, ratings, evaluators, wanted):
    name, *flags = arguments.split()
    result = command("agreement", reply(name), *flags)
    assert (result["ratings"], result["evaluators"], means(result)) == (ratings, evaluators, wanted)
    assert name != "no_evaluator.csv" or result["systems"]["gru"]["fleiss_kappa"] is None


def test_ratings_that_would_mislead_are_asked_about():
    assert "quality, confidence, volume?" in invoke("agreement", reply("stray_numbers.csv")).stderr
    coded = invoke("agreement", reply("missing_code.csv"))
    assert "Row 5" in coded.stderr and "--missing -99" in coded.stderr
    assert means(follow(coded))["llm"] == 4
    pooled = invoke("agreement", reply("two_questions.csv"))
    assert "--column experiment=criterion" in pooled.stderr
    assert list(map(means, follow(pooled)["criteria"])) == [
        {"gru": 4.5, "llm": 1.5},
        {"gru": 1.5, "llm": 4.5},
    ]


def test_votes():
    [pair] = command("agreement", reply("left_right.csv"))["comparisons"]
    assert (pair["a"], pair["win_rate"]) == ("llm", pytest.approx(6 / 9))
    unsure = invoke("agreement", reply("cant_tell.csv"))
    assert json.loads(unsure.stdout)["missing"] == 4 and "4 in all" in unsure.stderr
