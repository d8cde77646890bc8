import pytest
from django.test import Client

from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from projects.deletion import delete
from projects.files import stored_names
from projects.models import AuditEntry, Clip, Project, Role
from projects.people.members import create_user
from projects.setup.actions import change_project
from tests.factories import api_of, client_of, make_caption, make_clip, write_tone

FORM = {"name": "病房", "language": "zh", "scenes": "病房，走廊, hall", "raters_per_clip": 2}


@pytest.fixture
def site_admin(db):
    client = Client()
    client.force_login(create_user("owner", is_site_admin=True))
    return client


def test_a_new_project_has_scenes_questions_and_an_admin(site_admin):
    for _ in range(2):
        site_admin.post("/new/", FORM)
    project = Project.objects.get(slug="project-2")
    assert {scene.name for scene in project.scenes.all()} == {"病房", "走廊", "hall"}
    assert [q.key for q in project.questions.all()] == [
        "sounds",
        "sources",
        "qualities",
        "location",
    ]
    assert project.members.get().roles == list(Role)


def test_only_a_site_admin_creates_a_project_through_the_api(admin):
    body = {"slug": "car", "name": "Car", "language": "en", "scenes": ["road"]}
    client = api_of(admin)
    assert client.post("/api/v1/projects/", body, "application/json").status_code == 403
    admin.user.is_site_admin = True
    admin.user.save()
    assert client.post("/api/v1/projects/", body, "application/json").json()["scenes"] == ["road"]


def test_an_admin_edits_a_project_through_the_api(project, admin, rater):
    def patch(member, **body):
        return api_of(member).patch("/api/v1/projects/ward/", body, "application/json")

    assert patch(rater, name="Mine").status_code == 403
    assert patch(admin, scenes=["road"], language="zh").json()["scenes"] == ["road"]
    changed = patch(admin, name="Car").json()
    assert (changed["name"], changed["scenes"], changed["language"]) == ("Car", ["road"], "zh")
    make_clip(project, media=False, captions=["a door slams"])
    for refused in ({"slug": "car"}, {"language": "en"}, {"raters_per_clip": 0}):
        assert patch(admin, **refused).status_code == 400


def test_a_site_admin_sees_a_project_only_by_joining_it_on_the_record(project, site_admin):
    assert site_admin.get("/p/ward/audit/").status_code == 404
    site_admin.post("/p/ward/join/")
    assert "Joined as the site" in site_admin.get("/p/ward/audit/").text


def test_asking_for_more_raters_opens_slots(admin):
    clip = make_clip(admin.project)
    client_of(admin).post("/p/ward/settings/", FORM | {"raters_per_clip": 5})
    clip.refresh_from_db()
    assert clip.open_slots == 5


def test_saving_the_settings_unchanged_changes_nothing(admin):
    Project.objects.update(language="yue")
    admin.project.scenes.create(name="ward, night")
    client = client_of(admin)
    form = client.get("/p/ward/settings/").context["form"]
    assert client.post("/p/ward/settings/", form.initial).status_code == 302
    assert Project.objects.get().language == "yue"
    assert [scene.name for scene in admin.project.scenes.all()] == ["ward, night"]


def test_deleting_says_what_goes_and_asks_first(admin, rater, django_capture_on_commit_callbacks):
    for _ in range(3):
        make_caption(make_clip(admin.project), "A door slams.", member=rater)
    take_snapshot(actor=admin)
    client = client_of(admin)
    losses = dict(client.post("/p/ward/settings/delete/").context["losses"])
    assert {"clips": 3, "captions": 3, "snapshots": 1, "members": 2}.items() <= losses.items()
    assert Clip.objects.count() == 3
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/p/ward/settings/delete/", {"confirm": ""})
    assert not Project.objects.exists()
    assert list(stored_names("projects")) == []
    assert AuditEntry.objects.first().action == "Deleted"


def test_a_clip_in_a_snapshot_cannot_be_deleted(admin):
    clip = make_clip(admin.project, captions=["A door slams."])
    take_snapshot(actor=admin)
    with pytest.raises(InputError, match="depend on it: snapshots' copies"):
        delete(admin, clip, name=clip.name)


def test_duplicates_keep_their_files_until_the_last_goes(
    admin, tmp_path, django_capture_on_commit_callbacks
):
    tone = write_tone(tmp_path / "tone.wav")
    left = []
    for clip in [make_clip(admin.project, media=tone) for _ in range(2)]:
        with django_capture_on_commit_callbacks(execute=True):
            delete(admin, clip, name=clip.name)
        left.append(len(list(stored_names("projects"))))
    assert left == [2, 0]


def test_a_scene_typed_in_anothers_place_renames_it(admin, project):
    clip = make_clip(project, media=False, scene=project.scenes.create(name="car"))
    change_project(actor=admin, project=project, scenes=["bus"])
    assert project.scenes.get().clips.get() == clip
    assert project.scene_names == ["bus"]
    with pytest.raises(InputError, match="bus still has clips"):
        change_project(actor=admin, project=project, scenes=[])
