import pytest
from django.urls import reverse

from annotation.privacy import make_private
from captioning.captioners.clips import _why_withheld
from captioning.snapshots.freezing import take_snapshot
from captioning.systems import scores_of
from captioning.training.jobs import start_experiment
from earmark.errors import InputError
from earmark.progress import no_progress
from earmark.services.captioners.answers import error_as_json
from evaluation.models import Leaderboard, Score
from evaluation.reports.methods import methods
from evaluation.scoring import work
from evaluation.scoring.leaderboards import leaderboards_of, score_snapshot
from projects.models import Clip, Job
from tests.evaluation.scoring.boards import EARS, PARROT, add, body, make_leaderboard, rows_of
from tests.factories import api_of, client_of, make_clip


@pytest.fixture
def leaderboard(admin, run_jobs):
    make_leaderboard(admin)
    add(admin, "parrot", PARROT)
    add(admin, "ears", EARS)
    assert [job.result["superseded"] for job in run_jobs()] == [True, True, False]
    return Leaderboard.objects.get()


def test_a_new_system_is_scored_unasked_with_signatures_and_values_for_each_clip(leaderboard):
    assert leaderboard.is_current
    assert [row.name for row in leaderboard.comparison.systems] == ["ears", "parrot"]
    score = leaderboard.systems.get(name="ears").scores.get(metric="bleu_1")
    assert score.signature == "bleu_1|protocol:paper|tok:word|version:2"
    assert score.value == pytest.approx(sum(score.per_clip) / 18)


def test_the_old_result_stands_until_the_new_one_is_whole(admin, leaderboard, monkeypatch):
    def shown():
        stored = Leaderboard.objects.get()
        return stored.result, list(stored.scores.values("row", "metric", "per_clip"))

    def cut_short(*arguments):
        yield next(cells(*arguments))
        raise InterruptedError

    before, cells = shown(), work._cells
    job = score_snapshot(actor=admin, snapshot=leaderboard.snapshot, metrics=["rouge_l"]).job
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(work, "_cells", cut_short)
        work.score(job, no_progress)
    assert shown() == before

    work.score(job, no_progress)
    assert {score["metric"] for score in shown()[1]} == {"rouge_l"}
    assert Score.all_versions.count() == len(shown()[1])


def test_the_page_opens_with_the_verdict_and_calls_out_the_parrot(admin, leaderboard):
    page = client_of(admin).get(reverse("scoring:leaderboard", args=["ward"]), follow=True).text
    assert page.index("ears is the best system") < page.index("parrot is not shown to listen")
    assert all(row in page for row in ("Human", "Deaf baseline", "ears, shuffled"))


def test_later_edits_do_not_reach_a_snapshots_scores(admin, leaderboard, run_jobs):
    admin.project.captions.update(text="changed", words="changed")
    score_snapshot(actor=admin, snapshot=leaderboard.snapshot)
    run_jobs()
    assert Leaderboard.objects.get().result == leaderboard.result


@pytest.mark.slow
def test_other_settings_and_a_missing_model(admin, leaderboard, run_jobs, monkeypatch, tmp_path):
    monkeypatch.setenv("EARMARK_EMBEDDING_MODEL", str(tmp_path))
    settings = {"snapshot": 1, "split": "dev", "protocol": "coco", "tokenizer": "char"}
    client = client_of(admin)
    url = reverse("scoring:settings", args=["ward", leaderboard.pk])
    first = list(leaderboard.scores.values())
    other = client.post(url, settings | {"metrics": ["rouge_l", "semantic"]}).url
    run_jobs()
    page = client.get(other).text
    assert "rouge_l|protocol:coco|tok:char" in page
    assert "could not be loaded" in page
    scores = leaderboards_of(admin.project).get(protocol="coco").scores
    assert set(scores.values_list("metric", flat=True)) == {"rouge_l"}
    assert first and list(leaderboard.scores.values()) == first

    waiting = client.post(url, settings | {"metrics": ["semantic"]}, follow=True)
    assert "the previous scores" in waiting.text
    run_jobs()
    assert "Nothing could be scored" in client.get(other).text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"split": "test"}, "no split test. Its splits: dev, train"),
        ({"language": "zh"}, "no captions in zh"),
        ({"train_split": "dev"}, "split that it is scored on"),
    ],
)
def test_impossible_settings_name_their_cause(admin, arguments, cause):
    with pytest.raises(InputError, match=cause):
        score_snapshot(actor=admin, snapshot=make_leaderboard(admin).snapshot, **arguments)


def test_clips_with_one_reference_each_get_the_protocol_that_can_score_them(admin):
    make_clip(admin.project, media=False, captions=["a dog"], split="test")
    leaderboard = score_snapshot(actor=admin, snapshot=take_snapshot(actor=admin))
    assert (leaderboard.protocol, leaderboard.split, leaderboard.train_split) == (
        "coco",
        "test",
        "",
    )
    form = client_of(admin).get(reverse("scoring:new", args=["ward"])).context["form"]
    assert form["protocol"].value() == "coco"


def test_deleting_a_system_takes_it_off_the_leaderboard(admin, leaderboard, run_jobs):
    parrot = leaderboard.systems.get(name="parrot")
    client_of(admin).post(
        reverse("scoring:system-delete", args=["ward", parrot.pk]), {"confirm": 1}
    )
    client_of(admin).get(reverse("scoring:clips", args=["ward", leaderboard.pk]))
    run_jobs()
    assert [row.name for row in Leaderboard.objects.get().comparison.systems] == ["ears"]


def test_clips_sort_by_score_and_by_disagreement(admin, leaderboard):
    def first(**query):
        url = reverse("scoring:clips", args=["ward", leaderboard.pk])
        return client_of(admin).get(url, query | {"metric": "rouge_l"}).context["clips"][0]

    best = first(order="best", system="parrot")
    assert best.clip.name == "dog barks outside.wav"
    assert best.references == ["a dog barks outside", "the dog barks loudly outside"]
    assert [output.caption for output in best.systems] == [
        "one dog barks outside",
        "a dog barks outside",
    ]
    assert "dog" not in first(order="worst", system="parrot").clip.name
    assert "far away" in first(order="disagreement").clip.name
    assert first(order="name").clip.name == "baby cries far away.wav"


def test_tables_and_per_clip_scores_download(admin, leaderboard):
    client, key = client_of(admin), ["ward", leaderboard.pk]
    table = rows_of(client.get(reverse("scoring:table", args=[*key, "scores", "csv"])))
    per_clip = rows_of(client.get(reverse("scoring:clips-csv", args=key)))
    ears = [float(r["cider_d"]) for r in per_clip if (r["kind"], r["system"]) == ("system", "ears")]
    assert [row["System"] for row in table[:4]] == ["Human", "ears", "parrot", "Deaf baseline"]
    assert float(table[1]["CIDEr-D"]) == pytest.approx(sum(ears) / 18)
    assert client.get(reverse("scoring:table", args=[*key, "scores", "pdf"])).status_code == 404


def test_the_api_scores_and_returns_the_findings(admin, leaderboard, run_jobs):
    api = api_of(admin)
    request = {"snapshot": 1, "metrics": ["cider_d"]}
    started = api.post(reverse("api:leaderboards", args=["ward"]), request, "application/json")
    assert started.status_code == 202
    key = ["ward", run_jobs()[0].result["leaderboard"]]
    answer = api.get(reverse("api:leaderboard", args=key)).json()
    assert answer["findings"][0].startswith("ears is the best")
    assert answer["result"]["columns"] == ["cider_d"]
    assert len(api.get(reverse("api:leaderboard-scores", args=key)).json()["results"]) == 6


def scored(leaderboard, run_jobs):
    run_jobs()
    return leaderboards_of(leaderboard.snapshot.project).get(pk=leaderboard.pk).comparison


def test_a_clip_that_was_withheld_from_one_system_counts_for_none(admin, run_jobs):
    leaderboard = make_leaderboard(admin)
    add(admin, "early", EARS)
    now, before = admin.project.clips.filter(split="dev")[:2]
    make_private(now)
    late = add(admin, "late", EARS)
    late.captions.filter(clip=now).delete()
    reason = error_as_json(_why_withheld(Clip(state=Clip.State.PRIVATE)))
    late.captions.filter(clip=before).update(text="", error=reason)

    result = scored(leaderboard, run_jobs)
    assert (len(result.clips), result.withheld) == (16, 2)
    assert result.row("system:late").scores == result.row("system:early").scores


def test_no_download_quotes_a_clip_that_turned_private_after_scoring(admin, run_jobs):
    leaderboard = make_leaderboard(admin)
    system = add(admin, "ears", EARS | {"rain falls nearby.wav": "Ann Lee is called"})
    assert scored(leaderboard, run_jobs).row("deaf").name == "a dog barks"
    for clip in admin.project.clips.filter(name__in=["t.wav", "rain falls nearby.wav"]):
        make_private(clip)

    client, page = client_of(admin), leaderboard.get_absolute_url()
    captions = reverse("scoring:system-captions", args=["ward", system.pk])
    urls = [f"{page}tables/scores.md", f"{page}clips.csv", captions]
    files = "".join(body(client.get(url)).decode() for url in urls)
    assert "one dog barks outside" in files
    assert "a dog barks" not in files and "Ann Lee" not in files
    assert "no download has: 2" in client.get(page).text


def test_the_page_counts_recordings_and_warns_of_an_uploaded_model(admin, run_jobs):
    leaderboard = make_leaderboard(admin)
    admin.project.clips.filter(name__startswith="dog").update(source="dogs.wav")
    provenance = {
        "features": "whisper-base",
        "clips": 9,
        "seed": 7,
        "epochs_run": 5,
        "epoch_kept": 4,
    }
    admin.project.runs.create(
        system=add(admin, "ears", EARS), is_uploaded=True, model="attention", epochs=9, seed=7,
        provenance=provenance,
    )  # fmt: skip
    text = methods(leaderboard, scored(leaderboard, run_jobs))
    page = client_of(admin).get(leaderboard.get_absolute_url()).text
    assert "The 18 clips come from 16 recordings" in page and "ears was trained elsewhere" in page
    for fact in ("whisper-base", "seed 7 for 5 epochs", "16 recordings", "t intervals", "t-tests"):
        assert fact in text
    assert not any(word in text for word in ("bootstrap", "permutation", "Holm"))


def test_scores_of_an_earlier_version_keep_their_signature_and_can_be_computed_again(
    admin, run_jobs
):
    leaderboard = make_leaderboard(admin)
    stored = scored(leaderboard, run_jobs).as_stored()
    assert "Compute them again" not in client_of(admin).get(leaderboard.get_absolute_url()).text
    leaderboards_of(admin.project).update(result=stored | {"signature": "bleu|version:1"})
    page = client_of(admin).get(leaderboard.get_absolute_url()).text
    assert "Compute them again" in page and "bleu|version:1" in page

    job = score_snapshot(actor=admin, snapshot=leaderboard.snapshot).job
    for state, is_offered in [(Job.State.QUEUED, False), (Job.State.CANCELLED, True)]:
        Job.objects.filter(pk=job.pk).update(state=state)
        page = client_of(admin).get(leaderboard.get_absolute_url()).text
        assert "An earlier version" in page and "the previous scores" in page
        assert ("Compute them again" in page, "have changed" in page) == (is_offered, False)


@pytest.mark.slow
def test_the_papers_experiment_is_scored_on_the_given_tokens(admin, run_jobs):
    for split in ("train", "train", "dev", "dev"):
        make_clip(admin.project, captions=["A bell.", "A door."], split=split)
    assert {run.tokenizer for run in start_experiment(actor=admin, epochs=1)} == {"word"}
    admin.project.runs.all().delete()
    admin.project.jobs.all().delete()
    admin.project.captions.update(given_tokens=["A", "sound", "."])
    runs = start_experiment(actor=admin, epochs=1)
    run_jobs()
    for run in runs:
        run.refresh_from_db()
        scores = scores_of(run.system)
        assert "tok:given" in scores.signatures["bleu_1"] and scores.references["bleu_1"] == 1
