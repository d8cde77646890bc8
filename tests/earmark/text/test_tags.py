import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.text.tags import read_tag, split_answer


def names(answer, question="sounds"):
    return [tag.name for tag in split_answer(answer, question)]


@pytest.mark.parametrize(
    "separator", ["，", ",", "、", "；", "。", "/", " ", "\u3000", "\n", "和", "以及", "，还有"]
)
def test_chinese_answers_split_at_every_usual_separator(separator):
    assert names(f"脚步声{separator}音乐。") == ["脚步声", "音乐"]


@pytest.mark.parametrize("separator", [", ", "; ", " and ", ", and ", " & ", "\r\n", " - "])
def test_english_answers_split_but_not_at_spaces(separator):
    assert names(f"A door closing{separator}post-production sound.") == [
        "door closing",
        "post-production sound",
    ]


@pytest.mark.parametrize(
    "answer", ["医生和病人对话", "高跟鞋声", "柔和的音乐", "人群", "2.5 khz beep"]
)
def test_what_only_looks_like_a_separator_or_a_prefix_stays(answer):
    assert names(answer) == [answer]


@pytest.mark.parametrize(
    "variants",
    [
        ["声", "声音", "声响"],
        ["音乐", "音乐声", "音乐声音", "音乐的声响"],
        ["对话声", "人的对话声", "人对话的声音", "有人对话"],
        ["人声", "人的声音", "有人声"],
        ["仪器滴滴声", "仪器的“滴滴”声"],
        ["BGM", "bgm声", "ｂｇｍ"],
        ["Footsteps", "footstep", "the sound of footsteps", "FOOTSTEP SOUNDS"],
        ["babies", "a baby"],
        ["movies", "movie"],
        ["glasses", "glass"],
        ["waves", "wave"],
        ["women talking", "woman talking"],
    ],
)
def test_plain_variants_are_one_tag(variants):
    assert len({read_tag(variant).key for variant in variants}) == 1


def test_different_sounds_stay_apart():
    sounds = ["开门声", "关门声", "人声", "声音", "噪音", "配音", "bass", "base", "说话", "讲话"]
    assert len({read_tag(sound).key for sound in sounds}) == len(sounds)


def test_a_source_is_read_out_of_its_sentence():
    answer = "对话声由医生和护士们发出，高跟鞋发出的脚步声，音乐是电脑发出的"
    assert names(answer, "sources") == ["医生", "护士们", "高跟鞋", "电脑"]
    assert names("The beeps are made by a monitor", "sources") == ["monitor"]


@pytest.mark.parametrize("answer", ["病房", "在病房内", "病房里医生在说话", "有人在病房里说话"])
def test_a_place_is_read_out_of_its_sentence(answer):
    assert names(answer, "location") == ["病房"]


def test_punctuation_alone_is_no_tag():
    assert names(" ，。-- \n") == []


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.text("人的声音响在里内由是发出和有等医 -',as", max_size=12),
    st.sampled_from(["sounds", "sources", "location"]),
)
def test_a_tags_name_reads_as_the_same_tag(answer, question):
    for tag in split_answer(answer, question):
        assert read_tag(tag.name, question).key == tag.key
