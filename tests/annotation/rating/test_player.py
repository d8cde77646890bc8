import math

import pytest
from playwright.sync_api import expect

from tests.annotation.rating.pages import media, open_rating, wait_for_clip, write
from tests.annotation.rating.working import set_rules
from tests.factories import make_clip, write_tone
from tests.shared import shared
from tests.sites import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def open_paused(page_of, rater):
    page = page_of(rater)
    page.add_init_script("localStorage.setItem('earmark:autoplay', 'off')")
    page.goto("/p/ward/rate/")
    wait_until(lambda: media(page, "media.readyState") == 4)
    return page


def point_at(page, share):
    box = page.locator(".player-waveform svg").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


@pytest.mark.slow
def test_a_clip_is_heard_only_once_its_end_and_the_rest_have_sounded(page_of, project, rater):
    set_rules(project, require_listening=True)
    make_clip(project, seconds=10)
    page = open_paused(page_of, rater)
    heard = page.get_by_text("Heard", exact=True)
    for _step in range(3):
        page.keyboard.press("Alt+0")
    write(page, "A tone sounds.")
    page.mouse.click(*point_at(page, 0.5))
    wait_until(lambda: media(page, "media.ended"))
    assert media(page, "media.playbackRate") == 2
    assert media(page, "media.played.start(0)") == pytest.approx(5, abs=0.05)
    page.keyboard.press("Enter")  # The click has left the focus in the caption.
    expect(page.get_by_role("alert")).to_contain_text("Listen to the whole clip")

    page.keyboard.press("Alt+r")
    expect(heard).to_be_visible(timeout=15_000)
    expect(page.get_by_role("alert")).to_be_hidden()
    page.reload()
    expect(heard).to_be_visible()


@pytest.mark.slow
def test_playing_all_but_the_last_moment_is_not_hearing_it(page_of, project, rater):
    make_clip(project, seconds=5)
    page = open_paused(page_of, rater)
    page.mouse.move(*point_at(page, 0))
    page.mouse.down()
    page.mouse.move(*point_at(page, 0.9))
    page.mouse.up()
    wait_until(lambda: media(page, "media.currentTime > 2"), every=0.02)
    wait_until(lambda: media(page, "media.currentTime < 2"), every=0.02)  # It has looped.
    assert not media(page, "media.paused")
    expect(page.get_by_text("Heard", exact=True)).to_be_hidden()
    page.keyboard.press("Alt+o")
    expect(page.get_by_text("Heard", exact=True)).to_be_visible()


def test_a_loop_is_marked_from_the_keyboard(page_of, project, rater):
    make_clip(project, seconds=8)
    page = open_paused(page_of, rater)
    for key in ("Alt+l", "Alt+o", "Alt+l", "Alt+o"):
        page.keyboard.press(key)
    wait_until(lambda: media(page, "media.currentTime > 3"), every=0.02)
    wait_until(lambda: media(page, "media.currentTime < 3"), every=0.02)
    assert media(page, "media.played.start(0)") == pytest.approx(2, abs=0.05)
    expect(page.locator("#answer-sounds")).to_have_value("")


def test_the_spectrogram_puts_a_tone_at_its_pitch(page_of, project, rater, tmp_path):
    make_clip(project, media=write_tone(tmp_path / "tone.wav", hertz=3000))
    page = open_paused(page_of, rater)
    page.keyboard.press("Alt+m")
    column = wait_until(
        lambda: page.locator("canvas").evaluate(
            """canvas => {
              const { data } = canvas.getContext("2d").getImageData(360, 0, 1, canvas.height);
              return data[3] ? [...data].filter((_, n) => n % 4 === 1) : null;
            }"""
        )
    )
    height = 1 - column.index(max(column)) / len(column)
    assert height == pytest.approx(math.log1p(3000 / 700) / math.log1p(11025 / 700), abs=0.015)


def test_the_next_clip_is_loaded_before_it_is_asked_for(page_of, project, rater):
    _first, second = make_clip(project), make_clip(project)
    page = page_of(rater)
    with page.expect_request_finished(lambda request: f"/clips/{second.pk}/" in request.url):
        page.goto("/p/ward/rate/")
    page.route("**/clips/**", lambda route: route.abort())
    write(page, "A tone sounds.")
    page.keyboard.press("Enter")
    wait_for_clip(page, second)
    expect(page.get_by_text("Heard", exact=True)).to_be_visible()


@pytest.mark.parametrize("show_video", [True, False])
@pytest.mark.slow
def test_video_is_sent_only_if_the_project_shows_it(page_of, project, rater, show_video):
    project.show_video = show_video
    project.save()
    assert make_clip(project, media=shared("media/rabbit320.webm")).video
    page = open_rating(page_of, rater)
    wait_until(lambda: media(page, "media.currentTime > 0"))
    fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert bool(media(page, "media.videoWidth")) == show_video
    assert show_video or not any("video" in address for address in fetched)
