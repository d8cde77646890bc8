"""The rater's timeline in Chromium, with a generated five-minute clip and 100 spans.

"Ready" runs from the start of navigation until all spans and the detailed waveform are painted.
The baseline is the same clip on the page of a project that is not timed. Frames are counted
while the mouse moves on every frame, and the baseline is the same movement over no timeline.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from tests.clicks import write_clicks
from tests.sites import Site

SECONDS, EVENTS, SPANS = 300, 20, 100
TONES = [(3 * n + 0.5, 3 * n + 2.5) for n in range(SPANS)]
WORK = {
    "caption": "",
    "answers": {},
    "events": [{"caption": f"Tone {n}", "spans": TONES[n::EVENTS]} for n in range(EVENTS)],
}
READY = f"""
localStorage.setItem("earmark:autoplay", "off");
window.ready = (async () => {{
  const has = (selector) => document.querySelectorAll(selector).length;
  const isAnalysed = () => performance.getEntries().some(({{ name }}) => name.endsWith("/analysis/"));
  const isReady = () => has(".timeline") ? has(".timeline-span") === {SPANS} && isAnalysed() : has("audio");
  while (!isReady()) await new Promise(requestAnimationFrame);
  for (const _frame of [1, 2]) await new Promise(requestAnimationFrame);
  return performance.now();
}})();"""  # noqa: E501
KEEP = """(work) => localStorage.setItem(
  `earmark:draft:${document.getElementById("rating").dataset.owner}:1`, JSON.stringify(work))"""
COUNT = """() => {
  const frames = (window.frameTimes = []);
  const count = (time) => frames === window.frameTimes && frames.push(time) && requestAnimationFrame(count);
  requestAnimationFrame(count);
}"""  # noqa: E501


def make(media):
    """A timed project and one that is not, with the session of a rater in each."""
    from tests.factories import client_of, make_clip, make_member, make_project  # Needs Django.

    sessions = {}
    for slug in ("timed", "plain"):
        project = make_project(slug, is_generated=True, is_timed=slug == "timed")
        make_clip(project, media=Path(media))
        sessions[slug] = client_of(make_member(project, "rater")).cookies["sessionid"].value
    return sessions


def open_page(browser, site, slug, session):
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    context.add_init_script(READY)
    page = context.new_page()
    page.goto(f"{site.url}/p/{slug}/rate/")
    page.wait_for_selector("#work")
    return page


def time_loads(page, rounds):
    times = []
    for _round in range(rounds):
        page.goto(page.url)
        times.append(page.evaluate("window.ready"))
    return f"{statistics.median(times):.0f} ms | {max(times):.0f} ms"


def time_drag(page, selector, steps, pixels=300):
    page.locator(selector).first.hover()
    box = page.locator(selector).first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(COUNT)
    markup, before = page.inner_html(".timeline"), busy()
    for step in range(1, steps + 1):
        page.mouse.move(x + pixels * step / steps, y)
    frames, spent = page.evaluate("window.frameTimes"), busy() - before
    assert (page.inner_html(".timeline") != markup) == selector.startswith(".timeline")
    page.mouse.up()
    rate = 1000 * (len(frames) - 1) / (frames[-1] - frames[0])
    return f"{rate:.1f} | {1000 * spent / steps:.1f} ms"


@click.command(help=__doc__)
@click.option("--rounds", default=7)
@click.option("--steps", default=180)
def main(rounds, steps):
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder) / "home") as site,
        sync_playwright() as playwright,
    ):
        media = write_clicks(Path(folder) / "tones.wav", SECONDS, tones=TONES, rate=44_100)
        sessions = site.call("benchmarks.timeline.make", media=str(media))
        site.serve("--no-workers")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, plain = (open_page(browser, site, *each) for each in sessions.items())
        page.evaluate(KEEP, WORK)  # As unsent work, for the first assignment.
        print("| Ready | Median | Slowest |\n|---|--:|--:|")
        print(f"| Without a timeline | {time_loads(plain, rounds)} |")
        plain.close()
        print(f"| Timeline | {time_loads(page, rounds)} |")
        print("\n| Dragging | Frames a second | Main thread's CPU time a move |\n|---|--:|--:|")
        print(f"| Nothing | {time_drag(page, '.masthead-row', steps)} |")
        end = ".timeline-span [data-edge='1']"
        print(f"| A span's end | {time_drag(page, end, steps)} |")
        print(f"| A span | {time_drag(page, '.timeline-span', steps)} |")
        page.get_by_role("button", name="Zoom in").click(click_count=2)
        print(f"| The waveform | {time_drag(page, '.timeline-overview', steps)} |")
        page.get_by_role("button", name="Spectrogram").click()
        print(f"| The spectrogram | {time_drag(page, '.timeline-overview', steps, -300)} |")


if __name__ == "__main__":
    main()
