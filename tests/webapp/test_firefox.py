"""The rater's and the evaluator's work in the system's Firefox, which Playwright cannot drive."""

import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from evaluation.models import Sheet
from tests.annotation.rating.working import ANSWERS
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


def listen(firefox, member, server, path):
    firefox.navigate(f"{server.url}/sign-in/")
    firefox.add_cookie({"name": "sessionid", "value": client_of(member).cookies["sessionid"].value})
    firefox.navigate(server.url + path)
    wait_for(firefox, "Heard")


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
