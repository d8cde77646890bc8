"""A report's zip: its tables, the data behind them, and the commands that recompute them."""

import io
import json
import re
import shlex
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product

from earmark.events import events_as_json
from earmark.metrics.measure import TimedSettings
from earmark.metrics.registry import METRICS, REGISTRY, TIMED_METRICS
from earmark.metrics.sentences import Sentence
from earmark.runtime.installation import VERSION
from earmark.scoring.results import ScoringResult
from earmark.tables import FORMATS, Table
from earmark.text.embeddings import configured_model, public_name
from evaluation.models import Leaderboard, Study
from evaluation.scoring.clips import per_clip_download
from evaluation.scoring.results import all_tables
from evaluation.scoring.withholding import recomputing_notices
from evaluation.scoring.work import Inputs, read_inputs
from evaluation.studies.progress import analysis_is_stale, visible_clips
from evaluation.studies.records import ratings_csv

StudyTables = Mapping[Study, Sequence[Table]]
Files = Iterator[tuple[str, str | bytes]]

README = f"""\
# The data behind a report

Written by Earmark {VERSION}. With that version installed, `sh recompute.sh` computes the figures
again from these files, and writes them to the folder `recomputed`.

- `*.csv`, `*.tex` and `*.md` are the report's tables.
- With automatic scores, `systems/` has each system's captions, and `per-clip.csv` every row's
  scores on every clip. `references.jsonl` has any references, and `train.jsonl` the captions for
  the deaf baseline.
- `study-*/` has a study's tables, and its `ratings.csv` and any `references.jsonl` unless some
  ratings were not analysed yet.

Evaluators' hidden checks are not among the ratings, which only say who failed them. The figures
of other languages are recomputed from their own reports. No file has the text of a private clip,
so a study's agreement with metrics is recomputed without such clips. Scores that need no
references are only listed.
"""


def write_archive(
    leaderboard: Leaderboard | None, result: ScoringResult | None, studies: StudyTables
) -> io.BytesIO:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _files(leaderboard, result, studies):
            archive.writestr(name, data)
    content.seek(0)
    return content


def _files(
    leaderboard: Leaderboard | None, result: ScoringResult | None, studies: StudyTables
) -> Files:
    commands, notices = [], []
    if leaderboard and result:
        inputs = read_inputs(leaderboard)  # These never have a private clip.
        system_files = _system_files(inputs.systems)
        if any(inputs.references.values()):
            commands.append(_score_command(inputs, system_files.values()))
        notices = [f"{each}\n" for each in recomputing_notices(leaderboard, result)]
        yield from _table_files("", all_tables(leaderboard, result))
        yield from _caption_files(inputs, system_files)
        yield "per-clip.csv", b"".join(per_clip_download(leaderboard, result))
    yield "README.md", "\n".join([README, *notices])
    yield "VERSION", f"{VERSION}\n"
    for study, tables in studies.items():
        folder = f"study-{study.pk}"
        yield from _table_files(f"{folder}/", tables)
        if not analysis_is_stale(study):
            yield f"{folder}/ratings.csv", b"".join(ratings_csv(study))
            if study.has_references:
                yield f"{folder}/references.jsonl", _study_references(study)
            commands.append(_agreement_command(study, folder))
    script = ["#!/bin/sh", "set -e", 'cd "$(dirname "$0")"', "mkdir -p recomputed", *commands, ""]
    yield "recompute.sh", "\n".join(script)


def _table_files(folder: str, tables: Iterable[Table]) -> Files:
    for table, (suffix, render) in product(tables, FORMATS.items()):
        yield f"{folder}{table.name}.{suffix}", render(table)


def _caption_files(inputs: Inputs, system_files: Mapping[str, str]) -> Files:
    def line(clip: str, heading: str, sentence: Sentence | None, **more: object) -> str:
        row = {"file_name": clip, heading: sentence.text if sentence else "", **more}
        if sentence and inputs.options.tokenizer == "given":
            row["tokens"] = sentence.tokens
        if sentence and sentence.events:
            row["events"] = events_as_json(sentence.events)
        return json.dumps(row, ensure_ascii=False) + "\n"

    language = inputs.options.language
    for name, clips in {"references": inputs.references, "train": inputs.train}.items():
        lines = [
            line(clip, "caption", each, language=language, source=inputs.sources.get(clip, ""))
            for clip, sentences in clips.items()
            for each in sentences or [None]  # type: ignore[list-item]
        ]
        if any(clips.values()):
            yield f"{name}.jsonl", "".join(lines)
    for name, path in system_files.items():
        captions, given = inputs.systems[name], inputs.given[name]
        lines = [
            line(clip, "caption_predicted", captions.get(clip), **given.get(clip, {}))
            for clip in inputs.references
        ]
        yield path, "".join(lines)


def _system_files(names: Iterable[str]) -> dict[str, str]:
    """A path for each system's captions that any file system takes, and that no other has."""
    paths: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        stem = re.sub(r"^\W|[^\w .,+()-]", "_", name)[:60]
        while f"systems/{stem}.jsonl".casefold() in map(str.casefold, paths.values()):
            stem += f"-{number}"
        paths[name] = f"systems/{stem}.jsonl"
    return paths


def _study_references(study: Study) -> str:
    clips = visible_clips(study).order_by("pk").values_list("clip__name", "references")
    rows = ({"file_name": clip, "caption": text} for clip, texts in clips for text in texts)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _agreement_command(study: Study, folder: str) -> str:
    arguments = [["earmark", "agreement", f"{folder}/ratings.csv", "--json"]]
    judged = ((study.analysis or {}).get("metrics") or {}).get("columns", {})
    metrics = [name for name, columns in METRICS.items() if judged.keys() & columns]
    if metrics := [name for name in metrics if REGISTRY[name].reads_references]:
        arguments += [
            ["--references", f"{folder}/references.jsonl"],
            ["--metrics", ",".join(metrics), "--model", public_name(configured_model())],
        ]
    return " \\\n  ".join(map(shlex.join, arguments)) + f" > recomputed/{folder}.json"


def _score_command(inputs: Inputs, system_files: Iterable[str]) -> str:
    options = inputs.options
    is_timed = not set(options.metrics).isdisjoint(TIMED_METRICS)
    timed = asdict(TimedSettings(**options.settings["timed"]))
    headings = {name for own in inputs.given.values() for clip in own.values() for name in clip}
    arguments = [
        ["earmark", "score", "references.jsonl"],
        *(["--candidates", path] for path in system_files),
        *([f"--column={heading}=score"] for heading in sorted(headings)),
        *[["--train", "train.jsonl"]] * any(inputs.train.values()),
        ["--protocol", options.protocol, "--tokenizer", options.tokenizer],
        ["--metrics", ",".join(options.metrics), "--model", public_name(configured_model())],
        *[[f"--{name}={value}" for name, value in timed.items()]] * is_timed,
        ["--table", "recomputed/scores.csv", "--per-clip", "recomputed/per-clip.csv", "--json"],
    ]
    return " \\\n  ".join(map(shlex.join, arguments)) + " > recomputed/scores.json"
