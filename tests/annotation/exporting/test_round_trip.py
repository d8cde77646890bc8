import io
from collections import Counter

import openpyxl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.exporting.layouts import LAYOUTS
from earmark.files.grids import tidy
from earmark.files.labels import read_labels

HOSTILE = [
    *["=1+1", "'=1+1", "-", "@x", "<script>", "50% & $x_1$", "<r>x</r>", "_x000D_", "['a']"],
    *[
        "NA",
        "null",
        "007",
        "1e3",
        "caption",
        "file_name",
        "sep=;",
        "#",
        "{",
        "\\",
        "病房 1",
        "👩‍🔧",
    ],
    *[*",;|\t\n\"' ，", "\x1b", "\x85", "\u2028", "\u202e"],
]
pieces = st.sampled_from(HOSTILE) | st.characters(codec="utf-8", exclude_characters="\0")
# Every way in trims text and unifies its line ends, so this is all that a project can hold.
texts = st.lists(pieces, min_size=1, max_size=5).map("".join).map(tidy).filter(bool)
answers = st.dictionaries(st.sampled_from(["sounds", "location", "scene"]), texts, max_size=2)
captions = st.builds(CaptionRecord, texts, st.just("zh"), st.just([]), answers=answers)
clips = st.dictionaries(texts, st.lists(captions, min_size=1, max_size=3), min_size=1, max_size=3)


def written(corpus, layout):
    LAYOUTS[layout].write(corpus, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
@settings(derandomize=True, deadline=None, max_examples=30, database=None, phases=[Phase.generate])
@given(clips=clips)
def test_export_then_import_gives_the_same_captions(tmp_path_factory, layout, clips):
    corpus = Corpus([ClipRecord(0, name, captions) for name, captions in clips.items()])
    path = tmp_path_factory.getbasetemp() / f"round-trip{LAYOUTS[layout].suffix}"
    path.write_bytes(written(corpus, layout))

    def kept(answers):
        return () if layout in ("clotho", "dcase") else tuple(sorted(answers.items()))

    back = Counter((x.file_name, x.caption, kept(x.answers)) for x in read_labels(path).labels)
    assert back == Counter((name, c.text, kept(c.answers)) for name in clips for c in clips[name])


def test_a_formula_stays_text_in_spreadsheets():
    corpus = Corpus([ClipRecord(1, "a.wav", [CaptionRecord("=1+1", "en", ["1", "1"])])])
    for layout in ("csv", "clotho", "dcase"):
        assert b",'=1+1" in written(corpus, layout)
    cell = openpyxl.load_workbook(io.BytesIO(written(corpus, "xlsx"))).active["D2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
