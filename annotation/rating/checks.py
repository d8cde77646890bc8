"""The checks at submit. Length and listening refuse; the others only warn."""

from collections.abc import Mapping

from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Annotation, Assignment
from annotation.rating.word_checks import is_in_other_script, visual_words
from earmark.errors import InputError
from projects.languages import language_name
from projects.models import Member, Project

MAX_CAPTION_CHARACTERS = 5_000
MAX_ANSWER_CHARACTERS = 1_000
FASTEST_PLAYBACK = 2  # The player's top speed.
# A caption "keeps repeating" when it stands this often among the rater's latest ones already.
REPEATS, LATEST = 2, 20


def check_listening(project: Project, assignment: Assignment, heard: bool | None) -> None:
    """`heard` is None from a script that does not know of the check."""
    if not project.rules.require_listening:
        return
    if heard is False:
        raise InputError(
            "Listen to the whole clip first. The grey parts of the waveform have not been played."
        )
    if heard is None:
        raise InputError(
            'The clip must be heard to its end. Once it has been, send "heard": true with the '
            "answers and the caption."
        )
    held = (timezone.now() - assignment.created_at).total_seconds()
    if held < (assignment.clip.duration or 0) / FASTEST_PLAYBACK:
        raise InputError("The clip was handed out too recently to have been heard to its end.")


def check_size(caption: str, answers: Mapping[str, str]) -> None:
    """Refuses overlong text. Call before tokenising it."""
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise InputError(
            "A caption can have %(limit)s characters at most.", limit=MAX_CAPTION_CHARACTERS
        )
    if any(len(answer) > MAX_ANSWER_CHARACTERS for answer in answers.values()):
        raise InputError(
            "An answer can have %(limit)s characters at most.", limit=MAX_ANSWER_CHARACTERS
        )


def check_length(project: Project, words: str) -> None:
    count, fewest, most = len(words.split()), project.rules.min_words, project.rules.max_words
    if count == 0:
        raise InputError("The caption has no words. Describe what you hear.")
    if not fewest <= count <= most:
        raise InputError(
            "A caption needs %(fewest)s to %(most)s words, and this one has %(count)s.",
            fewest=fewest, most=most, count=count,
        )  # fmt: skip


def find_warnings(actor: Member, assignment: Assignment, text: str, words: str) -> list[str]:
    project, rules = actor.project, actor.project.rules
    found = {
        Annotation.Warning.LANGUAGE: (
            rules.warn_language and is_in_other_script(words, project.language)
        ),
        Annotation.Warning.REPEAT: rules.warn_repeats and _keeps_repeating(assignment, words),
        Annotation.Warning.VISUAL: rules.warn_visual and visual_words(text),
    }
    return [warning.value for warning, is_found in found.items() if is_found]


def explain_warning(warning: str, project: Project, text: str) -> str:
    """The warning's message for the rater."""
    if warning == Annotation.Warning.LANGUAGE:
        return _("This project's captions are written in %(language)s.") % {
            "language": language_name(project.language)
        }
    if warning == Annotation.Warning.REPEAT:
        return _("You have written this caption several times. Say what sets this clip apart.")
    return _("Some words seem to describe the picture, not the sound: %(words)s.") % {
        "words": ", ".join(visual_words(text))
    }


def _keeps_repeating(assignment: Assignment, words: str) -> bool:
    others = assignment.member.captions.exclude(clip=assignment.clip_id).order_by("-id")
    return list(others.values_list("words", flat=True)[:LATEST]).count(words) >= REPEATS
