"""The table of headings: which role each one names, in label files and in ratings.

A role is what a column holds, such as `caption` or `split`. A heading is matched whole, without
its letter case, spaces and punctuation. Within a role, a heading in an earlier group is preferred.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from earmark.files.grids import fold, words_in

KindName = Literal["scale", "pairs", "errors"]  # Of a study.
Headings = Mapping[str, Sequence[str]]  # For each role, groups of headings between spaces.

CAPTION = "caption"  # `caption:en` is one in a stated language.
PREDICTED = "caption_predicted"
REFERENCE = "reference"
ANSWER = "answer:"  # Followed by the question's key.
SCORE = "score"
CLIP_ROLES = ("split", "scene", "duration", "source", "offset", "licence", "author")
DRAFT_ROLES = ("draft", "drafted_by")
PAPER_QUESTIONS = {
    "sounds": ["Which sounds do you hear?", "你听见了什么声音"],
    "sources": ["Who or what makes them?", "这些声音是什么物体/人发出的"],
    "qualities": ["What are they like?", "你会怎么描述这些声音"],
    "location": ["Where does this happen?", "这是在什么场景发出的声音"],
}
LANGUAGE_NAMES = {
    **dict.fromkeys(["zh", "cn", "zh-cn", "zh-hans", "chinese", "mandarin", "中文"], "zh"),
    **dict.fromkeys(["en", "english", "英文", "英语"], "en"),
}


def _joined(*parts: str) -> str:
    """Each heading that takes one word from each part. `_` stands for no word."""
    return " ".join(map("".join, product(*map(str.split, parts))))


def _either_order(first: str, second: str) -> str:
    return f"{_joined(first, second)} {_joined(second, first)}"


def _times(words: str) -> str:
    things = "_ t time seg segment clip event region chunk audio"
    return _joined(things, words, "_ time", "_ s sec secs seconds ms milliseconds min minutes")


_TEXT = "caption captions cap caps text texts sentence sentences description descriptions 描述"
_REPLY = f"{_TEXT} output outputs response responses answer prediction 输出 结果"
_REMARKS = (
    "title note notes comment comments feedback remark remarks reason reasoning explanation "
    "rationale thinking keywords tag tags category error age 备注"
)
_SYSTEM = _joined("system model method 系统", "_ id name")
_MEDIA = "audio wav sound clip video file recording track utt utterance sample segment"
_RATERS = "rater rater_id annotator annotator_id worker_id 标注者 标注人 标注员"
_PEOPLES = "reference references ref refs mrefs gt gts ground_truth ground_truths gold true human"
_PREDICTED = (
    "prediction predictions predicted predict pred preds generated generation gen decoded "
    "hypothesis hypotheses hyp hyps hypo candidate candidates cand cands 预测 生成"
)
_MACHINES = _either_order("model machine system llm ai auto automatic 模型 机器", _REPLY)
_PAPER_CAPTION = "请观看视频并简单描述这段视频里的所有声音"

# Kinds of sentences. Which of them are the captions depends on what the file is read for.
_SENTENCES: Headings = {
    CAPTION: [f"{_joined('_ audio', 'caption captions', '_ text')} {_PAPER_CAPTION}"],
    REFERENCE: [_either_order(f"{_PEOPLES} actual 参考 人工", f"_ {_TEXT} audio_caption")],
    PREDICTED: [f"{_either_order(_PREDICTED, f'_ {_REPLY}')} {_MACHINES}"],
    "text": [
        "text sentence sentences description descriptions transcription 描述 句子 字幕 标注 文本"
    ],
    "target": ["target targets tgt target_text"],
    "output": ["output outputs response responses completion result assistant reply 输出"],
    "label": ["answer answers label labels annotation annotations summary texts cap caps"],
    "prompt": ["prompt instruction question query input user"],
    "remark": [_REMARKS],
}
_FIELDS: Headings = {
    "file_name": [
        "file_name 文件名 文件名称 音频文件 音频文件名",
        "file fname audio_file audio_filename audio_name file_path audio_path wav_path clip_name",
        "audio path wav clip video recording 文件 音频 片段",
        "youtube_id ytid",
        "audio_id clip_id image_id recording_id",
        "name",
        "key",
        f"id {_joined(_MEDIA, '_ file', '_ s name path url id key')}",
    ],
    "tokens": ["tokens 分词"],
    "language": ["language lang 语言"],
    "rater": [_RATERS, "author_id", "worker", "participant_id"],
    "split": ["split 划分 数据集划分", "subset partition set"],
    "scene": ["scene scene_label 场景"],
    "duration": [_times("duration") + " 时长", "length_s length_seconds"],
    "source": ["source_recording sound_link source_url", "source 来源"],
    "offset": [
        "offset start_time start_seconds start_end_samples",
        _times("start onset begin") + " from t0 tmin 开始 开始时间 起始时间",
        _times("offset"),
    ],
    "end": [_times("end stop") + " to t1 tmax 结束 结束时间 终止时间"],
    "licence": ["licence license 许可 许可证"],
    "author": ["author manufacturer creator uploader 作者"],
    "system": [_SYSTEM],
    # Earmark's own exports write these, to be read back.
    **{role: [role] for role in ("origin", *DRAFT_ROLES, "reference_count")},
    **{role: [role] for role in ("original_name", "original_hash")},
}
ROLES = (CAPTION, PREDICTED, *(role for role in _FIELDS if role != "system"))
CANDIDATE_ROLES = (*ROLES, "system", SCORE)
# Of `file_name`'s groups. Those after `CLIP_ID_RANK` are ids that may number captions instead.
YOUTUBE_RANK, CLIP_ID_RANK, ID_RANK = 3, 4, 7


def _side(names: str, side: str, letter: str, number: int) -> str:
    return f"{_joined(names, f'{letter} {number}')} {_either_order(names, side)}"


_ANY_STUDY = {
    "clip": _joined("clip file audio audio_url audio_path wav sound 片段 音频", "_ id name"),
    "evaluator": _joined(
        "evaluator rater listener annotator worker judge participant user 评测员 评分人",
        "_ id name",
    ),
    "source": "source_recording source_id",
    **dict.fromkeys(["evaluator_marks", "generated", "stopping"], ""),
}
_ONE_CAPTION = {
    "system": _SYSTEM,
    "caption": "text sentence candidate prediction caption_predicted 描述",
    "item": "item_id",
}
# By kind of study: each role, which is its own best heading, and its other headings.
RATING_ROLES: dict[KindName, dict[str, str]] = {
    "scale": {
        **_ANY_STUDY,
        **_ONE_CAPTION,
        SCORE: "scores rating ratings rate 评分 分数",
        "criterion": "criteria aspect dimension 维度",
        **dict.fromkeys(["lowest_score", "highest_score"], ""),
    },
    "pairs": {
        **_ANY_STUDY,
        "system_a": _side("system model source 系统", "left", "a", 1),
        "system_b": _side("system model source 系统", "right", "b", 2),
        "caption_a": _side("caption text sentence 描述", "left", "a", 1),
        "caption_b": _side("caption text sentence 描述", "right", "b", 2),
        **dict.fromkeys(["item_a", "item_b"], ""),
        "choice": "winner vote votes preference preferred 选择",
    },
    "errors": {
        **_ANY_STUDY,
        **_ONE_CAPTION,
        "hallucinations": "hallucination 幻觉",
        "omissions": "omission 遗漏",
        "words": "word_count 词数",
        "marked_words": "",
    },
}
# Without a score column, each of these heads the scores on one criterion.
_CRITERIA = _joined(
    "correct correctness complete completeness fluent fluency relevant relevance useful usefulness "
    "accurate accuracy natural naturalness quality "
    "正确性 完整性 流畅度 流畅性 相关性 有用性 准确性",
    "_ score scores rating ratings 评分",
)
# With one of these words, a heading says that its numbers describe a row and judge no caption.
_BOOKKEEPING = re.compile(
    "(id|idx|index|unnamed|row|n|no|num|number|count|total|order|position|trial|round|session|page"
    "|group|version|epoch|step|seed|fold|batch|turn|beam|len|length|token|word|size|time|timestamp"
    "|second|duration|latency|date|year|age|start|end|offset|sr|samplerate|sampling|sample|status"
    "|.*(序号|编号|年龄|时长|用时))s?"
)
_SECONDS_IN = {
    **dict.fromkeys(["msec", "ms", "milliseconds", "毫秒"], 0.001),
    **dict.fromkeys(["min", "minutes", "分钟"], 60),
}
_NEEDS_A_RATE = re.compile(r"[(\[（]\s*(samples|frames)\s*[)\]）]", re.I)
_IN_LANGUAGE = re.compile(r"(.*[^\W_])[\W_]+(zh|cn|en|chinese|english|中文|英文)\W*", re.I)
_LAST_NUMBER = re.compile(r"\d{1,9}(?=\D*$)")
_ANSWER_HEADING = re.compile(r"answer_([\w-]+)$")


class Meaning(NamedTuple):
    role: str  # Empty for an unknown heading.
    rank: int = 0  # Its group's place.
    language: str = ""
    parent: str = ""  # What it is a field of, as `Input` is in `Input.audio_url`.

    @property
    def names_clips(self) -> bool:
        return self.role == "file_name" and self.rank <= CLIP_ID_RANK


class Aliases:
    """Looks headings up in a table."""

    def __init__(self, headings: Headings) -> None:
        self.known: dict[str, Meaning] = {}
        for role, groups in headings.items():
            for rank, group in enumerate(groups):
                for heading in group.lower().replace("_", "").split():
                    self.known.setdefault(heading, Meaning(role, rank))

    @classmethod
    def of_roles(cls, roles: Mapping[str, str]) -> "Aliases":
        """For roles that go by their own name, or else by one of their other headings."""
        own = {role: [role, others] for role, others in roles.items()}
        return cls({**own, "remark": [_REMARKS], "criterion_score": [_CRITERIA]})

    def meaning(self, heading: str) -> Meaning:
        """What the heading names: as it is, without its number, or by its last field."""
        parent, _, field = heading.rpartition(".")
        if _NEEDS_A_RATE.search(heading):
            return Meaning("")
        found = self._look_up(heading)
        nested = self._look_up(field) if parent and not found else None
        return nested._replace(parent=parent) if nested else found or Meaning("")

    def role(self, heading: str) -> str:
        return self.meaning(heading).role

    def is_heading(self, text: str) -> bool:
        """Whether a cell with this text marks its row as the header."""
        role, *_, parent = self.meaning(text)  # `kettle.wav` and `clip_07` are mostly values.
        return fold(text) in self.known or (not parent and role.startswith((*_SENTENCES, ANSWER)))

    def _look_up(self, heading: str) -> Meaning | None:
        for form in (heading, _LAST_NUMBER.sub("", heading[:200])):
            if found := self.known.get(fold(form, with_note=True)):
                return found
            match = _IN_LANGUAGE.fullmatch(form.strip()[:200])
            if match and (found := self._look_up(match[1])):
                language = LANGUAGE_NAMES[match[2].casefold()]
                return found._replace(language=language) if found.role in _SENTENCES else None
            if found := self.known.get(fold(form)):
                return found
        return None


class LabelAliases(Aliases):
    """The headings of a label file. `questions` has each question's key, and its wordings."""

    def __init__(self, questions: Mapping[str, Sequence[str]]) -> None:
        self.known = dict(_LABELS.known)
        for key, wordings in (*PAPER_QUESTIONS.items(), *questions.items()):
            for folded in filter(None, map(fold, (key, *wordings))):
                role, rank, *_ = _LABELS.known.get(folded, Meaning("remark"))
                if role in ("label", "prompt", "remark") or rank == ID_RANK:
                    self.known[folded] = Meaning(ANSWER + key, 1)

    def meaning(self, heading: str) -> Meaning:
        match = _ANSWER_HEADING.match(heading)
        return Meaning(ANSWER + match[1]) if match else super().meaning(heading)


_LABELS = Aliases({**_FIELDS, **_SENTENCES})
LABELS = LabelAliases({})


def series_of(heading: str) -> tuple[str, int | None]:
    """The series that a heading belongs to, and its number in it: `caption` and 2 for `Caption 2`.

    What programs call unnamed columns, such as `Q2` and `Column 3`, is no series.
    """
    match = _LAST_NUMBER.search(heading := heading[:200])
    stem = fold(_LAST_NUMBER.sub("", heading), with_note=True)
    if match and not re.fullmatch("[a-z]?|qid|col|column|field|var|unnamed", stem):
        return stem, int(match[0])
    return fold(heading, with_note=True), None


def is_caption(role: str) -> bool:
    return role.partition(":")[0] in (CAPTION, PREDICTED)


@lru_cache(maxsize=1024)
def names_captions(heading: str) -> bool:
    """Whether a field of a document may hold captions, by any word of its name."""
    role = next(filter(None, map(_LABELS.role, (heading, *words_in(heading)[::-1]))), "")
    return role in _SENTENCES and role not in ("prompt", "remark")


def is_bookkeeping(heading: str) -> bool:
    return not (words := words_in(heading)) or any(map(_BOOKKEEPING.fullmatch, words))


def seconds_in_unit(heading: str) -> float:
    """0.001 for `start_ms` or `End (ms)`, and 1 where the heading names no unit."""
    words = [] if "ss." in heading else words_in(heading)[1:]  # ELAN's `ss.msec` is seconds.
    return next((_SECONDS_IN[word] for word in words if word in _SECONDS_IN), 1)
