"""The rater's and the evaluator's work in the system's Firefox, which Playwright cannot drive."""

import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from evaluation.models import Sheet
from tests.annotation.rating.working import ANSWERS
from tests.annotation.timeline.marking import timed_clip
from tests.evaluation.studies.judging import make_study, make_systems
from tests.evaluation.studies.test_judge_page import stored_scores
from tests.factories import client_of, make_clip
from tests.sites import free_port

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("needs Firefox on the PATH")
    firefox = Marionette(
        bin=executable,
        port=free_port(),
        headless=True,
        gecko_log=str(tmp_path_factory.mktemp("firefox") / "log"),
        prefs={"media.autoplay.default": 0},
    )
    firefox.start_session()
    yield firefox
    firefox.cleanup()


def listen(firefox, member, server, path, until="Heard"):
    firefox.navigate(f"{server.url}/sign-in/")
    firefox.add_cookie({"name": "sessionid", "value": client_of(member).cookies["sessionid"].value})
    firefox.navigate(server.url + path)
    wait_for(firefox, until)


def wait_for(firefox, text):
    Wait(firefox, 30).until(lambda _: text in firefox.find_element(By.TAG_NAME, "main").text)


def type_lines(firefox, *lines):
    for line in lines:
        firefox.actions.sequence("key", "keyboard").send_keys(line + Keys.RETURN).perform()


def test_a_clip_is_heard_and_rated(firefox, live_server, project, rater):
    make_clip(project)
    listen(firefox, rater, live_server, "/p/ward/rate/")
    type_lines(firefox, *ANSWERS.values(), "A dog barks.")
    wait_for(firefox, "That is all for now")
    assert list(project.captions.values_list("text", "answers")) == [("A dog barks.", ANSWERS)]


def test_a_sheet_is_heard_and_scored(firefox, live_server, admin, evaluator):
    make_study(admin, make_systems(admin, clips=6), clips=1)
    listen(firefox, evaluator, live_server, "/p/ward/judge/")
    type_lines(firefox, "1234")
    wait_for(firefox, "That is all for now")
    assert stored_scores(Sheet.objects.get()) == [1, 2, 3, 4]


# For each buffer that is queued, when its first loud sample sounds, and for how long it plays.
QUEUED = """
const { start } = AudioBufferSourceNode.prototype;
window.queued = [];
AudioBufferSourceNode.prototype.start = function (when, offset, duration) {
  const loud = this.buffer.getChannelData(0).findIndex((sample) => Math.abs(sample) > 0.05);
  window.queued.push([loud / this.buffer.sampleRate - offset, duration]);
  start.call(this, when, offset, duration);
};"""


def test_events_are_marked_and_played(firefox, live_server, project, rater, tmp_path):
    timed_clip(project, tmp_path, 25, tones=[(22, 23)])
    firefox.set_window_rect(width=1280, height=900)
    listen(firefox, rater, live_server, "/p/ward/rate/", until="New event")
    firefox.execute_script(QUEUED, sandbox=None)
    analysed = "return performance.getEntries().some(({name}) => name.endsWith('/analysis/'))"
    Wait(firefox, 30).until(lambda _: firefox.execute_script(analysed))
    picture = firefox.find_element(By.CSS_SELECTOR, ".timeline-picture")
    start, end = (round((time / 25 - 0.5) * picture.rect["width"]) for time in (22.1, 23.1))
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(start, 0, origin=picture).pointer_down()
    mouse.pointer_move(end, 0, origin=picture).pointer_up().perform()
    type_lines(firefox, "A beep")
    firefox.actions.sequence("key", "keyboard").send_keys("1").perform()
    queued = Wait(firefox, 30).until(
        lambda _: firefox.execute_script("return window.queued[0]", sandbox=None)
    )
    assert queued == pytest.approx([0.02, 0.6], abs=0.006)  # From 20 ms before the tone.
    type_lines(firefox, "", "Something beeps once.")
    wait_for(firefox, "That is all for now")
    spans = [pytest.approx([21.98, 23], abs=0.01)]
    assert project.captions.get().events == [{"caption": "A beep", "spans": spans}]
