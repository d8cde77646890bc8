import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not Path("/proc/self/autogroup").exists(), reason="this kernel does not schedule by session"
)

GIVE_WAY = """
import os
from projects.priority import take_low_priority
take_low_priority()
print(os.nice(0), open("/proc/self/autogroup").read().split()[-1])
"""
TERMINAL = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {GIVE_WAY!r}])"


def priorities(program, **environment):
    inherited = {k: v for k, v in os.environ.items() if k != "EARMARK_LOW_PRIORITY_JOBS"}
    env = inherited | {"DJANGO_SETTINGS_MODULE": "webapp.settings"} | environment
    command = [sys.executable, "-c", program]
    printed = subprocess.check_output(command, env=env, start_new_session=True, text=True)
    return [int(niceness) for niceness in printed.split()]


def test_low_priority_slows_only_a_session_of_its_own():
    assert priorities(GIVE_WAY) == [19, 19]
    assert priorities(TERMINAL) == [19, 0]


def test_low_priority_can_be_turned_off():
    assert priorities(GIVE_WAY, EARMARK_LOW_PRIORITY_JOBS="off") == [os.nice(0), 0]
