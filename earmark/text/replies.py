"""Finds the answer in a language model's reply, for captioners and for files of their replies."""

import html
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from earmark.messages import phrase

SPECIAL_TOKENS = phrase("special tokens")
_THOUGHT = "think|thinking|thought|reasoning|analysis"
_END_OF_REASONING = re.compile(rf"</(?:{_THOUGHT})>|◁/think▷|\[/THINK\]|\bassistantfinal", re.I)
_UNFINISHED_REASONING = re.compile(rf"\s*(?:<(?:{_THOUGHT})>|◁think▷|\[THINK\])", re.I)
_ANSWER_TAG = re.compile(r"<(/?)(?:answer|final_answer|final|response|output|caption)>", re.I)
# Where a chat template begins the model's turn, with or without its special tokens.
_MODELS_TURN = re.compile(
    r"^[ \t]*(?:assistant|model)[ \t]*\r?\n|(?:^[ \t]*|### ?)(?i:assistant|response|answer)[:：]"
    r"|\bASSISTANT:|\[/INST\]|<\|assistant\|>|<start_of_turn>model"
    r"|<\|(?:im_start|start_header_id)\|>assistant|<\|channel\|>final",
    re.M,
)
_CLOCK = r"\d+(?::\d\d){1,2}(?:[.,]\d+)?"
_TIME = rf"(?:{_CLOCK}|\d+(?:\.\d+)?) ?s?"
_TIME_TOKEN = re.compile(rf"<\|?\d+\.\d+\|?>|\[{_TIME} ?(?:-+>?|–) ?{_TIME}\]:?|\[{_CLOCK}\]")
_COLOUR_CODE = re.compile(r"(?:\x1b|\\x1b|\\033|\\u001b)\[[\d;]*[A-Za-z]")
_SPECIAL_TOKEN = re.compile(r"<\|[\w/-]+\|>|</?s>|<(?:pad|[sbe]os|(?:end|start)_of_turn)>")
_MARKER = r"(?:<\|\w+\|>|</?(?:s|[sbe]os|sos/eos|pad|start|end)>|\[(?:[sbe]os|cls|sep|pad)\])"
_MARKERS = re.compile(rf"^(?:{_MARKER}\s*)+|{_MARKER}(?:[\s.。]|<unk>|{_MARKER})*+$", re.I)
_HTML_TAG = re.compile(
    r"</?(?:(p|br|div|li|[ou]l|h\d)|[abiu]|em|strong|span|font|code|pre)(?: [^<>]{0,200})?/?>", re.I
)
_ENTITY = re.compile(r"&#?\w+;")
_MARKDOWN_LINE = re.compile(r"^[ \t]*(?:```(?:\w*[ \t]*$)?|#{1,6} |[*•-] (?=\D))|```[ \t]*$", re.M)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__|`)(?=[^\s*])([^*`\n]{1,2000}?)(?<=\S)\1(?![\w*])")
_LABEL = re.compile(r"\A\s*(?:(?:audio |final )?(?:caption|description|answer)|描述)[:：]", re.I)


class Cleaned(NamedTuple):
    text: str
    removed: tuple[str, ...]  # A phrase for each kind of wrapping, to be translated.


def clean_reply(reply: str) -> Cleaned:
    """The caption in a model's reply, and what was around it. Never use it on people's captions.

    Time tokens go too, so read any times with `read_timed_reply` first.
    """
    removed = []
    for wrapping, remove in _STEPS:
        if (shorter := remove(reply)) != reply:
            removed.append(wrapping)
            reply = shorter
    return Cleaned(" ".join(reply.split()) if removed else reply, tuple(dict.fromkeys(removed)))


def answer_in(reply: str) -> str:
    """The reply without what surrounds the answer, but with its times, lines and markup."""
    for _, remove in _AROUND_ANSWER:
        reply = remove(reply)
    return reply


def without_markers(caption: str) -> str:
    """Drops the tokens with which a decoder starts, ends and pads a sentence, such as <eos>."""
    return _MARKERS.sub("", caption).strip() if "<" in caption or "[" in caption else caption


def without_reasoning(reply: str) -> str:
    """What follows the reasoning; nothing if the reply was cut off while the model reasoned."""
    answer = _after_last(_END_OF_REASONING, reply)
    return "" if _UNFINISHED_REASONING.match(answer) else answer


def json_object_in(reply: str) -> dict[str, Any]:
    """The object in a reply that may wrap it in words or a code fence; empty if there is none."""
    answer = without_reasoning(reply)
    try:
        return json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
    except (ValueError, RecursionError):
        return {}


def _after_last(mark: re.Pattern[str], text: str) -> str:
    return text[max((match.end() for match in mark.finditer(text)), default=0) :]


def _inside_answer_tags(text: str) -> str:
    """The last tagged answer. Either tag may be missing: a prompt may end with the first."""
    start, end = 0, None
    for tag in _ANSWER_TAG.finditer(text):
        start, end = (start, end or tag.start()) if tag[1] else (tag.end(), None)
    return text[start:end]


def _without_markup(text: str) -> str:
    text = _HTML_TAG.sub(lambda tag: " " if tag[1] else "", _MARKDOWN_LINE.sub("", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _EMPHASIS.sub(r"\2", text))
    caption = json_object_in(text).get("caption") if text.lstrip().startswith("{") else None
    return caption if isinstance(caption, str) else _LABEL.sub("", text)


_Steps = tuple[tuple[str, Callable[[str], str]], ...]
_AROUND_ANSWER: _Steps = (
    (phrase("colour codes"), partial(_COLOUR_CODE.sub, "")),
    (phrase("an echoed prompt"), partial(_after_last, _MODELS_TURN)),
    (phrase("reasoning"), without_reasoning),
    (phrase("answer tags"), _inside_answer_tags),
)
_STEPS: _Steps = (
    *_AROUND_ANSWER,
    (phrase("time tokens"), partial(_TIME_TOKEN.sub, " ")),
    (SPECIAL_TOKENS, partial(_SPECIAL_TOKEN.sub, " ")),
    (phrase("markup"), _without_markup),
    (SPECIAL_TOKENS, without_markers),
)
