import io

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.dataset import merges
from annotation.dataset.merges import export_merges, import_merges, merge_tags
from annotation.dataset.selection import select
from earmark.errors import InputError
from projects.models import Role
from tests.factories import api_of, client_of, make_member, make_project

TAGS = "/p/ward/tags/"


def counts(project):
    return {row.tag: row.count for row in select(project).describe().tags["sounds"]}


def merge(actor, *tags, into):
    merge_tags(actor=actor, language="en", question="sounds", tags=tags, into=into)


def test_ticked_tags_merge_and_undo_gives_back_the_old_counts(answered, admin):
    before, answers = counts(answered), list(answered.captions.values("answers"))
    client = client_of(admin)
    client.post(TAGS, {"action": "merge", "tag": ["footstep", "walking"]})
    assert counts(answered)["footstep"] == 3
    assert list(answered.captions.values("answers")) == answers

    change = reverse("dataset:merge", args=["ward", answered.tag_merges.get().pk])
    client.post(change, {"undo": ""})
    assert counts(answered) == before


def test_a_merge_that_another_overtakes_still_makes_no_cycle(answered, admin, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        merge(admin, "footstep", into="walking")
        return merges._combined(*arguments)

    monkeypatch.setattr(merges, "_combined", overtaken)
    merge(admin, "walking", into="footstep")
    assert export_merges(answered) == [("en", "sounds", "walking", "footstep")]


def test_undoing_a_tag_takes_back_its_last_step_only(answered, admin):
    merge(admin, "walking", into="footstep")
    before = counts(answered)
    merge(admin, "footstep", "door", into="Indoors")
    client_of(admin).post(TAGS, {"undo": "Indoors"})
    assert counts(answered) == before


def test_a_merge_can_be_pointed_elsewhere(answered, admin):
    merge(admin, "walking", into="rain")
    change = reverse("dataset:merge", args=["ward", answered.tag_merges.get().pk])
    client_of(admin).post(change, {"into": "Footsteps"})
    assert export_merges(answered) == [("en", "sounds", "walking", "Footsteps")]
    assert (counts(answered)["Footsteps"], counts(answered)["rain"]) == (3, 1)


def test_one_tag_without_a_name_is_no_merge(answered, admin):
    refusal = client_of(admin).post(TAGS, {"action": "merge", "tag": "rain"})
    assert "Tick two or more" in refusal.text


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[st.sampled_from(["rain", "Rain", "door", "car"])] * 2), max_size=7))
def test_the_latest_merge_always_holds_and_none_loops(admin, steps):
    admin.project.tag_merges.all().delete()
    for tag, into in steps:
        merge(admin, tag, into=into)
        tagger = select(admin.project).tagger("sounds")
        assert tagger.key(tag) == tagger.key(into)


def test_the_table_moves_to_another_project(answered, admin):
    merge(admin, "walking", "=a1", into="-steps, 脚步")
    table = io.BytesIO(client_of(admin).get("/p/ward/tags/merges.csv").getvalue())
    assert b"'=a1" in table.getvalue()

    other = make_member(make_project("other"), Role.ADMIN)
    for _ in range(2):
        table.seek(0)
        client_of(other).post("/p/other/tags/merges/", {"file": table})
        assert export_merges(other.project) == export_merges(answered)


def test_a_typed_table_needs_no_language(admin, tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text("My merges\n\nQuestion;Tag;Merged into\nSounds; 讲话声 ;说话声\n", "gb18030")
    import_merges(actor=admin, path=path)
    assert export_merges(admin.project) == [("en", "sounds", "讲话声", "说话声")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("en,smells,a,b", "no question smells"),
        ("English,sounds,a,b", "not a language code"),
        ("en,sounds,a,", "needs both"),
        (f"en,sounds,a,{'b' * 201}", "at most 200"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(admin, tmp_path, row, cause):
    path = tmp_path / "merges.csv"
    path.write_text(f"language,question,tag,into\nen,sounds,x,y\n{row}\n")
    with pytest.raises(InputError, match=f"merges.csv, row 3: .*{cause}"):
        import_merges(actor=admin, path=path)
    assert not admin.project.tag_merges.exists()


def test_only_admins_merge(rater):
    with pytest.raises(PermissionDenied):
        merge(rater, "a", into="b")


def test_the_api_merges_lists_and_undoes(answered, admin):
    api, url = api_of(admin), "/api/v1/projects/ward/tag-merges/"
    body = {"question": "sounds", "tags": ["automobile"], "into": "car"}
    assert api.post(url, body, "application/json").status_code == 204
    [row] = api.get(url).json()["results"]
    assert "automobiles" not in counts(answered)
    assert api.delete(f"{url}{row['id']}/").status_code == 204
    assert "automobiles" in counts(answered)
