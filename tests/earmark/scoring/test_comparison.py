import shutil
import subprocess
from dataclasses import replace
from statistics import fmean

import pytest

from benchmarks.best_system import outcomes
from earmark.errors import InputError
from earmark.metrics.measure import Options
from earmark.metrics.sentences import Sentence
from earmark.scoring.comparison import compare
from earmark.scoring.controls import shuffled_between_clips
from earmark.scoring.tables import scores_table
from earmark.tables import as_latex
from tests.earmark.metrics.captions import LISTENS, REFERENCES, real, sentences
from tests.earmark.metrics.test_reference_implementations import assert_as_coco


def test_the_papers_human_row_and_the_sentence_that_beats_it():
    train = real("hospital/train_cn.json", "given")
    result = compare(
        real("hospital/dev_cn.json", "given"),
        {},
        list(train.values()),
        Options(tokenizer="given", metrics=["bleu"]),
    )
    human, deaf = result.row("human"), result.row("deaf")
    assert [round(each, 4) for each in human.scores.values()] == [0.3693, 0.2008, 0.1219, 0.0877]
    assert (human.repetition.distinct_words, human.repetition.distinct_sentences) == (1235, 1060)
    assert deaf.scores["bleu_4"] >= 0.105
    assert result.gap("deaf", "human", "bleu_4").is_clear
    assert result.signatures["bleu_4"] == "bleu_4|protocol:paper|tok:given|version:2"


def test_a_system_that_uses_the_audio_beats_both_controls_and_a_constant_one_does_not():
    constant = dict.fromkeys(REFERENCES, Sentence.of("a dog barks outside"))
    result = compare(REFERENCES, {"ears": LISTENS, "none": constant}, list(REFERENCES.values()))
    for control in ("deaf", "shuffled:ears", "system:none"):
        gap = result.gap("system:ears", control, "cider_d")
        assert gap.is_clear
        assert 0 < gap.interval[0] < gap.difference < gap.interval[1]
    itself = result.gap("system:none", "shuffled:none", "cider_d")
    assert (itself.difference, itself.p) == (0, 1)
    figures = result.row("system:none").repetition
    assert (figures.distinct_sentences, figures.distinct_words) == (1, 4)


@pytest.mark.slow
def test_tests_between_systems_are_corrected_for_their_number():
    worse = {clip: Sentence.of("a noise") for clip in REFERENCES}
    two = compare(REFERENCES, {"a": LISTENS, "b": worse})
    three = compare(REFERENCES, {"a": LISTENS, "b": worse, "c": LISTENS})
    pair = ("system:a", "system:b", "rouge_l")
    assert three.gap(*pair).p == pytest.approx(3 * two.gap(*pair).p)


@pytest.mark.parametrize("protocol", ["paper", "coco"])
def test_empty_and_missing_captions_score_0_and_are_counted(protocol):
    first, second, *_ = clips = sorted(REFERENCES)
    captions = {first: Sentence.of("。"), second: Sentence.of("baby")}
    result = compare(REFERENCES, {"mute": captions}, options=Options(protocol))
    by_column = result.per_clip["system:mute"]
    assert {values[0] for values in by_column.values()} == {0}
    assert 0 < by_column["bleu_1"][1] < 1
    assert result.row("system:mute").repetition.empty == len(clips) - 1


def test_a_clip_with_one_reference_is_left_out_only_where_one_is_needed_as_the_caption():
    references = {**REFERENCES, "lonely": sentences("a cat", "...")}
    assert compare(references, {}).left_out == 1
    coco = compare(references, {"ears": LISTENS}, options=Options("coco"))
    assert (coco.left_out, coco.row("system:ears").clips, coco.row("human").clips) == (0, 19, 18)
    assert coco.per_clip["human"]["bleu_1"][coco.clips.index("lonely")] is None


def test_one_clip_has_no_cider_no_interval_and_no_test():
    clip = next(iter(REFERENCES))
    result = compare({clip: REFERENCES[clip]}, {"ears": LISTENS})
    assert "at least two clips" in result.undefined["cider_d"].text()
    assert "cider_d" not in result.columns
    assert result.row("system:ears").scores["bleu_1"] > 0
    assert (result.row("system:ears").intervals, result.gaps) == ({}, [])


def test_single_references_give_coco_scores_but_no_human_row():
    single = {clip: each[:1] for clip, each in REFERENCES.items()}
    assert compare(single, {"ears": LISTENS}, options=Options("coco")).row("human").scores == {}
    one_pair = compare({**single, "pair": sentences("a", "a")}, {}, options=Options("coco"))
    assert set(one_pair.columns) - set(one_pair.human.scores) == {"cider_d"}
    with pytest.raises(InputError, match="coco protocol works with one"):
        compare(single, {})


def test_a_clip_with_too_many_references_is_refused():
    with pytest.raises(InputError, match="at most 100"):
        compare({"crowd": sentences("a dog") * 101}, {})


def test_the_order_of_clips_changes_nothing():
    backwards = dict(reversed(REFERENCES.items()))
    assert compare(backwards, {"ears": LISTENS}) == compare(REFERENCES, {"ears": LISTENS})


@pytest.mark.parametrize("size", [2, 3, 50])
def test_the_shuffle_control_leaves_no_caption_with_its_clip(size):
    shuffled = shuffled_between_clips(range(size))
    assert sorted(shuffled) == list(range(size))
    assert all(index != caption for index, caption in enumerate(shuffled))


def test_a_lead_on_one_recording_of_six_is_no_clear_difference():
    sources = {clip: clip.split()[0] + ".wav" for clip in REFERENCES}
    references = {f"{clip} {n}": own for clip, own in REFERENCES.items() for n in range(4)}
    hears = {clip: LISTENS[clip[:-2]] for clip in references}
    systems = {"all": hears, "no dogs": {c: own for c, own in hears.items() if "dog" not in c}}
    pair = ("system:all", "system:no dogs", "rouge_l")

    def result(source_of):
        return compare(references, systems, sources={c: source_of(c[:-2]) for c in references})

    by_recording, by_clip = result(sources.get), result(lambda clip: "AudioSet")
    assert (by_recording.recordings, by_recording.beats(*pair)) == (6, False)
    assert (by_clip.recordings, by_clip.beats(*pair)) == (72, True)


@pytest.mark.slow
def test_a_column_with_missing_scores_counts_the_clips_that_all_systems_have():
    clips = sorted(REFERENCES)
    given = {
        "few": {clip: {"CLAP": 0.8} for clip in clips[:2]},
        "all": {clip: {"CLAP": 0.9 if clip in clips[:2] else 0.1} for clip in clips},
    }
    result = compare(REFERENCES, dict.fromkeys([*given, "none"], LISTENS), given=given)
    assert result.column_clips == {"CLAP": 2}
    assert result.row("system:all").scores["CLAP"] == pytest.approx(0.9)
    assert not result.gap("system:all", "system:few", "CLAP").is_clear
    assert "CLAP (n = 2)" in scores_table(result).header


def test_without_training_captions_no_clip_gets_its_own_reference_as_the_deaf_baseline():
    references = {word: sentences(word, word) for word in ("rain", "bells", "wind")}
    result = compare(references, {}, options=Options(metrics=["rouge_l"]))
    assert result.row("deaf").name in references
    assert result.row("deaf").scores["rouge_l"] == 0


def test_under_coco_the_human_row_is_the_mean_over_all_references():
    clips = list(real("clotho/clotho_captions_evaluation.csv").values())[:40]
    options = Options("coco", metrics=["rouge_l", "cider_d"])
    human = compare({str(n): own for n, own in enumerate(clips)}, {}, options=options).human
    turns = [
        assert_as_coco([own[n] for own in clips], [own[:n] + own[n + 1 :] for own in clips])
        for n in range(5)
    ]
    assert human.scores == pytest.approx(
        {c: fmean(each[c] for each in turns) for c in human.scores}
    )


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("metrics", [["bleu", "cider_d"], ["bleu", "rouge_l", "cider_d", "judge"]])
def test_the_latex_table_fits_two_columns_of_a4(tmp_path, metrics):
    names = ["GRU", "Qwen2-Audio-7B-Instruct", "beats_conformer_bart_large_beam4_epoch20", "W" * 30]
    systems = dict.fromkeys(names, LISTENS) | {
        "parrot": dict.fromkeys(LISTENS, LISTENS["dog barks nearby"])
    }
    more = {"Semantic sim": 0.5, "Supported": 0.5, "Omitted ↓": 12.5} if "judge" in metrics else {}
    given = {name: dict.fromkeys(REFERENCES, more) for name in systems}
    result = compare(REFERENCES, systems, options=Options(metrics=metrics), given=given)
    model = "model:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    table = as_latex(scores_table(replace(result, signature=f"{result.signature}|{model}")))
    assert "Judge" not in table and ", shuffled &" not in table

    (tmp_path / "paper.tex").write_text(
        r"\documentclass[a4paper,twocolumn]{article}\usepackage{booktabs}"
        + f"\\begin{{document}}Text.\n{table}\\end{{document}}",
        "utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_trick_is_called_best_over_a_held_out_person():
    files = ["hospital/dev_cn.json", "clotho/clotho_captions_evaluation.csv"]
    best = {each.best for file in files for each in outcomes(file, ["rouge_l"], clips=150)}
    assert best - {None} == {"person"}
