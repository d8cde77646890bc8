"""The translation memory: every sentence that a service has translated for a project."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.models import Caption, TranslatedSentence
from projects.models import Project


class Memory:
    def __init__(self, project: Project, service: str, source: str, target: str) -> None:
        self._scope = {"project": project, "service": service, "source": source, "target": target}
        rows = TranslatedSentence.objects.filter(**self._scope)
        self._known = dict(rows.values_list("digest", "text").iterator())

    def lookup(self, sentence: str) -> str | None:
        if not any(map(str.isalpha, sentence)):  # "" or "/" is the same in every language.
            return sentence
        return self._known.get(_digest(sentence))

    def store(self, translations: Mapping[str, str]) -> None:
        """Saves the translations, except empty ones so that a later job may try again."""
        cleaned = {key: text.replace("\0", "").strip() for key, text in translations.items()}
        new = {_digest(sentence): text for sentence, text in cleaned.items() if text}
        rows = [TranslatedSentence(**self._scope, digest=key, text=new[key]) for key in new]
        TranslatedSentence.objects.bulk_create(rows, ignore_conflicts=True)
        self._known |= new

    def untranslated(self, caption: Caption) -> Iterator[str]:
        text, answers, events = _sentences(caption)
        return (each for each in (text, *answers.values(), *events) if self.lookup(each) is None)

    def translate(self, caption: Caption) -> dict[str, Any] | None:
        """Its `text`, `answers` and `events`, or None unless all of them are known."""
        if any(self.untranslated(caption)):
            return None
        text, answers, events = _sentences(caption)
        return {
            "text": self.lookup(text),
            "answers": {key: self.lookup(answer) for key, answer in answers.items()},
            "events": [
                event | {"caption": self.lookup(sentence)}
                for event, sentence in zip(caption.events, events, strict=True)
            ],
        }


def _sentences(caption: Caption) -> tuple[str, dict[str, str], list[str]]:
    """The text, answers and events, each on one line. In an answer, a line break separates tags."""
    answers = {key: _one_line(answer, ", ") for key, answer in caption.answers.items()}
    events = [_one_line(event["caption"], " ") for event in caption.events]
    return _one_line(caption.text, " "), answers, events


def _one_line(text: str, separator: str) -> str:
    return separator.join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _digest(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()
