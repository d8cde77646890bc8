"""The layouts that only a timed project has: events, CASTELLA's JSON, Audacity and WebVTT."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.exporting.layouts import LAYOUTS, ExportLayout, json_line, write_rows
from earmark.files.cues import Cue, webvtt
from earmark.messages import Message, phrase
from earmark.tables import ENCODING

EVENT_COLUMNS = (
    "file_name", "onset", "offset", "caption", "event", "rater",
    "split", "language", "origin", "duration", "clip_caption",
)  # fmt: skip


def with_distinct_raters(clip: ClipRecord) -> Iterator[tuple[str, CaptionRecord]]:
    """Each caption with its rater, numbered where that alone would not tell two captions apart."""
    total = Counter((caption.language, caption.rater) for caption in clip.captions)
    seen: Counter[tuple[str, str]] = Counter()
    for caption in clip.captions:
        seen[key := (caption.language, caption.rater)] += 1
        number = f"#{seen[key]}" if total[key] > 1 else ""
        yield caption.rater + number, caption


def only_with_events(corpus: Corpus) -> Corpus:
    """The clips and captions that have rows in the `events` layout."""
    clips = (replace(x, captions=[c for c in x.captions if c.events]) for x in corpus.clips)
    return Corpus(clip for clip in clips if clip.captions)


def write_events(corpus: Corpus, file: IO[bytes]) -> None:
    numbers = itertools.count(1)
    rows = (
        [
            *(clip.name, *span, event["caption"], number, rater),
            *(clip.split, caption.language, caption.origin, clip.duration, caption.text),
        ]
        for clip in corpus.clips
        for rater, caption in with_distinct_raters(clip)
        for event, number in zip(caption.events, numbers, strict=False)
        for span in event["spans"]
    )
    write_rows(file, EVENT_COLUMNS, rows, ENCODING)


def write_castella(corpus: Corpus, file: IO[bytes]) -> None:
    """An entry for each caption. It names its rater where a clip has several."""

    def entry(clip: ClipRecord, rater: str, caption: CaptionRecord) -> dict[str, Any]:
        moments = [
            {"local_caption": event["caption"], "timestamps": event["spans"]}
            for event in caption.events
        ]
        return {
            "yid": clip.name,
            "global_caption": caption.text,
            "duration": clip.duration,
            "num_moments": len(moments),
            "moments": moments,
        } | ({"rater": rater} if len(clip.captions) > 1 else {})

    entries = (entry(clip, *each) for clip in corpus.clips for each in with_distinct_raters(clip))
    file.write(b"[")
    for place, each in enumerate(entries):
        file.write(b"," * bool(place) + b"\n" + json_line(each).rstrip())
    file.write(b"\n]\n")


def write_audacity(corpus: Corpus, file: IO[bytes]) -> None:
    for start, end, text in _cues(corpus):
        file.write(f"{start:.6f}\t{end:.6f}\t{' '.join(text.split())}\n".encode())


def write_webvtt(corpus: Corpus, file: IO[bytes]) -> None:
    file.write(webvtt(_cues(corpus)).encode())


def _cues(corpus: Corpus) -> list[Cue]:
    """The spans of a corpus of one caption, in the order of their starts."""
    return sorted(
        Cue(start, end, event["caption"])
        for clip in corpus.clips
        for caption in clip.captions
        for event in caption.events
        for start, end in event["spans"]
    )


def _events_warning(corpus: Corpus) -> Message | None:
    count = corpus.counts.captions - corpus.counts.with_events
    if not count:
        return None
    return Message(
        "Captions without events, which have no row in this file: %(count)s. A zip or a folder "
        "keeps them.",
        count=count,
    )


EVENTS = "events"
TIMED_LAYOUTS = {
    EVENTS: ExportLayout(
        phrase("Events"),
        phrase("A row for each span, for scoring and for scripts."),
        ".csv",
        write_events,
        has_drafts=False,
        warn=_events_warning,
    ),
    "castella": ExportLayout(
        "CASTELLA",
        phrase("JSON with each clip's caption and its moments."),
        ".json",
        write_castella,
        per_split="castella_{split}_{language}",
        one_language=True,
        has_origin=False,
        has_drafts=False,
    ),
    "audacity": ExportLayout(
        "Audacity",
        phrase("A label track for each clip and rater."),
        ".txt",
        write_audacity,
        per_caption=True,
        has_origin=False,
    ),
    "webvtt": ExportLayout(
        "WebVTT",
        phrase("Subtitles for each clip and rater."),
        ".vtt",
        write_webvtt,
        per_caption=True,
        has_origin=False,
    ),
}
ALL_LAYOUTS = LAYOUTS | TIMED_LAYOUTS
