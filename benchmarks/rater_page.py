"""The rater's page in Chromium: from submit until the next clip can play, and the page's weight.

The clock starts at the Enter that submits, and stops when the next clip is on the page with
enough loaded to play. The baseline is the same page with its request for the clip ahead blocked.
Clips are copies of a generated ten-second tone, or of --media, each at an address of its own.
"""

import gzip
import shutil
import statistics
import tempfile
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from tests.sites import Site

TYPING_MS = 700  # Far less than a rater needs, so the next clip has no more time than in use.
STOPWATCH = """() => {
  const screen = document.querySelector(".player-screen");
  window.lap = new Promise((resolve) => {
    let start;
    addEventListener("keydown", (event) => (start ??= event.timeStamp), { capture: true });
    new MutationObserver((_changes, observer) => {
      observer.disconnect();
      const media = screen.firstElementChild;
      const stop = () => resolve(performance.now() - start);
      if (media.readyState >= media.HAVE_FUTURE_DATA) stop();
      else media.addEventListener("canplay", stop);
    }).observe(screen, { childList: true });
  });
}"""


def laps(page, rounds):
    for number in range(rounds):
        page.get_by_role("button", name="Write the caption").click()
        page.keyboard.insert_text(f"A machine hums, for time number {number}.")
        page.wait_for_timeout(TYPING_MS)
        page.evaluate(STOPWATCH)
        page.keyboard.press("Enter")
        yield page.evaluate("window.lap")


def weigh(page, url):
    """All script and style, with the spectrogram's, which is loaded only when asked for."""
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(url)
    with page.expect_response("**/spectrogram.js"):
        page.get_by_role("button", name="Spectrogram").click()
    kinds = ("script", "stylesheet")
    return [each.body() for each in responses if each.request.resource_type in kinds]


def open_page(browser, site, rater):
    context = browser.new_context()
    context.add_cookies([{"name": "sessionid", "value": rater["session"], "url": site.url}])
    return context.new_page()


def time_page(page, url, rounds, *, latency, blocked):
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.setBlockedURLs", {"urls": blocked})
    if latency:
        unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", unlimited | {"latency": latency})
    page.goto(url)
    times = list(laps(page, rounds))
    page.context.close()
    return f"{statistics.median(times):.0f} ms | {max(times):.0f} ms"


@click.command(help=__doc__)
@click.option("--clips", default=3707)
@click.option("--rounds", default=20)
@click.option("--media", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
def main(clips, rounds, media):
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder) / "home") as site,
        sync_playwright() as playwright,
    ):
        (rater,) = site.call(
            "benchmarks.rating_rows.make", slug="ward", clips=clips, rated=clips // 2, media=media
        )
        site.serve("--no-workers")
        url = f"{site.url}/p/ward/rate/"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("| Submit until the next clip can play | Added latency | Median | Slowest |")
        print("|---|--:|--:|--:|")
        for latency in (0, 40):
            for name, blocked in {"Earmark": [], "Without loading ahead": ["*/desk/"]}.items():
                page = open_page(browser, site, rater)
                cells = time_page(page, url, rounds, latency=latency, blocked=blocked)
                print(f"| {name} | {latency} ms | {cells} |", flush=True)
        files = weigh(open_page(browser, site, rater), url)
        plain, packed = sum(map(len, files)), sum(len(gzip.compress(body)) for body in files)
        print("\n| Files of script and style | Size | If gzipped |\n|--:|--:|--:|")
        print(f"| {len(files)} | {plain / 1000:.1f} kB | {packed / 1000:.1f} kB |")


if __name__ == "__main__":
    main()
