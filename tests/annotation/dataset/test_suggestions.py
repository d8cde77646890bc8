import pytest

from annotation.dataset.merges import export_merges
from annotation.dataset.suggestions import open_suggestions
from earmark.errors import InputError
from earmark.text import embeddings
from tests.factories import api_of, client_of

TAGS, API = "/p/ward/tags/", "/api/v1/projects/ward/tag-suggestions/"


@pytest.fixture
def sentence_model():
    try:
        embeddings.load(embeddings.configured_model())
    except InputError as error:
        pytest.skip(str(error))


@pytest.mark.slow
def test_a_real_model_suggests_synonyms_until_dismissed(answered, admin, run_jobs, sentence_model):
    api = api_of(admin)
    assert api.post(API).status_code == 202
    run_jobs()
    [suggestion] = api.get(API).json()["results"]
    assert (suggestion["tag"], suggestion["into"]) == ("automobiles", "car")
    assert not answered.tag_merges.exists()

    api.delete(f"{API}{suggestion['id']}/")
    client_of(admin).post(TAGS, {"action": "suggest"})
    assert run_jobs()[0].result == {"suggestions": 0}


def test_a_group_is_accepted_in_part_and_under_another_name(answered, admin):
    for tag in ("walking", "rain"):
        answered.tag_suggestions.create(
            language="en", question="sounds", tag=tag, into="footstep", similarity=0.9
        )
    client = client_of(admin)
    assert 'name="head" value="footstep"' in client.get(TAGS).text
    client.post(TAGS, {"action": "accept", "head": "footstep", "tag": "walking", "into": "Steps"})
    assert [row[2:] for row in export_merges(answered)] == [
        ("footstep", "Steps"),
        ("walking", "Steps"),
    ]
    assert not open_suggestions(answered).exists()


@pytest.mark.slow
def test_without_the_model_the_page_says_why(answered, admin, run_jobs, monkeypatch, tmp_path):
    monkeypatch.setenv("EARMARK_EMBEDDING_MODEL", str(tmp_path))
    client = client_of(admin)
    client.post(TAGS, {"action": "suggest"})
    run_jobs(may_fail=True)
    assert "could not be loaded" in client.get(TAGS).text
