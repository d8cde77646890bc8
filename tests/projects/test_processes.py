import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not Path("/proc/self/autogroup").exists(), reason="this kernel does not schedule by session"
)

GIVE_WAY = """
import os
from projects.processes import take_low_priority
take_low_priority()
print(os.nice(0), open("/proc/self/autogroup").read().split()[-1])
"""
TERMINAL = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {GIVE_WAY!r}])"


@pytest.mark.parametrize(
    ("program", "of_the_session"), [(GIVE_WAY, "19"), (TERMINAL, "0")], ids=["job", "terminal"]
)
def test_low_priority_slows_only_a_session_of_its_own(program, of_the_session):
    printed = subprocess.check_output(
        [sys.executable, "-c", program], start_new_session=True, text=True
    )
    assert printed.split() == ["19", of_the_session]
