"""The checks on a rater's work, and the choice of a decoy for raters and evaluators.

At submit, length and listening refuse; the other checks only warn.
"""

from collections.abc import Iterable, Mapping

import regex
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.events import with_sentences
from annotation.models import Annotation, Assignment, Caption
from annotation.supervision.assessments import USUAL_SIMILARITY, cosine, words_about
from earmark.errors import InputError
from earmark.text.tokens import spaced_words
from projects.languages import language_name
from projects.models import Member, Project
from projects.queries import compiled_once

MAX_CAPTION_CHARACTERS = 5_000
MAX_ANSWER_CHARACTERS = 1_000
FASTEST_PLAYBACK = 2  # The player's top speed.
# A caption "keeps repeating" when it stands this often among the rater's latest ones already.
REPEATS, LATEST = 2, 20

_LANGUAGES_BY_SCRIPT = {
    r"\p{Latin}": "ca cs da de en es et fi fr hr hu id it lt lv ms nb nl pl pt ro sk sl sv tr vi",
    r"\p{Han}": "zh yue",
    r"[\p{Han}\p{Hiragana}\p{Katakana}]": "ja",
    r"\p{Hangul}": "ko",
    r"\p{Cyrillic}": "be bg kk ky mk mn ru tg uk",
    r"\p{Arabic}": "ar fa ug ur",
    r"\p{Devanagari}": "hi mr ne",
    r"\p{Greek}": "el",
    r"\p{Hebrew}": "he",
    r"\p{Thai}": "th",
}
_SCRIPTS = {
    language: regex.compile(script)
    for script, languages in _LANGUAGES_BY_SCRIPT.items()
    for language in languages.split()
}
_LETTER = regex.compile(r"\p{L}")

_VISUAL = regex.compile(
    r"""
    \b(?:
        (?:red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y)
            (?![\s-]+(?:noise|static|sound|water|bird|jay|whale))
      | wear(?:s|ing) | dressed | blonde? | smil(?:es?|ing) | nod(?:s|ding)
      | visible | (?:can|could)\s+(?:be\s+seen|see) | (?:is|are)\s+(?:seen|shown)
      | look(?:s|ing)\s+at | close-up | subtitles?
      | in\s+the\s+(?:picture|image|video|frame|footage) | on[\s-](?:the\s)?screen
    )\b
    | [红橙黄绿蓝紫粉棕黑白灰]色 | 白大褂 | 穿着 | 身穿 | 戴着 | 微笑 | 点头 | 表情
    | 画面 | 镜头 | 字幕 | 屏幕上 | 视频[中里] | 图[中里] | 看[到见着]
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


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


def find_warnings(actor: Member, assignment: Assignment, caption: Caption) -> list[str]:
    project, rules, words = actor.project, actor.project.rules, caption.words
    text = with_sentences(caption.text, caption.events)
    all_words = spaced_words(text) if caption.events else words
    found = {
        Annotation.Warning.LANGUAGE: (
            rules.warn_language and is_in_other_script(all_words, project.language)
        ),
        Annotation.Warning.REPEAT: rules.warn_repeats and _keeps_repeating(assignment, words),
        Annotation.Warning.VISUAL: rules.warn_visual and visual_words(text),
    }
    return [warning.value for warning, is_found in found.items() if is_found]


def explain_warning(warning: str, caption: Caption) -> str:
    """The warning's message for the rater."""
    if warning == Annotation.Warning.LANGUAGE:
        return _("This project's captions are written in %(language)s.") % {
            "language": language_name(caption.project.language)
        }
    if warning == Annotation.Warning.REPEAT:
        return _("You have written this caption several times. Say what sets this clip apart.")
    return _("Some words seem to describe the picture, not the sound: %(words)s.") % {
        "words": ", ".join(visual_words(with_sentences(caption.text, caption.events)))
    }


def _keeps_repeating(assignment: Assignment, words: str) -> bool:
    return _latest_words(assignment.member_id, assignment.clip_id).count(words) >= REPEATS


@compiled_once
def _latest_words(member_id: int, except_clip_id: int) -> QuerySet[Caption, str]:
    others = Caption.objects.filter(member=member_id).exclude(clip=except_clip_id)
    return others.order_by("-id").values_list("words", flat=True)[:LATEST]


def is_in_other_script(words: str, language: str) -> bool:
    """Whether most of the spaced `words` are in a script that `language` is not written in."""
    script = _SCRIPTS.get(language.partition("-")[0])
    if script is None:
        return False
    own = [bool(script.search(word)) for word in words.split() if _LETTER.search(word)]
    return sum(own) < len(own) / 2


def visual_words(text: str) -> list[str]:
    """English and Chinese expressions for what can only be seen."""
    return list(dict.fromkeys(_VISUAL.findall(text)))


def pick_decoy(candidates: Iterable[str], captions: Iterable[str]) -> str | None:
    """The candidate least like a clip's own `captions`, or None if even that might fit the clip."""
    own = [words_about(text) for text in captions]
    decoy, lowest = None, USUAL_SIMILARITY
    for text in candidates:
        if not (words := words_about(text)):
            continue
        if (likeness := max((cosine(words, each) for each in own), default=0)) < lowest:
            decoy, lowest = text, likeness
        if lowest == 0:
            break
    return decoy
