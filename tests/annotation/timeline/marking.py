"""Drives the timeline, and measures what it draws and plays."""

from playwright.sync_api import expect

from tests.annotation.rating.working import set_rules
from tests.clicks import write_clicks
from tests.factories import make_clip

# Records all that excerpts send to the speakers, on the audio thread, so a busy page loses nothing.
# A loud sample after 5 ms of quiet counts as a click.
RECORDER = """(() => {
  const processor = `registerProcessor("meter", class extends AudioWorkletProcessor {
    first = null; loud = -1e9; clicks = []; last = 0;
    process([[samples = []]]) {
      samples.forEach((sample, n) => {
        const time = (currentFrame + n) / sampleRate;
        if (sample) { this.first ??= time; this.last = time; }
        if (Math.abs(sample) < 0.05) return;
        if (time - this.loud > 0.005) this.clicks.push(time - this.first);
        this.loud = time;
      });
      if (this.first !== null && currentTime - this.last > 0.3) {
        this.port.postMessage({ seconds: this.last - this.first, clicks: this.clicks });
        [this.first, this.clicks] = [null, []];
      }
      return true;
    }
  })`;
  const { connect } = AudioNode.prototype;
  const { decodeAudioData } = BaseAudioContext.prototype;
  let ready, meter;
  window.excerpts = [];
  BaseAudioContext.prototype.decodeAudioData = async function (data) {
    ready ??= this.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(processor)}`);
    await ready;
    meter ??= new AudioWorkletNode(this, "meter");
    window.meter = meter;
    meter.port.onmessage = ({ data }) => window.excerpts.push(data);
    connect.call(meter, this.destination);
    return decodeAudioData.call(this, data);
  };
  AudioNode.prototype.connect = function () { connect.call(this, meter); };
})()"""

# Where the waveform is tall, as shares of its width.
DRAWN = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, canvas.height / 4, canvas.width, 1);
  const isTall = (x) => data[4 * x + 3] > 0;
  const columns = [...Array(canvas.width).keys()];
  return columns.filter((x) => isTall(x) && !isTall(x - 1)).map((x) => x / canvas.width);
}"""


def timed_clip(project, folder, seconds, clicks=(), tones=(), **sound):
    project.is_timed = True
    project.save()
    set_rules(project, require_listening=False)
    return make_clip(project, media=write_clicks(folder / "a.wav", seconds, clicks, tones, **sound))


def open_timeline(page_of, rater, **options):
    """The rater's page, paused, once the clip's analysis is drawn."""
    page = page_of(rater, reduced_motion="reduce", **options)
    page.add_init_script("localStorage.setItem('earmark:autoplay', 'off')")
    with page.expect_response("**/analysis/") as analysis:
        page.goto("/p/ward/rate/")
    analysis.value.finished()
    expect(page.locator(".timeline-body")).to_be_visible()
    next_frames(page)
    return page


def next_frames(page):
    page.evaluate("async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }")


def view_of(page):
    """The first second in view, and how many there are."""
    next_frames(page)
    clocks = page.locator(".timeline-axis").get_attribute("aria-label").split("–")
    start, end = (60 * int(clock[:-7]) + float(clock[-6:]) for clock in clocks)
    return [start, round(end - start, 2)]


def point_at(page, seconds, row=".timeline-picture"):
    start, length = view_of(page)
    picture = page.locator(".timeline-picture").bounding_box()
    box = page.locator(row).last.bounding_box()
    return picture["x"] + (seconds - start) / length * picture["width"], centre(box)[1]


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def touch(page, *fingers):
    """Each finger is the point at which it is put down, and that at which it is lifted."""
    session = page.context.new_cdp_session(page)
    for kind, share in [("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)]:
        points = [
            {"id": n, "x": x + share * (to_x - x), "y": y + share * (to_y - y)}
            for n, ((x, y), (to_x, to_y)) in enumerate(fingers)
        ]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_timeout(100)  # Or it is a fling, and the next tap only stops that.
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def selected_span(page):
    return [float(page.locator(f"#span-{edge}").input_value()) for edge in ("start", "end")]


def set_span(page, start, end):
    for edge, seconds in [("end", end), ("start", start), ("end", end)]:
        page.locator(f"#span-{edge}").fill(str(seconds))
        page.keyboard.press("Enter")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
