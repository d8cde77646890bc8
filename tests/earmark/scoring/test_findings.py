from dataclasses import replace

import pytest

from earmark.metrics.measure import Options
from earmark.metrics.sentences import Sentence
from earmark.scoring.comparison import compare
from earmark.scoring.findings import Findings
from tests.earmark.metrics.captions import LISTENS, REFERENCES, sentences

TRAIN = list(REFERENCES.values())
CONSTANT = dict.fromkeys(REFERENCES, Sentence.of("a dog barks outside"))


def told(systems, references=REFERENCES, train=TRAIN, **options):
    findings = Findings(compare(references, systems, train, Options(**options)))
    return findings.verdict(), "\n".join(finding.text for finding in findings.call_outs())


def test_a_clear_winner_is_named_and_a_system_that_does_not_listen_is_called_out():
    verdict, call_outs = told({"parrot": CONSTANT, "ears": LISTENS})
    assert verdict.tone == "good"
    assert verdict.text.startswith("ears is the best system on CIDEr-D")
    assert "parrot is not shown to listen" in call_outs
    assert "parrot repeats itself" in call_outs
    assert "ears is not" not in call_outs


def test_a_lead_that_could_be_chance_is_not_called_a_win():
    almost = {**LISTENS, next(iter(LISTENS)): Sentence.of("")}
    verdict, call_outs = told({"almost": almost, "ears": LISTENS})
    assert "its lead over almost" in verdict.text
    assert "almost has no caption for 1 of the 18 clips" in call_outs


def test_the_best_system_may_still_fail_its_controls():
    verdict, _ = told({"parrot": CONSTANT}, train=[])
    assert verdict.tone == "warning"
    assert "neither one fixed sentence" in verdict.text and "shuffled between clips" in verdict.text


def test_a_fixed_sentence_that_beats_people_is_explained():
    references = {
        str(n): sentences(f"people talk in room {n}", f"{n} voices and steps") for n in range(12)
    }
    hears = {clip: Sentence.of(clip) for clip in references}
    verdict, call_outs = told(
        {"hears": hears}, references, list(references.values()), metrics=["rouge_l"]
    )
    assert "not clearly better than one fixed sentence" in verdict.text
    assert "outscores the references on ROUGE-L" in call_outs


def test_unsegmented_chinese_is_pointed_out_under_given_tokens():
    cut = [Sentence.of("医生 在 和 病人 说话", "given")] * 2
    uncut = Sentence.of("医生在和病人说话", "given")
    _, call_outs = told({"raw": {"a": uncut}}, {"a": cut}, tokenizer="given")
    assert "seem not to be cut into tokens" in call_outs


def test_nothing_scored_is_said_with_the_reason():
    verdict, call_outs = told({"ears": LISTENS}, {"a": TRAIN[0]}, metrics=["cider_d"])
    assert verdict.text == "Nothing could be scored."
    assert "at least two clips" in call_outs


@pytest.mark.slow
def test_length_is_called_out_and_blamed_only_where_it_explains_the_score():
    chatter = " and then we hear it go on for a good while in this recording of some kind"
    systems = {
        "wordy": {clip: Sentence.of(f"a {clip}{chatter}") for clip in REFERENCES},
        "wrong": {clip: Sentence.of("it goes on for a while at least") for clip in REFERENCES},
        "brief": {clip: Sentence.of(f"one {clip}") for clip in REFERENCES},
    }
    texts = [finding.text for finding in Findings(compare(REFERENCES, systems)).call_outs()]
    (blamed,) = [text for text in texts if text.startswith("Length alone explains")]
    assert "why wordy is behind the references on BLEU-1" in blamed
    assert any(text.startswith("The captions of wrong have 8.0 tokens") for text in texts)
    assert not any("brief" in text and "tokens" in text for text in texts)


def test_padding_does_not_explain_a_score_that_is_low_without_it():
    chatter = " and then we hear it go on for a good while in this recording of some kind"
    half_right = {clip: Sentence.of(f"a {clip.split()[0]} at home{chatter}") for clip in REFERENCES}
    _, call_outs = told({"wordy": half_right}, metrics=["cider_d"])
    assert "Length alone explains" not in call_outs and "compare with care" in call_outs


def test_captions_in_another_language_are_called_that():
    verdict, call_outs = told({"中文": dict.fromkeys(REFERENCES, Sentence.of("有狗在叫"))})
    assert "another language than the references" in verdict.text
    assert "not shown to listen" not in call_outs


def test_no_system_is_called_best_against_cider_d_even_if_that_was_not_asked_for():
    typical = "there is a sound that goes on"
    references = {
        clip: sentences(f"{typical} {clip} {n}", f"{clip} {n} {typical}")
        for n, clip in enumerate(REFERENCES)
    }
    systems = {
        "specific": {
            clip: Sentence.of(f"one {clip} {n} is a noise") for n, clip in enumerate(references)
        },
        "typical": {clip: Sentence.of(f"{clip.split()[0]} {typical}") for clip in references},
    }
    train = [sentences("silence", "silence")]
    assert told(systems, references, train)[0].text.startswith("specific is the best system")
    verdict, _ = told(systems, references, train, metrics=["rouge_l"])
    assert verdict.text.startswith("The metrics disagree, so no system is called best: typical")


def test_a_stored_result_without_a_deaf_baseline_claims_none():
    result = compare(REFERENCES, {"ears": LISTENS})
    stored = replace(result, rows=[row for row in result.rows if row.kind != "deaf"])
    assert Findings(stored).verdict().text.endswith("its own captions shuffled between clips.")
