import pytest
from django.urls import reverse

from annotation.models import Translation
from projects.models import Clip
from tests.earmark.services.translation.stand_ins import KEY
from tests.factories import api_of, client_of

PAGE, API = "/p/ward/translations/", "/api/v1/projects/ward/translations/"
CHOICE = {"source": "en", "target": "de", "service": "openai:mini"}


def test_without_a_service_the_page_says_how_to_get_one(captions, admin):
    assert "No translation service is set up" in client_of(admin).get(PAGE).text


def test_nothing_is_sent_until_the_admin_has_seen_where_to(captions, admin, openai, run_jobs):
    client = client_of(admin)
    preview = client.post(PAGE, CHOICE).text
    assert "will be sent to 127.0.0.1" in preview
    assert (run_jobs(), openai.requests) == ([], [])

    client.post(PAGE, CHOICE | {"confirm": ""})
    [job] = run_jobs()
    page = client.get(PAGE).text
    assert "translated into German: 3" in page
    assert KEY not in f"{preview}{page}{job.arguments}"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"service": "local:/some/folder"}, "no translation service"),
        ({"language": "en"}, "two different languages"),
        ({"language": "German"}, "lower-case code"),
        ({"source_language": "fr"}, "no captions in French"),
    ],
)
def test_the_api_explains_what_it_cannot_start(captions, admin, openai, body, cause):
    body = {"service": "openai", "language": "de"} | body
    refusal = api_of(admin).post(API, body, "application/json")
    assert refusal.status_code == 400
    assert cause in refusal.json()["detail"]


def test_a_correction_keeps_the_machines_wording_as_a_revision(captions, admin, openai, translate):
    translate()
    client, url = client_of(admin), f"{PAGE}de/{captions[0].pk}/"
    assert "RAIN, WIND" in client.get(url).text
    client.post(url, {"text": "Es regnet", "answer-sounds": "Regen", "answer-location": "Straße"})
    translation = captions[0].translations.get()
    assert (translation.words, translation.answers["sounds"]) == ("es regnet", "Regen")
    assert translation.revisions.get().text == "RAIN FALLS"
    assert "Es regnet" in client.get(f"{PAGE}de/", {"state": "corrected"}).text


def test_a_clips_page_offers_only_corrections_that_can_be_made(captions, admin, openai, translate):
    translate()
    clip, link = captions[0].clip, f"{PAGE}de/{captions[0].pk}/"
    page = reverse("supervision:clip", args=["ward", clip.pk])
    assert link in client_of(admin).get(page).text
    admin.project.clips.update(state=Clip.State.PRIVATE)
    assert link not in client_of(admin).get(page).text


def test_the_api_lists_by_state_and_takes_a_missing_translation(captions, admin, openai, translate):
    api = api_of(admin)

    def found(**query):
        return [row["id"] for row in api.get(f"{API}de/", query).json()["results"]]

    first, second, third = (caption.pk for caption in captions)
    saved = api.put(f"{API}de/{first}/", {"text": "Es regnet"}, "application/json").json()
    assert (saved["state"], saved["translation"]["text"]) == ("corrected", "Es regnet")
    assert found(state="missing") == [second, third]

    translate()
    captions[2].revise(text="A gate", answers={}, by=None)
    states = [found(state=state) for state in ("corrected", "machine", "outdated", "missing")]
    assert states == [[first], [second], [third], []]
    assert found(search="REGNET") == [first]


def test_deleting_a_language_asks_first_and_spares_the_originals(
    captions, admin, openai, translate
):
    translate()
    client = client_of(admin)
    assert "the translations into German" in client.get(f"{PAGE}de/delete/").text
    client.post(f"{PAGE}de/delete/", {"confirm": ""})
    assert list(admin.project.captions.order_by("id")) == captions


def test_deleting_spares_corrections_until_they_are_all_that_is_left(
    captions, admin, openai, translate
):
    translate()
    client, left = client_of(admin), admin.project.captions.filter(language="de")
    api_of(admin).put(f"{API}de/{captions[0].pk}/", {"text": "Es regnet"}, "application/json")
    for _twice in range(2):
        client.post(f"{PAGE}de/delete/", {"confirm": ""})
    assert [caption.text for caption in left.all()] == ["Es regnet"]
    assert f"{PAGE}de/delete/?checked" in client.get(PAGE).text
    client.post(f"{PAGE}de/delete/?checked", {"confirm": ""})
    assert not left.exists()


def test_another_service_replaces_all_but_the_corrections(
    captions, admin, openai, translate, run_jobs
):
    translate()
    Translation.objects.update(service="baidu")
    admin.project.captions.filter(language="de").update(text="Alt")
    api_of(admin).put(f"{API}de/{captions[0].pk}/", {"text": "Es regnet"}, "application/json")
    client = client_of(admin)
    assert "stay unless you replace them: 2." in client.post(PAGE, CHOICE).text
    preview = client.post(PAGE, CHOICE | {"replace": ""}).text
    assert "will be replaced: 2." in preview and "stay as they are: 1." in preview
    client.post(PAGE, CHOICE | {"replace": "", "confirm": ""})
    [job] = run_jobs()
    assert (job.result["translated"], job.result["replaced"]) == (2, 2)
    texts = [caption.translations.get().text for caption in captions]
    assert texts == ["Es regnet", "A DOOR", "A DOOR"]


def test_an_outdated_translation_is_left_out_until_a_person_confirms_it(
    captions, admin, openai, translate
):
    def counted():
        query = {"language": "de"}
        return api_of(admin).get("/api/v1/projects/ward/statistics/", query).json()["captions"]

    translate()
    original, client = captions[2], client_of(admin)
    original.revise(text="A door.", answers=original.answers, by=None)
    assert counted() == 2
    assert "the original has changed: 1." in client.get("/p/ward/translations/").text
    unchanged = {"text": "A DOOR", "answer-location": "STREET"}
    client.post(f"/p/ward/translations/de/{original.pk}/", unchanged)
    assert counted() == 3
    assert "the original has changed" not in client.get("/p/ward/translations/").text


def test_a_browsers_line_breaks_are_stored_as_any_others(captions, admin):
    typed = {"text": "Regen", "answer-sounds": "Regen\r\nWind"}
    client_of(admin).post(f"/p/ward/translations/de/{captions[0].pk}/", typed)
    assert captions[0].translations.get().answers["sounds"] == "Regen\nWind"
