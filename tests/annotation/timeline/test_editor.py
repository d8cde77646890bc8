"""A rater marks events in Chromium. All sound is generated."""

import pytest
from playwright.sync_api import expect

from annotation.models import Assignment
from tests.accessibility import serious_faults
from tests.annotation.rating.pages import media, pause
from tests.annotation.rating.working import set_rules
from tests.annotation.timeline.marking import (
    DRAWN,
    RECORDER,
    centre,
    drag,
    open_timeline,
    point_at,
    press,
    selected_span,
    set_span,
    timed_clip,
    touch,
    view_of,
)
from tests.clicks import CLICK_SECONDS
from tests.sites import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def near(*span, within=0.02):
    return pytest.approx(list(span), abs=within)


def stored_events(page, project):
    expect(page.locator("#closing")).to_be_visible()
    return {event["caption"]: event["spans"] for event in project.captions.get().events}


def test_events_are_marked_by_keyboard_alone(page_of, project, rater, tmp_path):
    timed_clip(project, tmp_path, 10, tones=[(1, 2), (4, 5), (7, 8.6)])
    page = open_timeline(page_of, rater)
    # An arrow moves by a fiftieth of the view.
    press(page, *["ArrowRight"] * 5, "t")  # It plays from here.
    wait_until(lambda: media(page, "media.currentTime") > 1.1)
    press(page, "Space", "Home", *["ArrowRight"] * 10, "t")
    page.keyboard.type("A low beep")
    press(page, "Enter", *["ArrowRight"] * 10, "a", "Space", "Home", *["ArrowRight"] * 25, "a")
    assert selected_span(page) == near(4, 5)

    press(page, "Alt+3", "Alt+3", "Alt+3", "Alt+2")
    assert selected_span(page) == near(4.02, 4.94, within=0.009)
    press(page, "Control+z", "Alt+5", "Delete")
    expect(page.locator(".timeline-span")).to_have_count(1)
    press(page, "Control+z")
    page.reload()  # Unsent work has the events.
    expect(page.locator(".timeline-span")).to_have_count(2)
    assert serious_faults(page) == []

    press(page, "Enter")
    page.keyboard.type("Three beeps sound in turn.")
    press(page, "Enter")
    expect(page.locator("#uncovered")).to_contain_text("0:07.0–0:08.6 is loud")
    press(page, "Alt+v", "Enter", "Enter")
    pause(page)
    press(page, "Enter")
    expect(page.locator("#unnamed")).to_be_visible()
    page.keyboard.type("A high beep")
    press(page, "Enter", "Enter")
    pause(page)
    press(page, "Enter")
    assert stored_events(page, project) == {
        "A low beep": [near(1, 2), near(4, 4.94)],
        "A high beep": [near(7, 8.6, within=0.06)],
    }

    press(page, "Alt+c")
    page.get_by_role("button", name="Three beeps").click()
    expect(page.locator(".timeline-span")).to_have_count(3)
    press(page, "Alt+6", "Delete", "Escape", "Enter")
    pause(page)
    press(page, "Enter")
    expect(page.locator("#uncovered")).to_contain_text("0:01.0–0:02.0")
    pause(page)
    press(page, "Enter")
    assert stored_events(page, project)["A low beep"] == [near(4, 4.94)]


def test_keys_pressed_while_it_plays_snap_back_to_the_sound(page_of, project, rater, tmp_path):
    timed_clip(project, tmp_path, 4, tones=[(0.8, 1.8)])
    page = open_timeline(page_of, rater)
    # From within the page, since the test's own process may be late by more than any rater.
    page.evaluate("""async () => {
      const media = document.querySelector("audio");
      await media.play();
      for (const time of [0.9, 1.9]) {
        while (media.currentTime < time) await new Promise(requestAnimationFrame);
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "t", altKey: true, bubbles: true}));
      }
    }""")  # noqa: E501
    assert selected_span(page) == near(0.8, 1.8)
    assert media(page, "media.paused")
    page.keyboard.type("A beep\n")
    assert not media(page, "media.paused")


def test_events_are_marked_by_touch(page_of, project, rater, tmp_path):
    timed_clip(project, tmp_path, 10, tones=[(0, 10), (3, 5)])
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
    page = open_timeline(page_of, rater, **phone)
    touch(page, (point_at(page, 0.1, ".timeline-new p"), point_at(page, 10.3, ".timeline-new p")))
    page.keyboard.insert_text("A hum")
    assert selected_span(page) == near(0, 10)
    touch(page, (point_at(page, 3.1), point_at(page, 6.5)))  # Inside the other.
    page.keyboard.insert_text("A beep")
    handle = centre(page.locator("[aria-current] [data-edge='1']").bounding_box())
    back = point_at(page, 6.5)[0] - point_at(page, 5.1)[0]
    touch(page, (handle, (handle[0] - back, handle[1])))
    assert selected_span(page) == near(3, 5)

    edge = page.locator(".timeline-span [data-edge='0']").first.bounding_box()
    grip = (edge["x"] + edge["width"] - 6, centre(edge)[1])  # Left of the clip's very start.
    touch(page, (grip, (grip[0] + 40, grip[1])))
    assert selected_span(page)[0] > 1
    page.get_by_role("button", name="Undo").tap()

    touch(page, (point_at(page, 4), point_at(page, 1)), (point_at(page, 6), point_at(page, 9)))
    assert view_of(page) == near(3.75, 2.5, within=0.1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Write the caption").tap()
    page.keyboard.insert_text("A beep sounds over a hum.")
    page.get_by_role("button", name="Submit").tap()
    assert stored_events(page, project) == {"A hum": [near(0, 10)], "A beep": [near(3, 5)]}


def test_dragging_an_edge_does_not_rewind(page_of, project, rater, tmp_path):
    timed_clip(project, tmp_path, 60)
    page = open_timeline(page_of, rater)
    drag(page, point_at(page, 10), point_at(page, 20))
    page.mouse.click(*point_at(page, 30))
    press(page, "Space")
    wait_until(lambda: media(page, "media.currentTime") > 30.1)
    media(page, "media.onseeking = () => (window.hasSought = true)")
    x, y = centre(page.locator("[data-edge='0']").first.bounding_box())
    drag(page, (x, y), (x - 50, y))
    assert selected_span(page)[0] < 8
    assert not media(page, "media.paused || window.hasSought")
    lane = ".timeline-lane .timeline-track"
    drag(page, point_at(page, 25, lane), point_at(page, 15, lane))
    assert selected_span(page)[1] == pytest.approx(25, abs=0.1)
    expect(page.locator(".timeline-span")).to_have_count(1)  # They overlapped, so they are one.


@pytest.mark.parametrize(("seconds", "click"), [(10, 6.543), (3600, 3512.345)])
def test_marks_and_playback_are_exact(page_of, project, rater, tmp_path, seconds, click):
    timed_clip(project, tmp_path, seconds, [click], rate=8_000 if seconds > 60 else 44_100)
    page = open_timeline(page_of, rater, bypass_csp=True)
    page.mouse.click(*point_at(page, click))
    while True:
        # The rater drags from the click that is drawn, and misses it by three pixels.
        (share,) = page.locator(".timeline-picture").evaluate(DRAWN)
        start, length = view_of(page)
        x, y = point_at(page, start + share * length)
        drag(page, (x + 3, y), (x + 16, y))
        assert abs(selected_span(page)[0] - click) <= 0.02, length
        if length <= 10:  # The picture is right by itself too, with no snapping.
            assert abs(start + share * length - click) <= 0.02
        if length == 0.5:
            break
        press(page, "Control+z")
        page.mouse.click(*point_at(page, click))
        press(page, *"+++")
        view_of(page)

    page.mouse.click(*point_at(page, click))
    closest = view_of(page)
    press(page, "Alt+2", "Alt+4")  # To hear an edge moves neither the view nor the position.
    page.wait_for_timeout(300)
    assert view_of(page) == closest
    assert media(page, "media.currentTime") == pytest.approx(click, abs=0.002)

    span = (click - 0.7, click + 0.3)
    set_span(page, *span)
    page.reload()
    page.evaluate(RECORDER)
    expect(page.locator(".timeline-span")).to_be_attached()
    press(page, "Alt+6", "Alt+p")
    heard = page.wait_for_function("window.excerpts[0]").json_value()
    assert heard["seconds"] == pytest.approx(1, abs=0.005)
    assert heard["clicks"] == near(0.7, within=CLICK_SECONDS / 2)
    assert media(page, "media.currentTime") == pytest.approx(span[1], abs=0.001)

    # Ordinary playback from a position is in step with the picture too.
    media(page, "meter.context.createMediaElementSource(media).connect()")
    media(
        page, f"new Promise((done) => {{ media.onseeked = done; media.currentTime = {span[0]} }})"
    )
    press(page, "Alt+k")
    wait_until(lambda: media(page, "media.currentTime") > span[1])
    media(page, "media.pause()")
    assert page.wait_for_function("window.excerpts[1]").json_value()["clicks"] == near(0.7)


def test_a_span_stops_on_time_while_the_page_is_busy(page_of, project, rater, tmp_path):
    timed_clip(project, tmp_path, 14, [9.9, 10.5, 10.83])
    page = open_timeline(page_of, rater, bypass_csp=True)
    drag(page, point_at(page, 2), point_at(page, 4))
    set_span(page, 9.5, 10.8)  # Across two of the chunks in which the file is fetched.
    page.reload()
    page.evaluate(RECORDER)
    expect(page.locator(".timeline-span")).to_be_attached()
    press(page, "Alt+6", "Alt+p")
    page.wait_for_function("document.querySelector('.timeline-time').textContent > '0:09.50'")
    page.evaluate("for (const end = Date.now() + 1500; Date.now() < end; );")
    heard = page.wait_for_function("window.excerpts[0]").json_value()
    assert heard["seconds"] == pytest.approx(1.3, abs=0.005)
    assert heard["clicks"] == near(0.4, 1, within=0.005)


def test_a_timed_draft_comes_as_events_after_listening(page_of, project, rater, tmp_path):
    timed_clip(project, tmp_path, 1, tones=[(0.2, 0.8)])
    drafted = [{"caption": "<b>A beep</b>", "spans": [[0.2, 0.8]]}]
    page = open_timeline(page_of, rater)
    set_rules(project, show_drafts=True)
    Assignment.objects.update(draft_events=drafted, condition=Assignment.Condition.DRAFTED)
    page.reload()
    expect(page.locator("#draft-waiting")).to_be_visible()
    expect(page.locator(".timeline-span")).to_have_count(0)
    press(page, "Space")
    expect(page.locator(".timeline-caption")).to_have_value("<b>A beep</b>")
    press(page, "Alt+w")
    expect(page.locator(".timeline-span")).to_have_count(0)
    press(page, "Alt+u", "Alt+6", "Shift+ArrowRight", "Escape", "Enter")
    page.keyboard.type("Something beeps once.\n")
    assert stored_events(page, project)["<b>A beep</b>"][0][1] > 0.8
