"""Writes a corpus as one label file, in each layout."""

import io
import itertools
import json
import math
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from operator import attrgetter
from tempfile import TemporaryFile
from typing import IO, Any

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from earmark.errors import InputError
from earmark.files.headings import CLIP_ROLES, DRAFT_ROLES, PAPER_QUESTIONS
from earmark.messages import Message, phrase
from earmark.progress import batched
from earmark.tables import DCASE_ENCODING, ENCODING, write_csv

EXCEL_ROWS = 1_048_575
EXCEL_CELL = 32_767  # Characters.
DCASE_REFERENCES = 5
MOST_DCASE_COLUMNS = 99  # Their headings have two digits.
_ROWS_AT_ONCE = 2000
_CLIP_COLUMNS = [role for role in CLIP_ROLES if role != "split"]


@dataclass(frozen=True)
class ExportLayout:
    title: str
    about: str
    suffix: str
    write: Callable[[Corpus, IO[bytes]], None]
    per_split: str = ""  # In a folder, the name of each split's own file.
    per_caption: bool = False  # Whether a file holds only one caption's events.
    one_language: bool = False
    has_origin: bool = True  # If not, a machine's caption would pass for a person's.
    has_drafts: bool = True
    has_events: bool = True
    warn: Callable[[Corpus], Message | None] = lambda corpus: None


def caption_table(corpus: Corpus, *, nested: bool = False) -> tuple[list[str], Iterator[list[Any]]]:
    """A row for each caption, with all that is known of it. Unless `nested`, events are text."""
    events = ["events"] if corpus.has_events else []
    form: Callable[[list[Any]], Any] = list if nested else _ENCODER.encode
    answers, drafts = _answer_columns(corpus), _draft_columns(corpus)
    header = ["file_name", "split", "language", "caption", *answers.values(), "rater", "origin"]
    rows = (
        [
            clip.name, clip.split, caption.language, caption.text,
            *[caption.answers.get(key, "") for key in answers],
            caption.rater, caption.origin,
            clip.scene, clip.duration, clip.source, clip.offset, clip.licence, clip.author,
            clip.end,
            *((caption.draft, caption.drafted_by) if drafts else ()),
            *([form(list(caption.events))] if events else ()),
        ]
        for clip in corpus.clips
        for caption in clip.captions
    )  # fmt: skip
    return [*header, *_CLIP_COLUMNS, "end", *drafts, *events], rows


def write_table(corpus: Corpus, file: IO[bytes]) -> None:
    write_rows(file, *caption_table(corpus), encoding=ENCODING)


def write_clips(corpus: Corpus, file: IO[bytes]) -> None:
    """A row for each clip, captioned or not."""
    columns = [*CLIP_ROLES, "end", "original_name"]
    cells = attrgetter("name", *columns)
    rows = ([*cells(clip), clip.original_name and clip.content_hash] for clip in corpus.clips)
    write_rows(file, ["file_name", *columns, "original_hash"], rows, encoding=ENCODING)


def write_json_lines(corpus: Corpus, file: IO[bytes]) -> None:
    file.writelines(json_lines(corpus))


def json_lines(corpus: Corpus) -> Iterator[bytes]:
    header, rows = caption_table(corpus, nested=True)
    for row, (_, caption) in zip(rows, _captions(corpus), strict=True):
        record = dict(zip(header, row, strict=True))
        if caption.given_tokens is not None:
            record["tokens"] = caption.given_tokens
        yield json_line(record)


def write_workbook(corpus: Corpus, file: IO[bytes]) -> None:
    import xlsxwriter  # Only this layout needs it.

    if corpus.counts.captions > EXCEL_ROWS:
        raise InputError("There are more captions than an Excel sheet has rows. Export CSV.")
    header, rows = caption_table(corpus)
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Captions")
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, 0, 28)
        sheet.set_column(3, 3, 70)
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        for number, row in enumerate(rows, start=1):
            for column, value in enumerate(row):
                if isinstance(value, float | int):
                    sheet.write_number(number, column, value)
                elif len(value or "") > EXCEL_CELL:
                    raise InputError(
                        "The events of %(name)s do not fit in an Excel cell. Export CSV.",
                        name=row[0],
                    )
                elif value:
                    sheet.write_string(number, column, value)


def write_paper(corpus: Corpus, file: IO[bytes]) -> None:
    """Column-oriented JSON, as pandas wrote it for the authors."""
    answers, drafts = _answer_columns(corpus), _draft_columns(corpus)
    header = ["num", "filename", "duration", "caption", "tokens", "lengths"]
    sources = _source_column(corpus)
    header += [*answers.values(), "split", "language", *sources, *drafts]
    rows = (
        [
            *(number, clip.name, clip.duration, caption.text),
            *(tokens := caption.given_tokens or caption.words, len(tokens)),
            *[caption.answers.get(key, "") for key in answers],
            *(clip.split, caption.language, *[clip.source for _ in sources]),
            *[getattr(caption, key) for key in drafts],
        ]
        for number, clip in enumerate(corpus.clips, start=1)
        for caption in clip.captions
    )
    with ExitStack() as stack:
        columns = [stack.enter_context(TemporaryFile()) for _ in header]
        for batch in batched(enumerate(rows), _ROWS_AT_ONCE):
            for place, column in enumerate(columns):
                cells = _json({index: row[place] for index, row in batch})[1:-1]
                column.write(b", " + cells if column.tell() else cells)
        for place, (heading, column) in enumerate(zip(header, columns, strict=True)):
            file.write((b"}, " if place else b"{") + _json(heading) + b": {")
            column.seek(0)
            shutil.copyfileobj(column, file)
    file.write(b"}}\n")


def write_coco(corpus: Corpus, file: IO[bytes]) -> None:
    answers = _answer_columns(corpus)
    names = sorted({clip.licence for clip in corpus.clips} - {""})
    licences = {name: number for number, name in enumerate(names, start=1)}
    about_caption = ("language", "rater", "origin", *DRAFT_ROLES)

    def images() -> Iterator[dict[str, Any]]:
        for number, clip in enumerate(corpus.clips, start=1):
            facts = {key: getattr(clip, key) for key in (*CLIP_ROLES, "end") if key != "licence"}
            facts["license"] = licences.get(clip.licence)
            yield {"id": number, "file_name": clip.name, **_given(facts)}

    def annotations() -> Iterator[dict[str, Any]]:
        ids = itertools.count(1)
        for number, clip in enumerate(corpus.clips, start=1):
            for caption in clip.captions:
                record = {"id": next(ids), "image_id": number, "caption": caption.text}
                record |= {column: caption.answers.get(key) for key, column in answers.items()}
                record |= {key: getattr(caption, key) for key in about_caption}
                yield _given(record)

    head = {
        "info": {"description": "Audio captions. Each image is a clip."},
        "type": "captions",
        "licenses": [{"id": number, "name": name} for name, number in licences.items()],
    }
    file.write(_json(head)[:-1])
    for key, records in (("images", images()), ("annotations", annotations())):
        file.write(b", " + _json(key) + b": [")
        for place, batch in enumerate(batched(records, _ROWS_AT_ONCE)):
            file.write((b", " if place else b"") + _json(batch)[1:-1])
        file.write(b"]")
    file.write(b"}\n")


def write_clotho(corpus: Corpus, file: IO[bytes]) -> None:
    width = max(_counts(corpus), default=1)
    header = [f"caption_{n + 1}" for n in range(width)]
    _write_wide(corpus, file, header, lambda texts: [*texts, *[""] * (width - len(texts))])


def write_dcase(corpus: Corpus, file: IO[bytes]) -> None:
    """Pads a clip's row by repeating its captions: DCASE's tools count an empty cell as one.

    Where each is repeated equally often, BLEU, ROUGE-L and CIDEr-D stay as they are.
    """
    width, is_filled = _dcase_width(corpus), len(_counts(corpus)) > 1
    header = [f"caption_reference_{n + 1:02}" for n in range(width)]
    _write_wide(
        corpus,
        file,
        header + ["reference_count"] * is_filled,
        lambda texts: [*itertools.islice(itertools.cycle(texts), width), *[len(texts)] * is_filled],
    )


def _write_wide(
    corpus: Corpus, file: IO[bytes], header: list[str], cells: Callable[[list[str]], list[Any]]
) -> None:
    """A row for each captioned clip. `cells` turns its captions into the cells under `header`."""
    sources = _source_column(corpus)
    rows = (
        [clip.name, *cells([each.text for each in clip.captions]), *[clip.source for _ in sources]]
        for clip in corpus.clips
        if clip.captions
    )
    write_rows(file, ["file_name", *header, *sources], rows, DCASE_ENCODING)


def _dcase_warning(corpus: Corpus) -> Message | None:
    sizes = corpus.counts.sizes
    if not (count := sizes.total() - sizes[0] - sizes[DCASE_REFERENCES]):
        return None
    return Message(
        "DCASE's tool expects five references for each clip. Clips with another number: %(count)s. "
        "Set its nb_reference_captions to %(width)s. A clip with fewer repeats its own, since an "
        "empty cell would count as one.",
        count=count,
        width=_dcase_width(corpus),
    )


def _clotho_warning(corpus: Corpus) -> Message | None:
    if len(_counts(corpus)) < 2:
        return None
    return Message(
        "The clips have different numbers of captions, so some cells are empty. Scoring tools "
        "count those as references: give them the DCASE layout instead."
    )


def _dcase_width(corpus: Corpus) -> int:
    multiple = math.lcm(*_counts(corpus))
    return multiple if multiple <= MOST_DCASE_COLUMNS else max(_counts(corpus))


def _counts(corpus: Corpus) -> set[int]:
    return corpus.counts.sizes.keys() - {0}


def json_line(value: object) -> bytes:
    return _json(value) + b"\n"


def _json(value: object) -> bytes:
    text = _ENCODER.encode(value)
    for line_end in "\x85\u2028\u2029":  # Valid in JSON, but many programs split lines at them.
        text = text.replace(line_end, f"\\u{ord(line_end):04x}")
    return text.encode()


def write_rows(
    file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]], encoding: str
) -> None:
    stream = io.TextIOWrapper(file, encoding=encoding, newline="")
    write_csv(stream, header, rows)
    stream.detach()


def _answer_columns(corpus: Corpus) -> dict[str, str]:
    """Each question's heading by key: the paper's four, then the others as `answer_KEY`."""
    own = {key: f"answer_{key}" for key in corpus.counts.answers if key not in PAPER_QUESTIONS}
    return {key: key for key in PAPER_QUESTIONS} | own


def _source_column(corpus: Corpus) -> Sequence[str]:
    """Published layouts gain this column only where clips share a recording, which scores need."""
    sources = [clip.source for clip in corpus.clips if clip.source and clip.captions]
    return ["source"] if len(set(sources)) < len(sources) else []


def _draft_columns(corpus: Corpus) -> Sequence[str]:
    return DRAFT_ROLES if corpus.has_drafts else ()


def _captions(corpus: Corpus) -> Iterator[tuple[ClipRecord, CaptionRecord]]:
    return ((clip, caption) for clip in corpus.clips for caption in clip.captions)


def _given(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value not in ("", None)}


_ENCODER = json.JSONEncoder(ensure_ascii=False)

AUDIOFOLDER = "audiofolder"
LAYOUTS = {
    "csv": ExportLayout(
        "CSV", phrase("A row for each caption, with its answers."), ".csv", write_table
    ),
    "xlsx": ExportLayout("Excel", phrase("The same table as a workbook."), ".xlsx", write_workbook),
    "jsonl": ExportLayout(
        "JSON Lines", phrase("A line for each caption, for scripts."), ".jsonl", write_json_lines
    ),
    AUDIOFOLDER: ExportLayout(
        "AudioFolder",
        phrase("For Hugging Face's datasets library and its Hub."),
        ".jsonl",
        write_json_lines,
    ),
    "paper": ExportLayout(
        phrase("The paper's JSON"),
        phrase("The layout of Listen and Tell, with tokens and answers."),
        ".json",
        write_paper,
        per_split="{split}_{language}",
        one_language=True,
        has_origin=False,
        has_events=False,
    ),
    "clotho": ExportLayout(
        "Clotho",
        phrase("A row for each clip, a column for each caption."),
        ".csv",
        write_clotho,
        per_split="clotho_captions_{split}_{language}",
        one_language=True,
        has_origin=False,
        has_drafts=False,
        has_events=False,
        warn=_clotho_warning,
    ),
    "dcase": ExportLayout(
        phrase("DCASE references"),
        phrase("For the scoring tools of DCASE task 6."),
        ".csv",
        write_dcase,
        per_split="references_{split}_{language}",
        one_language=True,
        has_origin=False,
        has_drafts=False,
        has_events=False,
        warn=_dcase_warning,
    ),
    "coco": ExportLayout(
        "COCO",
        phrase("For the COCO caption tools, with answers."),
        ".json",
        write_coco,
        per_split="captions_{split}_{language}",
        has_events=False,
    ),
}
