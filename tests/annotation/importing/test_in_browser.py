import numpy as np
import pytest
from playwright.sync_api import expect

from tests.annotation.importing.batches import captions_of, details, put, run
from tests.shared import shared

pytestmark = pytest.mark.browser

# Seeks to the middle, plays on from there, and listens to what the element puts out.
PLAY = """async (url) => {
  const media = Object.assign(document.createElement("video"), { src: url, loop: true });
  const event = (name) => new Promise((resolve, reject) => {
    media.addEventListener(name, resolve, { once: true });
    media.addEventListener("error", () => reject(new Error(`${url}: ${media.error.message}`)));
  });
  await event("loadedmetadata");
  media.currentTime = media.duration / 2;
  await event("seeked");
  const sought = media.currentTime;
  const context = new AudioContext();
  const meter = context.createAnalyser();
  context.createMediaElementSource(media).connect(meter).connect(context.destination);
  await media.play();
  const samples = new Float32Array(meter.fftSize);
  let peak = 0;
  for (let tries = 0; tries < 500 && peak < 0.001; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    meter.getFloatTimeDomainData(samples);
    peak = Math.max(...samples.map(Math.abs));
  }
  media.pause();
  await context.close();
  return { sought, peak, duration: media.duration, width: media.videoWidth };
}"""
PICTURE = """async (url) => {
  const media = Object.assign(document.createElement("video"), {
    src: URL.createObjectURL(await (await fetch(url)).blob()),
  });
  await new Promise((resolve, reject) => {
    media.onloadeddata = () => (media.currentTime = media.duration / 2);
    media.onseeked = resolve;
    media.onerror = reject;
  });
  const canvas = new OffscreenCanvas(16, 16).getContext("2d");
  canvas.drawImage(media, 0, 0, 16, 16);
  const greys = [...canvas.getImageData(0, 0, 16, 16).data].filter((_, place) => place % 4 === 1);
  return { greys, width: media.videoWidth, height: media.videoHeight };
}"""


@pytest.mark.slow
def test_a_folder_is_previewed_mapped_cut_and_imported(admin, project, page_of, run_jobs, tmp_path):
    files = {"a.wav": 0.2, "talk.wav": 12, "notes.csv": "take;heard\na.wav;<script>rain\n"}
    page = page_of(admin)
    page.goto("/p/ward/imports/")
    page.set_input_files("input[name=folder]", put(tmp_path / "day 1", files))
    expect(page.get_by_text("No worker is running")).to_be_visible()
    run_jobs()
    expect(page.locator(".notice.error").first).to_contain_text("no caption column")
    assert not project.clips.exists()

    page.get_by_label("take").select_option(label="File name")
    page.get_by_label("heard").select_option(label="Caption")
    page.get_by_label("Cut them into clips").check()
    page.get_by_label("Scene", exact=True).fill("ward")
    page.get_by_role("button", name="Import as people's captions").click()
    expect(page.get_by_text("No worker is running")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("The import is finished")).to_be_visible()
    assert captions_of(project) == [("a.wav", "en", "<script>rain")]
    assert sorted(project.clips.filter(scene__name="ward").values_list("name", flat=True)) == [
        "a.wav",
        "talk_0000s.wav",
        "talk_0010s.wav",
    ]


@pytest.mark.slow
def test_an_upload_that_breaks_off_can_be_tried_again(admin, project, page_of, tmp_path):
    page = page_of(admin)
    page.goto("/p/ward/imports/")
    page.route("**/files/", lambda route: route.abort(), times=1)
    page.set_input_files("input[name=files]", put(tmp_path, {"a.wav": 0.1}) / "a.wav")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("heading", name="a.wav")).to_be_visible()
    assert project.imports.get().uploads.get().path == "a.wav"


@pytest.mark.slow
def test_every_kind_of_media_imports_and_plays(admin, project, page_of):
    _, report = run(admin, shared("media"))
    assert details(report, "refused") == ["media/no_audio_track.flv has no sound track."]
    assert project.clips.count() == len(list(shared("media").iterdir())) - 1

    page = page_of(admin)
    page.goto("/p/ward/imports/")
    for clip in project.clips.all():
        for kind in ["audio", "video"] if clip.video else ["audio"]:
            heard = page.evaluate(PLAY, f"/api/v1/projects/ward/clips/{clip.pk}/{kind}/")
            assert heard["duration"] == pytest.approx(clip.duration, abs=0.3), clip.name
            assert heard["sought"] == pytest.approx(heard["duration"] / 2, abs=0.05), clip.name
            assert (heard["peak"] >= 0.001) != clip.is_silent, clip.name
            assert (heard["width"] > 0) == (kind == "video"), clip.name

    # Chromium can play this one as it came, and turns it by itself.
    original = shared("media/rotated_aac51.mp4")
    page.route("**/original.mp4", lambda route: route.fulfill(path=original))
    copy = f"/api/v1/projects/ward/clips/{project.clips.get(name=original.name).pk}/video/"
    expected, shown = (page.evaluate(PICTURE, url) for url in ("/original.mp4", copy))
    assert shown["height"] > shown["width"]
    upright, upside_down = (
        np.abs(np.subtract(expected["greys"], greys)).mean()
        for greys in (shown["greys"], shown["greys"][::-1])
    )
    assert upright < upside_down / 3
