"""What a translation would do, worked out before anything is sent or paid for."""

from dataclasses import dataclass

from annotation.translation.memory import Memory
from annotation.translation.pairs import State, has_own_captions, originals, pairs
from earmark.errors import InputError
from earmark.services.translation.services import Service
from projects.languages import language_name, validate_language
from projects.models import Project


@dataclass(frozen=True)
class Plan:
    service: Service
    replace: bool  # Whether other services' translations are redone.
    captions: list[int]  # The originals to translate.
    sentences: list[str]  # Their distinct texts and answers that this service was never sent.
    skipped: int  # Their clips have captions of their own in the target language.
    by_others: int  # Up-to-date translations by other services, which `replace` redoes.
    corrected: int  # Translations that a person has checked, which always stay.
    memory: Memory

    @property
    def characters(self) -> int:
        return sum(map(len, self.sentences))

    def as_json(self) -> dict[str, int]:
        return {
            "captions": len(self.captions),
            "sentences": len(self.sentences),
            "characters": self.characters,
            "skipped": self.skipped,
            "replaced": self.by_others if self.replace else 0,
        }


def check_direction(project: Project, source: str, target: str) -> None:
    validate_language(target)
    if source == target:
        raise InputError("Choose two different languages.")
    if not originals(project, target).filter(language=source).exists():
        raise InputError(
            "There are no captions in %(language)s to translate. Translations are not translated "
            "again.",
            language=language_name(source),
        )


def plan_translation(
    project: Project, service: Service, source: str, target: str, *, replace: bool = False
) -> Plan:
    check_direction(project, source, target)
    memory = Memory(project, service.key, source, target)
    candidates = originals(project, target).filter(language=source)
    captions: list[int] = []
    sentences: dict[str, None] = {}
    by_others = corrected = 0
    # Translations beside a clip's own captions would pass for further, independent references.
    for pair in pairs(candidates.filter(~has_own_captions(target))):
        by_others += pair.state == State.MACHINE and pair.is_by_another(service.key)
        corrected += pair.is_corrected
        if pair.needs(service.key, replace=replace):
            captions.append(pair.original.pk)
            sentences |= dict.fromkeys(memory.untranslated(pair.original))
    skipped = candidates.filter(has_own_captions(target)).count()
    return Plan(service, replace, captions, list(sentences), skipped, by_others, corrected, memory)
