from annotation.dataset.tags import Tagger, clips_tagged

from .corpora import caption, corpus

ANSWERS = ["人的对话声，脚步声", "人的对话声", "对话", "走路声，脚步声", "交谈声", ""]


def counted(merges=None):
    return [(row.tag, row.count) for row in Tagger("sounds", merges).count(ANSWERS)]


def test_variants_are_counted_under_their_commonest_name():
    first = Tagger("sounds").count(ANSWERS)[0]
    assert (first.tag, first.count, first.share) == ("对话声", 3, 3 / 7)
    assert first.spellings == ["人的对话声", "对话"]


def test_a_merged_tag_counts_once_in_an_answer_that_names_both():
    assert counted({"走路的声音": "脚步声"}) == [("对话声", 3), ("脚步声", 2), ("交谈声", 1)]


def test_merges_chain_and_the_last_one_names_the_tag():
    assert counted({"交谈声": "对话声", "对话声": "Conversation"})[0] == ("Conversation", 4)


def test_a_tag_can_be_renamed_to_one_of_its_own_variants():
    assert counted({"对话声": "对话"})[0] == ("对话", 3)


def test_a_tag_leads_to_its_clips_with_the_most_agreed_first():
    clips = corpus(
        {"captions": [caption("x", sounds="steps"), caption("x", sounds="rain")]},
        {"captions": [caption("x", sounds="a door"), caption("x", "fr", sounds="steps")]},
        {"captions": [caption("x", sounds="Step"), caption("x", sounds="rain, walking")]},
    )
    found = clips_tagged(clips, "en", Tagger("sounds", {"walking": "steps"}), "steps")
    assert [(clip.name, len(captions)) for clip, captions in found] == [("3.wav", 2), ("1.wav", 1)]
