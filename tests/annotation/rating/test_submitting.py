import pytest
from django.core.exceptions import PermissionDenied

from annotation.models import Annotation, Caption, Rater, Revision
from annotation.rating.assigning import next_assignment
from annotation.rating.checks import is_in_other_script, visual_words
from annotation.rating.submitting import submit_annotation
from earmark.errors import InputError
from tests.annotation.rating.working import (
    ANSWERS,
    let_time_pass,
    make_raters,
    offer_clips,
    rate,
    set_rules,
    submit,
)
from tests.factories import api_of


@pytest.fixture
def assignment(project, rater):
    offer_clips(project, 4)
    rater.project = project
    return next_assignment(actor=rater)


def test_a_retry_stores_nothing_and_a_change_is_a_revision(assignment):
    first = submit(assignment, " A dog barks. ")
    assert submit(assignment, "A dog barks.") == first == submit(assignment, "Two dogs bark.")
    caption = Caption.objects.get()
    assert (caption.text, caption.words, caption.answers) == (
        "Two dogs bark.",
        "two dogs bark",
        ANSWERS,
    )
    assert Revision.objects.get().text == "A dog barks."
    assert caption.assessment.word_count == 3


def test_a_reviewed_caption_is_neither_corrected_nor_reverted_by_a_retry(assignment, admin):
    caption = submit(assignment, "A dgo barks.").caption
    caption.revise(text="A dog barks.", answers=caption.answers, by=admin)
    Caption.objects.update(state=Caption.State.ACCEPTED)
    assert submit(assignment, "A dgo barks.").caption.text == "A dog barks."
    with pytest.raises(InputError, match="can no longer be corrected"):
        submit(assignment, "A cat mews.")


def test_a_correction_keeps_the_answer_to_a_question_that_is_gone(project, assignment):
    submit(assignment)
    project.questions.filter(key="location").delete()
    assert submit(assignment, answers={"sounds": "yelps"}).caption.answers == {
        "sounds": "yelps", "sources": "", "qualities": "", "location": "a yard",
    }  # fmt: skip


def test_no_one_submits_for_another(project, assignment):
    (other,) = make_raters(project, 1)
    with pytest.raises(PermissionDenied):
        submit_annotation(actor=other, assignment=assignment, answers={}, caption="A dog barks.")


@pytest.mark.parametrize(
    ("caption", "answers", "message"),
    [
        ("。！ ", {}, "has no words"),
        ("Barking", {}, "needs 2 to 5 words, and this one has 1"),
        ("医生和病人在病房里说话", {}, "this one has 7"),
        ("a" * 5001, {}, "5000 characters at most"),
        ("A dog barks.", {"sounds": "a" * 1001}, "1000 characters at most"),
        ("A dog barks.", {"sound": "barking"}, "no question 'sound'. This project asks: sounds, "),
    ],
    ids=["empty", "short", "long", "huge", "huge answer", "unknown question"],
)
def test_refusals_name_the_cause_and_store_nothing(project, assignment, caption, answers, message):
    set_rules(project, min_words=2, max_words=5)
    with pytest.raises(InputError, match=message):
        submit(assignment, caption, answers)
    assert not Caption.objects.exists()
    assert next_assignment(actor=assignment.member) == assignment


def test_listening_must_be_stated_and_must_have_been_possible(project, assignment):
    set_rules(project, require_listening=True)
    with pytest.raises(InputError, match="too recently"):
        submit(assignment, heard=True)
    let_time_pass(seconds=5)
    assignment.refresh_from_db(fields=["created_at"])
    with pytest.raises(InputError, match='send "heard": true'):
        submit(assignment)
    submit(assignment, heard=True)
    assert (
        submit(assignment, "A correction needs no second hearing.").caption.revisions.count() == 1
    )


def test_no_one_claims_more_time_than_has_passed(assignment):
    let_time_pass(minutes=10)
    assignment.refresh_from_db(fields=["created_at"])
    assert 600 < submit(assignment, seconds=9000).seconds < 700


def test_a_generated_annotation_says_so(project, assignment):
    set_rules(project, require_listening=True)
    annotation = submit(assignment, generated=True, seconds=42)
    assert (annotation.caption.origin, annotation.seconds) == (Caption.Origin.GENERATED, 42)


@pytest.mark.parametrize("is_on", [True, False])
def test_warnings_are_recorded_and_never_block(project, assignment, is_on):
    set_rules(project, warn_language=is_on, warn_repeats=is_on, warn_visual=is_on)
    for text in ("穿着白大褂的医生在说话", "A dog barks.", "a dog barks", "A DOG BARKS!"):
        rate(assignment.member, text)
    warnings = list(Annotation.objects.order_by("id").values_list("warnings", flat=True))
    assert warnings == ([["language", "visual"], [], [], ["repeat"]] if is_on else [[]] * 4)


def test_a_correction_clears_the_warning(assignment):
    assert submit(assignment, "A black dog barks.").warnings == ["visual"]
    assert submit(assignment, "A dog barks.").warnings == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("White noise, and water poured at a hundred degrees", []),
        (
            "A woman wearing Blue smiles on the screen",
            ["wearing", "Blue", "smiles", "on the screen"],
        ),
        ("持续的白噪音", []),
        ("画面里有红色的车", ["画面", "红色"]),
    ],
)
def test_visual_words(text, found):
    assert visual_words(text) == found


@pytest.mark.parametrize(
    ("words", "language", "is_other"),
    [
        ("icu 里 的 仪器 声", "zh", False),
        ("a doctor speaks", "zh", True),
        ("someone says 你好 3 times", "en", False),
        ("собака лает", "pt-br", True),
        ("犬 が 吠える", "ja", False),
        ("ውሻ ይጮኻል", "am", False),
    ],
)
def test_other_scripts(words, language, is_other):
    assert is_in_other_script(words, language) == is_other


def test_a_rater_who_failed_the_practice_round_cannot_write(project, rater):
    offer_clips(project, 1)
    assignment = rate(rater).assignment
    set_rules(project, require_qualification=True)
    Rater.objects.update_or_create(member=rater, defaults={"qualification": "failed"})
    url = f"/api/v1/projects/ward/assignments/{assignment.pk}/annotation/"
    refusal = api_of(rater).put(url, {"caption": "A cat purrs."}, "application/json")
    assert (refusal.status_code, project.captions.get().text) == (403, "A dog barks.")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [("[" * 100_000, 400, "nested"), ({"caption": "a" * 5_000_000}, 413, "2.5 MB")],
    ids=["deep", "large"],
)
def test_a_body_that_is_too_deep_or_too_large_is_refused_in_json(rater, body, status, cause):
    offer_clips(rater.project, 1)
    url = f"/api/v1/projects/ward/assignments/{rate(rater).assignment_id}/annotation/"
    refusal = api_of(rater).put(url, body, "application/json")
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (status, True)
