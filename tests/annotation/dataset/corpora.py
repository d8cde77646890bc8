from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from earmark.text.tokens import words


def caption(text, language="en", origin="imported", **answers):
    return CaptionRecord(text, language, words(text), answers=answers, origin=origin)


def corpus(*clips):
    """Each clip is a dict of ClipRecord's fields."""
    return Corpus(
        [ClipRecord(id=n, name=f"{n}.wav", **fields) for n, fields in enumerate(clips, start=1)]
    )
