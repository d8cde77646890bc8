from collections import Counter

import pytest

from earmark.errors import InputError
from evaluation.models import Item, Study
from evaluation.studies.sheets import next_sheet
from evaluation.studies.shown_text import blinding_methods, shown_text
from projects.models import Clip
from tests.evaluation.studies.judging import make_study, make_systems
from tests.factories import api_of, client_of


def items(study):
    return Item.objects.filter(study_clip__study=study)


def test_a_sample_with_any_number_of_systems_and_references(admin):
    systems = make_systems(admin, clips=6, names="abc")
    study = make_study(admin, systems, clips=4, references_shown=2)
    assert Counter(item.system for item in items(study)) == {"a": 4, "b": 4, "c": 4, "human": 8}


def test_later_changes_do_not_reach_an_open_study(admin, systems):
    study = make_study(admin, systems)
    before = list(items(study).values_list("system", "text"))
    admin.project.captions.first().revise(text="Something else", answers={}, by=None)
    systems[0].captions.update(text="Something else")
    assert list(items(study).values_list("system", "text")) == before


def test_a_study_shows_the_marks_that_were_shared_when_it_opened(admin, systems):
    text = "A dog barks. Rain falls."
    systems[0].captions.update(text=text)
    alone, beside_people = (make_study(admin, systems, references_shown=n) for n in (0, 3))
    assert shown_text(beside_people, text) == "a dog barks rain falls"
    assert shown_text(alone, text) == shown_text(Study(), text) == "a dog barks\nrain falls"
    warned = ["may have revealed" in " ".join(blinding_methods(each)) for each in (alone, Study())]
    assert warned == [False, True]


def test_clips_that_cannot_be_judged_are_not_drawn(admin, systems):
    private, silent, uncaptioned, *good = admin.project.clips.order_by("id")
    Clip.objects.filter(pk=private.pk).update(state=Clip.State.PRIVATE)
    Clip.objects.filter(pk=silent.pk).update(audio="")
    uncaptioned.system_captions.all().delete()
    assert {each.clip for each in make_study(admin, systems).clips.all()} == set(good)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"clips": 7}, "from 1 to 6 clips"),
        ({"each_score_once": True, "references_shown": 2}, "needs 4 captions"),
        ({"check_decoys": True, "clips": 1}, "two or more clips"),
        ({"scale": [{"en": "only"}]}, "two or more scores"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(admin, systems, design, cause):
    with pytest.raises(InputError, match=cause):
        make_study(admin, systems, **design)
    assert not Study.objects.exists()


def test_systems_of_different_languages_cannot_share_a_study(admin):
    systems = make_systems(admin, clips=2, names="ab")
    systems[1].language = "zh"
    with pytest.raises(InputError, match="must share"):
        make_study(admin, systems)


def test_the_api_opens_closes_and_reopens(admin, evaluator, outsider, systems):
    api, url = api_of(admin), "/api/v1/projects/ward/studies/"
    foreign = make_systems(outsider, clips=1)[0]
    refused = api.post(url, {"name": "x", "systems": [foreign.pk]}, "application/json")
    assert (refused.status_code, Study.objects.count()) == (400, 0)

    body = {"name": "x", "systems": [systems[0].pk], "sample": 2}
    study = api.post(url, body, "application/json").json()
    assert study["progress"] == {"clips": 2, "done": 0, "wanted": 6}
    assert api.get(url).json()["results"] == [study]
    api.post(f"{url}{study['id']}/close/")
    assert next_sheet(actor=evaluator) is None
    api.post(f"{url}{study['id']}/reopen/")
    assert next_sheet(actor=evaluator)


def test_edited_labels_reach_evaluators_in_their_language_and_later_studies(
    admin, evaluator, systems
):
    client, study = client_of(admin), make_study(admin, systems)
    words = {"question_en": "Is it true?", "labels_en": "1 No\n4: Yes", "labels_zh": "1、不对"}
    words = {f"criterion1-{field}": text for field, text in words.items()}
    client.post(f"{study.get_absolute_url()}wording/", words)
    sheet = api_of(evaluator).post(
        "/api/v1/projects/ward/sheets/", headers={"Accept-Language": "zh-CN"}
    )
    assert sheet.json()["scale"] == ["不对", "", "", "Yes"]

    assert 'value="Is it true?"' in client.get("/p/ward/studies/new/").text
