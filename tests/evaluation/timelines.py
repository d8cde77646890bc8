"""A generated timed project: people who mark times exactly, and systems that write as models do."""

from dataclasses import asdict

from captioning.models import System, SystemCaption
from captioning.systems import add_system
from earmark.events import events_from_json, joined_caption
from projects.files import scratch_folder
from projects.media.recordings import store_recording
from tests.factories import make_caption, make_clip, write_tone

SOUNDS = ["dog barks", "bell rings", "engine hums", "baby cries", "door slams", "kettle whistles"]


def event(caption, *spans):
    return {"caption": caption, "spans": [list(span) for span in spans]}


def heard(n, shift=0.0):
    """What is in clip `n`, as a person marks it."""
    first, second = SOUNDS[n % 6], SOUNDS[(n + 1) % 6]
    start = n % 3 + shift
    return [
        event(f"A {second}.", (start + 3.127, start + 4.951)),
        event(f"A {first}.", (start + 0.083, start + 1.104), (start + 5.012, start + 6.049)),
    ]


def as_a_model_writes(events):
    """A line for each span, in whole seconds."""
    return [
        event(each["caption"].lower().rstrip("."), map(round, span))
        for each in events
        for span in each["spans"]
    ]


def make_timed_clips(project, count, people=2, seconds=10):
    project.is_timed = True
    project.save()
    with scratch_folder() as folder:
        sound = asdict(store_recording(project, write_tone(folder / "tone.wav", seconds)))
    for n in range(count):
        sound["content_hash"] = f"{n:064}"  # Or one that turns private would take the rest along.
        clip = make_clip(project, f"{n}.wav", media=False, **sound)
        for person in range(people):
            make_caption(clip, "Only people say this.", events=heard(n, person / 10))


def make_timed_system(admin, name, events_of, score=False):
    captions = [
        SystemCaption(clip=clip, text=joined_caption(events_from_json(events)), events=events)
        for n, clip in enumerate(admin.project.clips.order_by("pk"))
        for events in [events_of(n)]
    ]
    system = System(name=name, origin=System.Origin.UPLOADED)
    return add_system(actor=admin, system=system, captions=captions, score=score)
