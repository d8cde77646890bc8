"""The user's program as a captioner: a JSON line goes in for each sound, and one comes back."""

import hashlib
import json
import os
import subprocess
import tempfile
import threading
import time
import uuid
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from enum import Enum, auto
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from pydantic import Field, field_validator

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.runtime.processes import kill_descendants
from earmark.services.captioners.answers import Answer, Answers, storable
from earmark.services.captioners.base import BaseCaptioner, CaptionerConfig, Text

SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".r", ".jl", ".bat", ".ps1")

PLAIN_SUFFIXES = (".wav", ".flac", ".mp3")  # Which audio libraries read without FFmpeg.
MAX_LINE_BYTES = 1024**2
EXIT_SECONDS = 10


class CommandConfig(CaptionerConfig, frozen=True):
    command: list[Text] = Field(min_length=1, examples=['["/path/to/python", "caption.py"]'])

    @field_validator("command")
    @classmethod
    def _expand_home(cls, words: list[str]) -> list[str]:
        return [*map(os.path.expanduser, words)]


class CommandCaptioner(BaseCaptioner):
    kind = "command"

    def __init__(self, config: CommandConfig, folder: Path, secrets: Collection[str]) -> None:
        """The program runs in `folder`, without the environment variables named in `secrets`."""
        self.config, self.name, self.folder, self.secrets = config, config.name, folder, secrets
        self.model, self.keeps_answers = config.model, bool(config.keep_answers)

    def settings(self) -> dict[str, Any]:
        scripts = self._script_digests()
        return {"script_sha256": " ".join(s[:16] for s in scripts)} if scripts else {}

    def fingerprint(self) -> object:
        return [self.config.command, self.config.model, self._script_digests()]

    def replies(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        rest = iter(sounds)
        if first := next(rest, None):  # Without a sound, the program is not started.
            with closing(_Program(self.config, self.folder, _environment(self.secrets))) as program:
                yield from program.caption(chain([first], rest))

    def _script_digests(self) -> list[str]:
        """Of the scripts that the command names, so that an edit to one gives new answers."""
        words = [word for word in self.config.command if word.lower().endswith(SCRIPT_SUFFIXES)]
        paths = [self.folder / word for word in words]
        return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.is_file()]


class _Event(Enum):
    WRITTEN = auto()  # The pipe took the last line, and so has room for another.
    CLOSED = auto()  # The program closed its output.


class _Program:
    """Lines are fed as fast as the pipe takes them, so the program may read ahead to batch."""

    def __init__(self, config: CommandConfig, folder: Path, environment: dict[str, str]) -> None:
        self.config = config
        self.pending: dict[str, tuple[Sound, ExitStack]] = {}
        self.to_write: SimpleQueue[bytes] = SimpleQueue()
        self.events: SimpleQueue[bytes | _Event] = SimpleQueue()
        self.log: deque[bytes] = deque(maxlen=5)
        try:
            self.process = subprocess.Popen(
                config.command,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise InputError(
                "The command of %(name)s cannot be started: %(cause)s.",
                name=config.name,
                cause=error.strerror,
            ) from error
        self.log_reader = threading.Thread(target=self._read_log, daemon=True)
        self.log_reader.start()
        for target in (self._write_input, self._read_output):
            threading.Thread(target=target, daemon=True).start()

    def caption(self, sounds: Iterator[Sound]) -> Answers[Sound]:
        yield from self._feed(sounds)
        last_answer = time.monotonic()
        while (event := self._next_event(last_answer)) is not _Event.CLOSED:
            began = time.monotonic()
            if isinstance(event, bytes):
                sound, answer = self._match(event)
                yield sound, replace(answer, seconds=began - last_answer)
                last_answer = time.monotonic()
            else:
                yield from self._feed(sounds)
                last_answer += time.monotonic() - began  # Fetching is not the program's time.
        yield from self._feed(sounds)  # If it ended early, the next sound is the one it missed.
        self._check_exit()

    def close(self) -> None:
        self.to_write.put(b"")
        if self.process.poll() is None:
            kill_descendants(self.process.pid)
            self.process.kill()
            self.process.wait()
        for _, files in self.pending.values():
            files.close()

    def _feed(self, sounds: Iterator[Sound]) -> Answers[Sound]:
        """Sends the next sound that can be read, or else ends the input."""
        for sound in sounds:
            files = ExitStack()
            try:
                path = files.enter_context(_plain_file(sound))
            except InputError as error:
                yield sound, Answer(error=error, is_final=False)
                continue
            key = uuid.uuid4().hex  # Not a count, which a program could get right by chance.
            self.pending[key] = sound, files
            self.to_write.put(json.dumps({"id": key, "path": str(path)}).encode() + b"\n")
            return
        self.to_write.put(b"")

    def _next_event(self, last_answer: float) -> bytes | _Event:
        patience = self.config.timeout if self.pending else EXIT_SECONDS
        try:
            return self.events.get(timeout=max(0, last_answer + patience - time.monotonic()))
        except Empty:
            if not self.pending:
                return _Event.CLOSED
            raise InputError(
                "%(name)s gave no answer for %(seconds)s s, and was stopped at %(clip)s. It must "
                "flush each line. If it is just slow, raise its timeout. %(log)s",
                seconds=f"{self.config.timeout:g}",
                **self._state(),
            ) from None

    def _match(self, line: bytes) -> tuple[Sound, Answer]:
        try:
            reply = json.loads(line.decode("utf-8-sig", errors="replace"))
            sound, files = self.pending.pop(reply["id"])
        except (ValueError, TypeError, KeyError):
            raise InputError(
                "%(name)s printed a line that answers no waiting clip: %(line)s. It must print one "
                "JSON line for each id, and anything else to standard error.",
                name=self.config.name,
                line=_excerpt(line)[:120],
            ) from None
        files.close()
        match reply:
            case {"error": cause} if cause:
                error = InputError(
                    "The command reports: %(cause)s", cause=storable(str(cause))[:300]
                )
            case {"caption": str(text)}:
                return sound, Answer(text)
            case _:
                error = InputError("The answer is garbled: %(text)s", text=_excerpt(line)[:120])
        return sound, Answer(error=error)

    def _check_exit(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_SECONDS if self.pending else 1)
            self.log_reader.join(1)
        if status := self.process.returncode:
            raise InputError(
                "%(name)s crashed with status %(status)s, at %(clip)s. %(log)s",
                status=status,
                **self._state(),
            )
        if self.pending:
            raise InputError(
                "%(name)s printed too few lines: it ended without an answer for %(clip)s. %(log)s",
                **self._state(),
            )

    def _state(self) -> dict[str, str]:
        """For a message: the first sound without an answer, and the end of standard error."""
        clip = next((sound.name for sound, _ in self.pending.values()), "–")
        log = _excerpt(b"".join(self.log.copy()))[-500:]
        return {"name": self.config.name, "clip": clip, "log": log}

    def _write_input(self) -> None:
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as pipe:
            for line in iter(self.to_write.get, b""):
                pipe.write(line)
                pipe.flush()
                self.events.put(_Event.WRITTEN)

    def _read_output(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            while line := pipe.readline(MAX_LINE_BYTES):
                if line.strip():
                    self.events.put(line)
        self.events.put(_Event.CLOSED)

    def _read_log(self) -> None:
        assert self.process.stderr
        with self.process.stderr as pipe:
            while line := pipe.readline(MAX_LINE_BYTES):
                self.log.append(line)


@contextmanager
def _plain_file(sound: Sound) -> Iterator[Path]:
    """The sound's own file, or a WAV copy if it is a video or in a less common format."""
    from earmark.audio.decoding import rate_of, read_windows, write_wav  # Pages load no FFmpeg.

    with sound.fetch() as path:
        if path.suffix.lower() in PLAIN_SUFFIXES:
            yield path.absolute()
            return
        with tempfile.TemporaryDirectory() as folder:
            copy, rate = Path(folder, f"{path.stem}.wav"), rate_of(path, sound.name)
            with copy.open("wb") as file:
                write_wav(file, read_windows(path, rate, 30, sound.name), rate)
            yield copy


def _environment(hidden: Collection[str]) -> dict[str, str]:
    """This process's, without Earmark's secrets, and without Earmark on Python's path."""
    root = str(Path(__file__).parents[3])
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    folders = [each for each in kept.pop("PYTHONPATH", "").split(os.pathsep) if each != root]
    search_path = {"PYTHONPATH": os.pathsep.join(folders)} if any(folders) else {}
    return kept | search_path | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}


def _excerpt(output: bytes) -> str:
    return storable(" ".join(output.decode(errors="replace").split()))
