"""The translation memory: every sentence that a service has translated for a project."""

import hashlib
from collections.abc import Iterator, Mapping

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
        text, answers = _sentences(caption)
        return (sentence for sentence in (text, *answers.values()) if self.lookup(sentence) is None)

    def translate(self, caption: Caption) -> tuple[str, dict[str, str]] | None:
        """The text and the answers, or None unless all of them are known."""
        if any(self.untranslated(caption)):
            return None
        text, answers = _sentences(caption)
        return self.lookup(text) or "", {key: self.lookup(a) or "" for key, a in answers.items()}


def _sentences(caption: Caption) -> tuple[str, dict[str, str]]:
    """The text and answers, each on one line. In an answer, a line break separates tags."""
    answers = {key: _one_line(answer, ", ") for key, answer in caption.answers.items()}
    return _one_line(caption.text, " "), answers


def _one_line(text: str, separator: str) -> str:
    return separator.join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _digest(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()
