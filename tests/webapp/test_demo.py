import pytest
from django.test import Client
from django.urls import reverse

from annotation.models import Caption
from annotation.rating.assigning import next_assignment
from evaluation.studies.kinds import KINDS
from evaluation.studies.sheets import next_sheet
from projects.models import Job
from projects.people.members import create_user
from webapp.navigation import SECTIONS


@pytest.mark.slow
def test_the_demo_gives_every_page_something_to_show(
    transactional_db, settings, tmp_path, run_jobs
):
    settings.MEDIA_ROOT = tmp_path
    owner, client = create_user("owner", is_site_admin=True), Client()
    client.force_login(owner)
    assert "Fill a demo project" in client.get("/").text
    client.post("/demo/")
    Job.objects.filter(kind="demo").update(arguments={"clips": 30, "epochs": 1})
    run_jobs()

    actor = owner.memberships.get(project__slug="demo")
    project = actor.project
    assert set(project.captions.values_list("origin", flat=True)) == {Caption.Origin.GENERATED}
    assert project.systems.count() == 2
    assert {study.analysis["all"]["kind"] for study in project.studies.all()} == set(KINDS)
    report = client.get(reverse("reports:page", args=[project.slug, project.reports.get().pk]))
    written = report.getvalue().decode()
    assert all(words in written for words in ("Mean", "Bradley–Terry", "<mark>", "Provisional"))
    for _, pages in SECTIONS:
        for route in (route for tab in pages for route in (tab.route, *tab.also)):
            page = client.get(reverse(route, args=[project.slug]), follow=True).text
            assert "captions and ratings are generated" in page
            assert 'class="empty"' not in page or route == "headphones:results", route
    assert next_assignment(actor=actor)
    assert next_sheet(actor=actor)

    actor = owner.memberships.get(project__is_timed=True)
    page = client.get(reverse("scoring:leaderboard", args=[actor.project.slug]), follow=True).text
    assert all(words in page for words in ("ratings are generated", "Overlap F1", "match:exact"))
    study = actor.project.studies.get()
    assert study.is_timed
    assert study.analysis["all"]["ranking"][0]["system"] == "generated-knows-when"
    assert next_assignment(actor=actor)
    assert next_sheet(actor=actor)
