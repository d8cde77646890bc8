import subprocess
import sys

import pytest


@pytest.mark.slow
def test_a_worker_knows_every_job_kind_without_loading_the_pages():
    code = (
        "import django; django.setup(); from projects.jobs.kinds import JOB_KINDS;"
        "known = set(JOB_KINDS); import webapp.urls; print(sorted(set(JOB_KINDS) - known))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"
