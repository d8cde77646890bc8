from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone, translation

from earmark.errors import InputError
from projects.jobs.attempts import MAX_INTERRUPTIONS, JobAttempt
from projects.jobs.kinds import JobKind, cancel_job, resume_job
from projects.jobs.worker import sweep
from projects.models import Job, Member, Worker
from tests.factories import client_of

COUNTING = JobKind("counting", "Counting", f"{__name__}.count")
PAID = JobKind("paid", "Paid", f"{__name__}.count", unique_by=("step",))


def count(job, progress):
    if job.arguments.get("refuse"):
        raise InputError("%(name)s has no sound track.", name="a.mp4")
    if path := job.arguments.get("write_to"):
        Path(path).write_text("1, 2, 3")
    progress("Counting", 0, 10 // job.arguments.get("step", 1))
    return {"attempt": job.attempt}


def fall_silent():
    Job.objects.update(heard_at=timezone.now() - timedelta(minutes=5))


def test_a_message_that_arrives_twice_runs_the_job_once(admin):
    job = COUNTING.start(admin)
    assert JobAttempt.claim(job.pk)
    assert JobAttempt.claim(job.pk) is None


def test_a_failure_is_explained_in_the_language_of_whoever_started_it(admin, run_jobs):
    with translation.override("zh-hans"):
        COUNTING.start(admin, refuse=True)
    assert run_jobs(may_fail=True)[0].error == "a.mp4 没有音轨。"


def test_a_bug_fails_the_job_and_names_itself(admin, run_jobs):
    COUNTING.start(admin, step=0)
    assert "ZeroDivisionError" in run_jobs(may_fail=True)[0].error


def test_a_job_that_fills_the_disk_says_so(admin, run_jobs):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    COUNTING.start(admin, write_to="/dev/full")
    assert "disk is full" in run_jobs(may_fail=True)[0].error


def test_a_cancelled_job_stops_and_can_be_resumed(admin, run_jobs):
    job = COUNTING.start(admin)
    attempt = JobAttempt.claim(job.pk)
    attempt.run(lambda *progress: cancel_job(actor=admin, job=job))
    job.refresh_from_db()
    assert (job.state, job.result) == ("cancelled", None)
    resume_job(actor=admin, job=job)
    assert run_jobs()[0].result == {"attempt": 2}


def test_an_attempt_taken_for_dead_cannot_finish_the_job(admin, run_jobs):
    job = COUNTING.start(admin)
    slow = JobAttempt.claim(job.pk)
    sweep()
    assert slow.beat()
    fall_silent()
    sweep()
    assert not slow.beat()
    slow.run()
    assert run_jobs()[0].result == {"attempt": 2}


def test_a_job_that_keeps_dying_fails(admin):
    job = COUNTING.start(admin)
    for _ in range(MAX_INTERRUPTIONS):
        assert JobAttempt.claim(job.pk)
        fall_silent()
        sweep()
    job.refresh_from_db()
    assert job.state == "failed"
    assert "kept dying" in job.error


@pytest.mark.parametrize(("silence", "warns"), [(1, False), (60, True)])
def test_the_page_says_when_no_worker_runs(admin, silence, warns):
    heard_at = timezone.now() - timedelta(seconds=silence)
    Worker.objects.create(name="worker", queue="short", heard_at=heard_at)
    page = client_of(admin).get(COUNTING.start(admin).get_absolute_url())
    assert ("No worker is running" in page.text) == warns


def test_paid_work_runs_once_at_a_time_also_if_an_old_job_is_resumed(admin):
    old = PAID.start(admin, step=1)
    PAID.start(admin, step=2)
    with pytest.raises(InputError, match="already under way"):
        PAID.start(admin, step=1, refuse=False)
    cancel_job(actor=admin, job=old)
    PAID.start(admin, step=1)
    with pytest.raises(InputError, match="already under way"):
        resume_job(actor=admin, job=old)


def test_a_command_takes_over_the_paid_work_of_one_that_was_killed(project):
    killed, again = (PAID.start(Member.operator(project), step=1) for _ in range(2))
    assert list(Job.objects.values_list("pk", "state")) == [
        (again.pk, "queued"),
        (killed.pk, "cancelled"),
    ]


def test_the_pages_buttons_cancel_and_resume(admin):
    job, client = COUNTING.start(admin), client_of(admin)
    for action, state in (("cancel", "cancelled"), ("resume", "queued")):
        client.post(f"/p/ward/jobs/{job.pk}/{action}/")
        assert Job.objects.get().state == state
