"""Penn Treebank tokens without punctuation, as the COCO caption tools and DCASE make them.

They run Stanford's PTBTokenizer, in Java. These are those of its rules that English captions meet;
it also has some for addresses, markup and emoticons.
"""

from functools import lru_cache

import regex

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("‘’", "'"),
        **dict.fromkeys("“”«»", '"'),
        **dict.fromkeys("–—", " -- "),
        **{"…": " ... ", "£": "#", "€": "$"},
    }
)
_RUN = r"[\p{L}\p{M}\d]+"
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))"
# As in a lexer, the longest match wins.
_TOKEN = regex.compile(
    rf"""
      (?:[dlo]'(?=\p{{L}}\p{{L}}))? {_RUN} (?:[-_/‐‑]{_RUN})*  # With hyphens or slashes.
    | \p{{L}}[\p{{L}}\d]* (?:[.!?]\p{{L}}[\p{{L}}\d]*)+      # With a space missing.
    | [a-z\d][a-z\d.,]* (?:-[a-z\d]+)+
    | [-+]? (?:\d+ | \d*(?:[.:,]\d+)+)
    | (?:[a-z]\.)+ | (?:mrs?|ms|dr|prof|st|mt|ave|rd|jr|sr|vs|etc|ft|inc|co|ltd)\.
    | {_CLITIC}$ | 'n' | '(?:n|em|till?|cause|[2-9]0s)(?!\p{{L}}) | y'(?=\p{{L}})
    | \p{{L}}+[aeiouy]'[aeiou]\p{{L}}*
    | [a-z]&[a-z] | [\#@]\p{{L}}+ | [?!]+ | \*+ | \#+ | _+ | -+ | \.+
    | [^\U00010000-\U0010ffff]
    """,
    regex.VERBOSE | regex.POSIX,
)
_BEFORE_CLITIC = regex.compile(rf"(?<=[\p{{L}}\d.]){_CLITIC}(?!\p{{L}})")
_AFTER_LAST_LETTER = regex.compile(r"(?<=\s[a-z])\.\s*$")  # A full stop, and not an initial's.
_TWO_WORDS = regex.compile(r"(can)(not)|(gon|wan)(na)|(got)(ta)|(lem|gim)(me)")
_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_PUNCTUATION = regex.compile(r"""[?!,:;'"`‐‑]|\.+|-+""")


def ptb_tokens(text: str) -> list[str]:
    """Brackets stay, as `-lrb-` and so on: the COCO tools look for them in upper case."""
    plain = _BEFORE_CLITIC.sub(r" \g<0> ", text.lower().translate(_PLAIN))
    plain = _AFTER_LAST_LETTER.sub("", plain)
    return [token for piece in plain.split() for token in _tokens_of(piece)]


@lru_cache(maxsize=50_000)
def _tokens_of(piece: str) -> tuple[str, ...]:
    tokens: list[str] = []
    for token in _TOKEN.findall(piece):
        if two := _TWO_WORDS.fullmatch(token):
            tokens += filter(None, two.groups())
        elif not _PUNCTUATION.fullmatch(token):
            tokens.append(_BRACKETS.get(token, token))
    return tuple(tokens)
