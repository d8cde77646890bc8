"""Detects captions in another language, and captions that describe the picture."""

import regex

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
