from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext_noop

from evaluation.models import Leaderboard, Report
from projects.jobs.kinds import JobKind
from projects.models import Member, Role

REPORT = JobKind("report", gettext_noop("Report"), "evaluation.reports.writing.write")


@transaction.atomic
def start_report(*, actor: Member, leaderboard: Leaderboard) -> Report:
    """Creates a report and queues the job that writes it, in the active language."""
    actor.require(Role.ADMIN)
    project = actor.project
    report = project.reports.create(leaderboard=leaderboard, title=str(leaderboard))
    page = reverse("reports:list", args=[project.slug])
    report.job = REPORT.start(actor, subject=report.title, page=page, report=report.pk)
    report.save()
    return report
