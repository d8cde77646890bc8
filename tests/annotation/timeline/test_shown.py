"""The timeline that only shows events, as review and Clip by clip include it."""

import pytest
from django.template import engines
from playwright.sync_api import expect

from tests.accessibility import serious_faults
from tests.annotation.timeline.marking import press
from tests.clicks import write_clicks
from tests.factories import make_clip

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PAGE = """{% extends "base.html" %}{% block head %}{% include "timeline/head.html" %}{% endblock %}
{% block content %}{% for shown in all %}
<div class="card">{% include "timeline/timeline.html" %}</div>{% endfor %}{% endblock %}"""
GROUPS = [
    {"name": "People", "events": [
        {"caption": "A <b>low</b> beep", "spans": [[1, 2], [4, 5]], "states": ["", "missed"]},
    ]},
    {"name": "qwen", "events": [
        {"caption": "A beep", "spans": [[1.4, 2.3]], "states": ["late"]},
        {"caption": "A dog barks", "spans": [[5.2, 5.9]], "states": ["invented"]},
    ]},
    {"name": "silent", "events": []},
]  # fmt: skip


def test_authors_are_shown_in_lanes_and_spans_play(page_of, project, admin, run_jobs, tmp_path):
    clip = make_clip(project, media=write_clicks(tmp_path / "a.wav", 6, tones=[(1, 2), (4, 5)]))
    url = f"/api/v1/projects/ward/clips/{clip.pk}/audio/"
    clips = [{"audio_url": url, "duration": 6, "peaks": list(clip.peaks)}, {"duration": None}]
    shown = [{"clip": each, "groups": GROUPS} for each in clips]
    html = engines["django"].from_string(PAGE).render({"all": shown, "LANGUAGE_CODE": "en"})
    page, asked = page_of(admin), []
    page.route("**/shown/", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    page.goto("/shown/")
    timeline, soundless = page.locator(".timeline").all()
    captions = ["A <b>low</b> beep", "A beep", "A dog barks", "No events"]
    for each in (timeline, soundless):
        expect(each.locator(".timeline-caption")).to_have_text(captions)
    expect(timeline.get_by_role("listitem")).to_have_text(["missed", "invented", "late"])
    assert asked == []
    assert serious_faults(page) == []

    timeline.locator(".timeline-body").focus()
    press(page, "ArrowDown", "ArrowDown", "ArrowDown")
    late = timeline.get_by_role("button", name="0:01.40–0:02.30 · A beep · qwen · late")
    expect(late).to_be_focused()
    press(page, "Enter")
    expect(timeline.locator(".timeline-time")).to_have_text("0:02.30")

    timeline.get_by_role("button", name="Spectrogram").click()
    expect(timeline.get_by_text("still preparing")).to_be_visible()
    with page.expect_response("**/spectrogram/") as tile:
        run_jobs()
    assert len(tile.value.body()) == 600 * 96
    expect(timeline.get_by_text("still preparing")).to_be_hidden()
