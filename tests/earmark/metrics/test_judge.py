"""The judge, against a stand-in whose score is the share of words that the references have."""

import csv
import json

import pytest
from click.testing import CliRunner

import earmark
from earmark.metrics.registry import default_metrics
from tests.audio_service import LASTING, NEEDS_AUDIO, audio_service, error, judge_by_words  # noqa: F401
from tests.factories import write_tone
from webapp.cli import main

REFERENCES = {"a": ["a dog barks", "one dog yaps"], "b": ["rain falls", "heavy rain"]}
CANDIDATES = {"a": "a dog sings loudly", "b": "rain falls"}


@pytest.fixture
def service(audio_service):  # noqa: F811
    audio_service.caption = judge_by_words
    return audio_service


def score(candidates=CANDIDATES, references=REFERENCES, **options):
    options = {"metrics": "judge,rouge_l", "protocol": "coco"} | options
    return earmark.score(candidates, references, **options)


def test_each_caption_gets_a_score_and_a_reason_and_is_paid_for_once(service):
    result = score()
    assert result.per_clip["judge"] == {"a": 0.5, "b": 1}
    assert result.per_clip["judge_reason"] == {"a": "Shared: a dog", "b": "Shared: rain falls"}
    assert len(service.requests) == 9  # The system, its controls, and people.
    assert score().scores == result.scores
    assert len(service.requests) == 9


def test_it_is_off_unless_asked_for(monkeypatch):
    monkeypatch.delenv("EARMARK_METRICS")
    assert not {"judge", "judge_audio"} & set(default_metrics())


def test_the_signature_changes_with_the_prompt_and_the_parameters(service):
    signatures = {score().signature}
    service.configure(service.config, judge="Be strict.")
    signatures.add(score().signature)
    assert service.requests[-1].prompt.startswith("Be strict. ")
    service.config.write_text(service.config.read_text() + "parameters.seed = 1")
    signatures.add(score().signature)
    assert len(signatures) == 3
    assert all("|judge:listener-1|prompt:" in each for each in signatures)


@pytest.mark.slow
@pytest.mark.parametrize("reply", [LASTING["refusal"], '{"score": 101}', '{"score": true}', "Hm."])
def test_a_caption_without_a_usable_reply_is_left_out_of_the_mean(service, reply):
    service.caption = lambda r: reply if "sings" in r.prompt else judge_by_words(r)
    result = score()
    assert (result.scores["judge"], result.per_clip["judge"]["a"]) == (1, None)
    assert result.per_clip["judge_reason"]["a"].startswith(("The service refuses", "The judge"))


def test_an_empty_caption_scores_0_without_a_request(service):
    assert score({"a": "", "b": "rain falls"}).per_clip["judge"] == {"a": 0, "b": 1}
    assert not any('"candidate": ""' in request.prompt for request in service.requests)


def test_a_model_that_only_chats_is_given_up_on_and_the_other_metrics_remain(service):
    service.caption = lambda request: "Sure! What would you like?"
    references = {n: [f"{n} dogs bark", "a dog"] for n in range(100)}
    result = score(dict.fromkeys(references, "a dog"), references)
    assert "gave no score" in result.undefined["judge"]
    assert result.scores["rouge_l"] == 1
    assert len(service.requests) < 20


def test_of_several_services_the_marked_or_named_one_judges(service):
    other = '[other]\nurl = "https://other.example/v1"\nmodel = "other"\n'
    service.config.write_text(other + service.config.read_text())
    assert "judge = true" in score().undefined["judge"]
    assert score(settings={"judge": {"service": "listener"}}).scores["judge"] == 0.75
    service.config.write_text(service.config.read_text() + "judge = true")
    assert score().scores["judge"] == 0.75


def test_the_command_judges_from_audio_and_writes_the_reasons(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tone(tmp_path / "a.wav", hertz=300)
    rows = [f"{clip},{text}" for clip, own in REFERENCES.items() for text in own]
    (tmp_path / "r.csv").write_text("\n".join(["file_name,caption", *rows]))
    (tmp_path / "c.csv").write_text("file_name,caption_predicted\na,a tone\nb,rain")
    service.caption = lambda r: f'```json\n{{"score": "80", "reason": "{r.hertz} Hz"}}\n```'
    command = "score r.csv --candidates c.csv --metrics judge_audio --per-clip out.csv --json"
    result = CliRunner().invoke(main, [*command.split(), "--audio", "."])
    assert json.loads(result.stdout)["candidates"] == {"judge_audio": pytest.approx(0.8)}
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1:] == [
        ["a", "0.8", "300 Hz"],
        ["b", "", ""],
    ]
    assert not any("references" in request.prompt for request in service.requests)
    assert "--audio FOLDER" in CliRunner().invoke(main, command.split()).output


def test_a_local_judge_that_was_swapped_under_its_name_is_asked_anew(service):
    service.configure(service.config, keep_answers=None)
    assert score().scores["judge"] == 0.75
    service.caption = lambda request: '{"score": 10}'
    assert score().scores["judge"] == 0.1


@pytest.mark.parametrize(
    ("model", "cause"), [("gpt-audio", "needs another service"), ("alias", "without audio")]
)
def test_a_model_that_needs_audio_does_not_judge_from_references(service, model, cause):
    service.model, service.caption = model, lambda request: error(400, None, NEEDS_AUDIO)
    service.configure(service.config)
    assert cause in score().undefined["judge"]


def test_a_clip_that_the_judge_may_hear_only_in_part_is_not_sent(service, tmp_path):
    write_tone(tmp_path / "a.wav", 32)
    result = score(metrics="judge_audio,rouge_l", settings={"judge": {"audio": tmp_path}})
    assert "max_seconds" in result.undefined["judge_audio"]
    assert not service.requests
