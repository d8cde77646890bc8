import pytest

from annotation.privacy import make_private
from captioning.captioners.choices import choose
from captioning.captioners.jobs import start_system
from captioning.snapshots.freezing import take_snapshot
from evaluation.reports.methods import methods
from evaluation.scoring.leaderboards import score_snapshot
from tests.audio_service import audio_service, judge_by_words  # noqa: F401
from tests.factories import client_of, make_clip, write_tone


@pytest.mark.slow
def test_a_leaderboard_is_judged_without_its_private_clips_and_the_methods_say_how(
    admin,
    project,
    audio_service,  # noqa: F811
    run_jobs,
    tmp_path,
):
    for hertz, text in {300: "a low tone", 600: "a high tone", 900: "a secret"}.items():
        tone = write_tone(tmp_path / "a.wav", 0.2, hertz)
        clip = make_clip(project, media=tone, captions=[text, f"{text} here"], split="dev")
    snapshot = take_snapshot(actor=admin)
    make_private(clip)
    audio_service.caption = lambda request: "a tone"
    start_system(
        actor=admin, choice=choose(project, "listener", "", "Be brief."), snapshot=snapshot
    )
    run_jobs()

    audio_service.caption = judge_by_words
    board = score_snapshot(actor=admin, snapshot=snapshot, metrics=["bleu", "judge", "judge_audio"])
    run_jobs()
    board.refresh_from_db()
    scores = board.scores.filter(system__isnull=False, metric__startswith="judge")
    assert dict(scores.values_list("metric", "per_clip")) == {
        "judge": [1, 1],
        "judge_audio": [0, 0],
    }
    assert {request.hertz for request in audio_service.requests if request.rate} == {300, 600}
    assert not any("secret" in request.prompt for request in audio_service.requests)

    text = methods(board, board.comparison)
    for fact in ("Its model was listener-1.", "“Be brief.”", "judge:listener-1", "“Listen to the"):
        assert fact in text
    client = client_of(admin)
    assert "Shared: a tone" in client.get(f"{board.get_absolute_url()}clips/?metric=judge").text
    audio_service.configure(audio_service.config, url="https://judge.example/v1")
    page = client.get(f"{board.get_absolute_url()}settings/").text
    assert "Judge (audio): The audio leaves this machine: it is sent to judge.example" in page
