"""The small files in shared/cases, each of which has the shape of a real one."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from ml.audio import read_windows
from tests.annotation.importing.batches import details, run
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
