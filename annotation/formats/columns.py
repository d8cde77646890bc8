"""Works out what each column of a label file holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.formats.grids import Grid, fold, text_at
from annotation.formats.names import has_media_suffix
from annotation.formats.tables import doubled_column, missing_column
from ml.errors import InputError

ANSWER = "answer:"  # Followed by the question's key.
CAPTION = "caption"  # Any number of columns; `caption:en` is one in a stated language.
CLIP_ROLES = ("split", "scene", "duration", "source", "offset", "licence", "author")

# Within a role, earlier groups win; two columns from one group are ambiguous.
_HEADINGS = {
    "file_name": [
        "file_name 文件名 文件名称 音频文件 音频文件名",
        "file fname audio_file audio_filename audio_name file_path audio_path wav_path clip_name",
        "audio path wav clip video recording 文件 音频 片段",
        "youtube_id ytid",
        "audio_id clip_id",
        "name",
        "id",
    ],
    "tokens": ["tokens 分词"],
    "language": ["language lang 语言"],
    "rater": ["rater rater_id annotator annotator_id worker_id 标注者 标注人 标注员"],
    "origin": ["origin"],
    "split": ["split 划分 数据集划分", "subset partition set"],
    "scene": ["scene scene_label 场景"],
    "duration": ["duration duration_s duration_seconds 时长"],
    "source": ["source_recording sound_link source_url", "source 来源"],
    "offset": ["offset start_time start_seconds start_end_samples"],
    "licence": ["licence license 许可 许可证"],
    "author": ["author manufacturer creator uploader 作者"],
}
ROLES = (CAPTION, *_HEADINGS)
PAPER_QUESTIONS = {
    "sounds": ["Which sounds do you hear?", "你听见了什么声音"],
    "sources": ["Who or what makes them?", "这些声音是什么物体/人发出的"],
    "qualities": ["What are they like?", "你会怎么描述这些声音"],
    "location": ["Where does this happen?", "这是在什么场景发出的声音"],
}
LANGUAGE_NAMES = {
    **dict.fromkeys(["zh", "cn", "zh-cn", "zh-hans", "chinese", "中文"], "zh"),
    **dict.fromkeys(["en", "english", "英文", "英语"], "en"),
}

_PREDICTED = re.compile("captionpredicted|predictedcaption|predictions?|candidates?|hypothesis")
_CAPTIONS = [
    re.compile(
        r"(audio)?captions?(text|reference)?\d*|references?\d+|请观看视频并简单描述这段视频里的所有声音"
    ),
    re.compile(r"(sentences?|descriptions?|描述|句子|字幕|标注)\d*"),
    re.compile(r"(references?|text|transcription|文本)\d*"),
    _PREDICTED,
]
_IN_LANGUAGE = re.compile(r"(.*[^\W_])[\W_]+(zh|cn|en|chinese|english|中文|英文)\W*", re.I)
_OTHER_UNIT = re.compile(
    r"[(\[（]\s*(ms|milliseconds|min|minutes|samples|毫秒|分钟)\s*[)\]）]", re.I
)
_CAPTION_ROLE = re.compile(rf"{CAPTION}(:(?!cn$)[a-z]{{2,3}}(-[a-z0-9]{{2,8}})?)?")
_ANSWER_HEADING = re.compile(r"answer_([\w-]+)$")


@dataclass(frozen=True)
class Vocabulary:
    """The headings that one reading knows."""

    questions: Mapping[str, Sequence[str]]  # Each question's key, and its wordings.
    candidates: bool = False

    def meaning(self, heading: str) -> tuple[str, int] | None:
        """A heading's role, and its rank among the headings of that role."""
        folded = fold(heading)
        if self.candidates and _PREDICTED.fullmatch(folded):
            return CAPTION, -1
        stem, role = folded, CAPTION
        if match := _IN_LANGUAGE.fullmatch(heading.strip()[:200]):
            stem, role = fold(match[1]), f"{CAPTION}:{LANGUAGE_NAMES[match[2].casefold()]}"
        for rank, pattern in enumerate(_CAPTIONS):
            if pattern.fullmatch(stem):
                return role, rank
        if match := _ANSWER_HEADING.match(heading):
            return ANSWER + match[1], 0
        if folded in _RANKED and not _OTHER_UNIT.search(heading):
            return _RANKED[folded]
        for key, wordings in (*self.questions.items(), *PAPER_QUESTIONS.items()):
            if folded and folded in map(fold, (key, *wordings)):
                return ANSWER + key, 1
        return None

    def guess(self, grid: Grid) -> list[str]:
        """A role for each column, empty for none. A role may be missing, or given twice."""
        meanings = [self.meaning(heading) or ("", 0) for heading in grid.header]
        best: dict[str, int] = {}
        for role, rank in meanings:
            family = CAPTION if is_caption(role) else role
            best[family] = min(rank, best.get(family, rank))
        roles = [
            role if rank == best[CAPTION if is_caption(role) else role] else ""
            for role, rank in meanings
        ]
        unknown = [index for index, meaning in enumerate(meanings) if not meaning[0]]
        if grid.layout == "label_studio" and len(unknown) == 1 and not any(map(is_caption, roles)):
            roles[unknown[0]] = CAPTION  # Its only text box, whatever its author called it.
        if best.get("file_name", 0) >= _MAY_BE_A_ROW_NUMBER:
            return _with_names_by_content(grid, roles)
        return roles


_RANKED = {
    fold(heading): (role, rank)
    for role, groups in _HEADINGS.items()
    for rank, group in enumerate(groups)
    for heading in group.split()
}
_MAY_BE_A_ROW_NUMBER = _RANKED["audioid"][1]


def _with_names_by_content(grid: Grid, roles: list[str]) -> list[str]:
    """In `id,wav_file,caption`, the clip is named by the column that holds names of recordings."""
    named = [
        index
        for index, role in enumerate(roles)
        if role in ("", "file_name")
        and any(has_media_suffix(text_at(row.cells, index)) for row in grid.rows[:100])
    ]
    if not named or any(roles[index] for index in named):
        return roles
    return [
        "file_name" if index in named else "" if role == "file_name" else role
        for index, role in enumerate(roles)
    ]


def is_caption(role: str) -> bool:
    return role.partition(":")[0] == CAPTION


def is_metadata(roles: Sequence[str]) -> bool:
    """Whether a table without captions is meant to be one: it only describes clips."""
    return bool({"licence", "author"} & set(roles)) or (
        all(roles) and bool({"scene", "source"} & set(roles))
    )


def check_roles(grid: Grid, roles: Sequence[str], *, captions_required: bool) -> None:
    for role in dict.fromkeys(filter(None, roles)):
        if not (role in ROLES or _CAPTION_ROLE.fullmatch(role) or role.startswith(ANSWER)):
            raise InputError(
                "A column cannot hold %(role)s. Choose from: %(roles)s.",
                role=role,
                roles=", ".join([*ROLES, f"{ANSWER}KEY"]),
            )
        headings = [h for h, other in zip(grid.header, roles, strict=True) if other == role]
        if len(headings) > 1 and not is_caption(role):
            raise doubled_column(grid, role, headings)
    if captions_required and not any(map(is_caption, roles)):
        raise missing_column(grid, CAPTION)
    if "file_name" not in roles:
        raise missing_column(grid, "file_name")


def layout_of(grid: Grid, roles: Sequence[str]) -> str:
    folded = {fold(heading) for heading, role in zip(grid.header, roles, strict=True) if role}
    if grid.layout:
        return grid.layout
    if not any(map(is_caption, roles)):
        return "metadata"
    if "youtubeid" in folded:
        return "audiocaps"
    if "captionpredicted" in folded:
        return "dcase_candidates"
    if "captionreference01" in folded:
        return "dcase"
    if "caption1" in folded:
        return "clotho"
    if {"num", "filename"} <= set(map(fold, grid.header)):
        return "paper"
    return "audiofolder" if grid.name.rpartition("/")[2].startswith("metadata.") else "table"
