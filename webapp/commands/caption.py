from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from earmark.audio.sounds import has_media_suffix, recordings_in
from earmark.errors import InputError
from earmark.events import events_from_json
from earmark.files.cues import SUBTITLES, WINDOW_COLUMNS, Cue, check_window, window_row
from earmark.files.values import usual_code
from earmark.services.captioners.answers import TRIAL_CLIPS, Usage
from earmark.services.captioners.base import BaseCaptioner
from earmark.services.captioners.config import config_path, make_captioner, read_config
from earmark.services.captioners.recordings import AudioPart, caption_recordings
from earmark.services.captioners.timed import TimedCaptioner
from earmark.tables import DCASE_ENCODING, csv_text
from ml.captioner import TrainedCaptioner
from ml.manifest import MANIFEST
from webapp.terminal import json_option, print_json, print_note, progress_bar, warn_of_first


@click.command()
@click.argument("model", metavar="MODEL_DIR|CAPTIONER")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A CSV file; or, for one recording, a .vtt or .srt file. By default CSV is printed.",
)
@click.option("--window", type=float, help="Write a caption for every so many seconds.")
@click.option(
    "--timed",
    "is_timed",
    is_flag=True,
    help="Write events with their times: file_name, onset, offset, caption, event.",
)
@click.option("--language", default="en", help="Chooses a service's prompt. By default, en.")
@click.option("--prompt", default="", help="Replaces a service's own prompt.")
@click.option("--try", "is_trial", is_flag=True, help="Caption only the first five.")
@click.option("--retry-failed", is_flag=True, help="Ask again for what was refused before.")
@json_option
def command(
    model: str,
    paths: tuple[Path, ...],
    out: Path | None,
    window: float | None,
    is_timed: bool,
    language: str,
    prompt: str,
    is_trial: bool,
    retry_failed: bool,
    as_json: bool,
) -> None:
    """Caption audio or video files, or folders of them.

    Give a trained model's folder, or the name of a captioner in captioners.toml.
    """
    if out and has_media_suffix(out.name):
        raise click.UsageError(f"--out takes a .csv, .vtt or .srt file, and {out} is a recording.")
    if window is not None:
        check_window(window)
    captioner = _find_captioner(model, usual_code(language), prompt, is_timed)
    if window and isinstance(captioner, TimedCaptioner):  # It cuts the windows, and joins them.
        captioner.window, window = window, None
    if prompt and not captioner.prompt:
        raise InputError("%(name)s takes no prompt.", name=model)
    files = _named_files(paths)
    subtitles = SUBTITLES.get(out.suffix.lower()[1:]) if out else None
    if subtitles and len(files) > 1:
        raise InputError("Subtitles are for one recording, not %(count)s.", count=len(files))
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)

    if captioner.host:
        print_note(captioner.notice)
    with progress_bar() as progress:
        result = caption_recordings(
            captioner,
            files,
            window,
            progress,
            total=0 if window or is_trial else len(files),
            limit=TRIAL_CLIPS if is_trial else None,
            retry_failed=retry_failed or is_trial,
        )
    parts = result.parts
    table = _events_table(parts) if is_timed else _table(parts, window)
    if out and parts:
        text = subtitles(cue for part in parts for cue in _cues(part)) if subtitles else table
        out.write_text(text, "utf-8" if subtitles else DCASE_ENCODING, newline="")
    if as_json:
        print_json({"captions": [_as_json(part) for part in parts]})
    elif parts and not out:
        click.echo(table, nl=False)
    _report(parts, window)
    warn_of_first(result.unreadable)
    if failed := len(result.unreadable):
        raise InputError(
            "%(failed)s of %(count)s files could not be captioned.", failed=failed, count=len(files)
        )


def _find_captioner(name: str, language: str, prompt: str, is_timed: bool) -> BaseCaptioner:
    folder = Path(name)
    configs = {} if (folder / MANIFEST).is_file() else read_config()
    if name in configs:
        return make_captioner(configs[name], language, prompt, is_timed=is_timed)
    if folder.is_dir():
        trained = TrainedCaptioner.from_folder(folder)
        return TimedCaptioner(trained) if is_timed else trained
    raise click.UsageError(
        f"{name} is neither a model's folder nor a captioner in {config_path()}, which has: "
        f"{', '.join(configs) or 'none'}."
    )


def _named_files(paths: Sequence[Path]) -> dict[Path, str]:
    files = dict(pair for path in paths for pair in recordings_in(path))
    if not files:
        raise InputError("There are no recordings in %(name)s.", name=", ".join(map(str, paths)))
    name_counts = Counter(files.values())
    return files | {path: path.as_posix() for path, name in files.items() if name_counts[name] > 1}


def _table(parts: Sequence[AudioPart], window: float | None) -> str:
    columns = len(WINDOW_COLUMNS) if window else 2
    rows = [window_row(part.name, part.cue)[:columns] for part in parts]
    return csv_text(WINDOW_COLUMNS[:columns], rows)


def _events_table(parts: Sequence[AudioPart]) -> str:
    """A row for each span. A recording without events keeps a row, with an empty caption."""
    rows: list[list[object]] = []
    for part in parts:
        rows += [
            [part.name, *span, event["caption"], number]
            for number, event in enumerate(part.answer.events, 1)
            for span in event["spans"]
        ] or [[part.name, "", "", "", ""]]
    return csv_text(["file_name", "onset", "offset", "caption", "event"], rows)


def _cues(part: AudioPart) -> list[Cue]:
    events = events_from_json(part.answer.events)
    return sorted(Cue(*span, text) for text, spans in events for span in spans) or [part.cue]


def _as_json(part: AudioPart) -> dict[str, object]:
    row = dict(zip(WINDOW_COLUMNS, window_row(part.name, part.cue), strict=True))
    more = {"events": part.answer.events, "error": str(part.answer.error or "")}
    return {**row, **{key: value for key, value in more.items() if value}}


def _report(parts: Sequence[AudioPart], window: float | None) -> None:
    usage, failures = Usage(), []
    for part in parts:
        usage.add(part.answer)
        if part.answer.error:
            place = f"{part.name} at {part.cue.clock}" if window else part.name
            failures.append(f"{place} has no caption. {part.answer.error}")
    warn_of_first(failures)
    if parts:
        print_note(usage)
