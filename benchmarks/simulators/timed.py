"""Generated timed captions, and systems that try to score without knowing when."""

import random

SOUNDS = "dog car bird door baby train bell crowd engine river phone hammer wind clock".split()  # noqa: SIM905
ACTIONS = "starts rattles hums fades echoes rings roars whines clicks rumbles".split()  # noqa: SIM905


def event(caption, *spans):
    return {"caption": caption, "spans": [list(span) for span in spans]}


def generated(clips, events, seconds=30, seed=0):
    """Events of up to a fifth of the clip's length, by the clip's name."""
    chance = random.Random(seed)

    def one():
        start = chance.uniform(0, 0.8 * seconds)
        span = start, start + chance.uniform(0.02, 0.2) * seconds
        return event(f"a {chance.choice(SOUNDS)} {chance.choice(ACTIONS)}", span)

    return {f"clip{number}.wav": [one() for _ in range(events)] for number in range(clips)}


def jittered(clips, seconds, seed=0):
    chance = random.Random(seed)

    def moved(span):
        return sorted(abs(time + chance.uniform(-seconds, seconds)) for time in span)

    return {
        clip: [event(each["caption"], *map(moved, each["spans"])) for each in events]
        for clip, events in clips.items()
    }


def without_timing(clips, durations):
    """Systems with the sentences of `clips`, by name."""
    chance = random.Random(0)

    def shuffled(spans, length):
        return chance.sample(spans, len(spans))

    def flood(spans, length):
        tenths = [length * step / 10 for step in range(11)]
        return [[(a, b) for a in tenths[::2] for b in tenths if a < b]] * len(spans)

    def grid(spans, length):
        step = length / len(spans)
        return [[(step * place, step * (place + 1))] for place in range(len(spans))]

    def system(place):
        return {
            clip: [
                event(each["caption"], *spans)
                for each, spans in zip(
                    events, place([each["spans"] for each in events], durations[clip]), strict=True
                )
            ]
            for clip, events in clips.items()
        }

    return {
        "whole-clip spans": system(lambda spans, length: [[(0, length)]] * len(spans)),
        "doubled spans": system(lambda spans, length: [[*own, *own] for own in spans]),
        "a flood of spans": system(flood),
        "shuffled times": system(shuffled),
        "an even grid": system(grid),
    }
