from types import SimpleNamespace

import pytest

from earmark.errors import InputError
from earmark.metrics.measure import Context, Options
from earmark.metrics.sentences import Sentence
from earmark.scoring.comparison import compare
from earmark.scoring.results import system_key
from earmark.text.embeddings import DEFAULT_MODEL, load

OPTIONS = Options(metrics=["support"], model=DEFAULT_MODEL)
STREET = [
    "Cars drive past on a busy street while people talk.",
    "Traffic passes by and a man is speaking.",
    "People chat beside a road with heavy traffic, and a bell rings.",
    "Vehicles go by as voices are heard.",
]
WARD = ["医生在和病人说话，婴儿在哭", "有小孩哭闹，医生与患者在交谈", "病房里婴儿的哭声和对话声"]


pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture(scope="module")
def model():
    try:
        load(DEFAULT_MODEL)
    except InputError as error:
        pytest.skip(str(error))


def judged(caption, references):
    """Scores a caption that the measure has not seen, as a training loop does."""
    pair = (Sentence.of(caption), [*map(Sentence.of, references)])
    measure = Context([pair[1]], OPTIONS).measure("support")
    [(support, omissions)] = measure.stats([pair], ["clip"])
    notes = {name: words for name, [words] in measure.notes([pair], ["clip"]).items()}
    return SimpleNamespace(support=support, omissions=omissions, **notes)


@pytest.mark.parametrize(
    ("references", "paraphrase", "addition", "invented"),
    [
        (
            STREET,
            "Automobiles travel along a highway during a conversation",
            " and a Dog barks",
            "Dog",
        ),
        (WARD, "大夫跟患者聊天，宝宝在哭泣", "，外面在下雨", "下雨"),
    ],
)
def test_an_invention_is_named_and_a_paraphrase_is_not(references, paraphrase, addition, invented):
    true, false = judged(paraphrase, references), judged(paraphrase + addition, references)
    assert 1 >= true.support > false.support >= 0
    assert true.unsupported == true.omitted == []
    assert false.unsupported[0] == invented


def test_an_invention_is_found_in_a_paragraph():
    paragraph = " ".join([*STREET * 3, "A rooster crows.", *STREET])
    assert judged(paragraph, STREET).unsupported[0] == "rooster"


def test_saying_little_is_supported_but_omits_what_the_references_agree_on():
    little, whole = judged("people talk", STREET), judged(STREET[0], STREET)
    assert little.support == whole.support == 1
    assert little.omissions > whole.omissions
    assert {"traffic", "cars", "vehicles"} & set(little.omitted)
    assert "bell" not in little.omitted  # Only one reference has it.
    assert {"婴儿", "哭闹", "哭声", "哭"} & set(judged("医生在说话", WARD).omitted)


def test_a_copy_of_the_only_reference_is_perfect():
    copy = judged("cars drive past on a busy street while people talk", STREET[:1])
    assert vars(copy) == {"support": 1, "omissions": 0, "unsupported": [], "omitted": []}


@pytest.mark.parametrize("caption", ["", "…", "it is the"])
def test_a_caption_without_content_omits_everything(caption):
    empty = judged(caption, STREET)
    assert (empty.support, empty.omissions, empty.unsupported) == (0, 1, [])


def test_references_without_content_support_nothing():
    result = judged("dog", ["it is"])
    assert vars(result) == {"support": 0, "omissions": 0, "unsupported": ["dog"], "omitted": []}


def test_it_comes_with_its_omissions_and_never_ranks():
    rain = ["Rain falls on a roof.", "It is raining heavily."]
    references = {"street": [*map(Sentence.of, STREET)], "rain": [*map(Sentence.of, rain)]}
    captions = {"street": Sentence.of("cars pass"), "rain": Sentence.of("rain falls on a Piano")}
    options = Options("coco", metrics=["rouge_l", "support"], model=DEFAULT_MODEL)
    result = compare(references, {"mine": captions}, options=options)
    assert result.columns == ["rouge_l", "support", "omissions"]
    assert result.headline == "rouge_l"
    assert result.notes[system_key("mine")]["unsupported"] == [["Piano"], []]
    alone = judged("cars pass", STREET)
    assert result.per_clip[system_key("mine")]["support"][1] == pytest.approx(alone.support, 1e-4)
