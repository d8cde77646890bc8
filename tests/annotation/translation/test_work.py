import json

import pytest
from click.testing import CliRunner

from annotation.corpus_queries import read_corpus
from annotation.models import Caption
from annotation.translation.jobs import start_translation
from annotation.translation.pairs import correct_translation, translations_into
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from earmark.services.translation.services import find_service
from projects.jobs.kinds import cancel_job, resume_job
from projects.models import Clip
from tests.earmark.services.translation.stand_ins import openai_error
from tests.factories import make_caption, make_clip
from webapp.commands.translate import command


def german(project):
    corpus = read_corpus(project)
    return [caption.text for clip in corpus.clips for caption in clip.captions_in("de")]


@pytest.mark.parametrize("service", ["baidu", "openai"])
def test_translations_become_a_marked_language_of_the_dataset(
    captions, admin, rater, translate, service, request
):
    server = request.getfixturevalue(service)
    assert translate(service).result["translated"] == 3
    assert server.billed == ["Rain falls", "rain, wind", "street", "A door"]

    first = take_snapshot(actor=admin).corpus().clips[0].captions_in("de")[0]
    assert (first.text, first.words) == ("RAIN FALLS", ["rain", "falls"])
    assert first.answers == {"sounds": "RAIN, WIND", "location": "STREET"}
    assert (first.origin, first.rater) == ("translated", rater.pseudonym)


def test_a_stopped_job_resumes_and_pays_for_nothing_twice(admin, openai, translate, run_jobs):
    texts = [f"Sound {number}" for number in range(50)]
    make_clip(admin.project, media=False, captions=texts)
    openai.script = [None, openai_error(402, "invalid_request_error", "Insufficient Balance")]
    job = translate()
    assert "run out of credit" in job.error
    assert len(german(admin.project)) == 20

    resume_job(actor=admin, job=job)
    run_jobs()
    assert openai.billed == texts
    assert german(admin.project) == [text.upper() for text in texts]


def test_deleted_translations_come_back_for_free(captions, project, openai, translate):
    translate()
    assert translate().result["translated"] == 0
    translations_into(project, "de").delete()
    assert translate().result["translated"] == 3
    assert len(openai.requests) == 1


def test_an_edited_original_is_translated_again_unless_a_person_corrected_it(
    captions, admin, openai, translate
):
    translate()
    correct_translation(actor=admin, original=captions[1], language="de", text="Tür", answers={})
    for caption in captions[:2]:
        caption.revise(text=f"{caption.text} again", answers=caption.answers, by=None)
    translate()
    assert captions[1].translations.get().text == "Tür"
    assert german(admin.project) == ["RAIN FALLS AGAIN", "A DOOR"]  # It is out of date.
    assert openai.billed[4:] == ["Rain falls again"]


def test_a_translation_counts_only_while_its_original_does(captions, project, openai, translate):
    translate()
    Caption.objects.filter(pk=captions[0].pk).update(state=Caption.State.REJECTED)
    assert german(project) == ["A DOOR", "A DOOR"]


def test_private_and_rejected_text_is_never_sent(project, openai, translate):
    make_clip(project, media=False, captions=["A name"], state=Clip.State.PRIVATE)
    clip = make_clip(project, media=False, captions=["Rain"])
    make_caption(clip, "Nonsense", state=Caption.State.REJECTED)
    translate()
    assert openai.billed == ["Rain"]


def test_a_clip_with_its_own_captions_gains_no_further_references(captions, openai, translate):
    make_caption(captions[0].clip, "Regen", language="de")
    assert translate().result["skipped"] == 2
    assert german(captions[0].project) == ["Regen", "A DOOR"]


def test_a_declined_caption_is_counted_and_the_rest_is_kept(project, openai, translate):
    make_clip(project, media=False, captions=["forbidden", "Rain"])
    result = translate().result
    assert (result["translated"], result["declined"]) == (1, 1)


def test_two_jobs_never_work_on_one_language(captions, admin, openai):
    def start():
        service = find_service("openai")
        return start_translation(actor=admin, service=service, source="en", target="de")

    old = start()
    with pytest.raises(InputError, match="already under way"):
        start()
    cancel_job(actor=admin, job=old)
    start()
    with pytest.raises(InputError, match="already under way"):
        resume_job(actor=admin, job=old)


def test_a_dry_run_counts_and_sends_nothing(captions, openai):
    options = ["ward", "--to", "DE", "--service", "openai", "--dry-run", "--json"]
    plan = json.loads(CliRunner().invoke(command, options).stdout)
    assert plan == {"captions": 3, "sentences": 4, "characters": 32, "skipped": 0, "replaced": 0}
    assert not openai.requests


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_the_command_translates_with_a_real_local_model(project):
    make_clip(project, media=False, captions=["A dog is barking in the garden."])
    done = CliRunner().invoke(command, ["ward", "--to", "de", "--model", "google-t5/t5-small"])
    if "cannot be loaded" in str(done.exception):
        pytest.skip(str(done.exception))
    assert "Translated 1 captions into de" in done.stdout
    assert "Hund" in german(project)[0]
