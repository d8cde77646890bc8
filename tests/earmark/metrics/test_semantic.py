import pytest
import transformers
from safetensors.torch import load_file, save_file

from earmark.errors import InputError
from earmark.metrics.measure import Options
from earmark.scoring.against_people import CaptionToScore, score_captions
from earmark.scoring.comparison import compare
from earmark.text import fluency
from earmark.text.embeddings import DEFAULT_MODEL, load
from earmark.text.tokens import words
from tests.earmark.metrics.captions import real, sentences

ENGLISH = ["A dog is barking while cars drive past.", "Traffic passes as a dog barks."]
STUFFING = "traffic drive past people talk birds chirp wind blows water runs door opens"
CHINESE = ["医生在和病人说话，走廊里有脚步声", "有人走路，医生与患者在交谈"]


@pytest.fixture(scope="module")
def semantic():
    try:
        load(DEFAULT_MODEL)
    except InputError as error:
        pytest.skip(str(error))

    def score(references, *captions):
        items = [CaptionToScore(1, caption, references) for caption in captions]
        options = Options(metrics=["semantic"], model=DEFAULT_MODEL)
        return score_captions(items, options).values["semantic"]

    return score


@pytest.mark.parametrize(
    ("references", "good", "worse"),
    [
        (ENGLISH, "a puppy yelps near a busy road", "a piano plays in a quiet hall"),
        (ENGLISH, "a dog barks and cars pass", "a dog barks and cars pass in the"),
        (ENGLISH, "a dog barks and cars pass", "a dog barks and a dog barks and cars pass"),
        (ENGLISH, "a dog barks and cars pass", f"a dog barks and cars pass {STUFFING}"),
        (CHINESE, "大夫跟患者聊天，有人走过", "电视里播放着欢快的音乐"),
        (CHINESE, "医生和病人说话", "医生和病人说话并且"),
        (CHINESE, "医生和病人说话", "医生和病人说话医生说话医生说话"),
    ],
)
def test_similar_meaning_scores_higher_and_faults_are_penalised(semantic, references, good, worse):
    high, low = semantic(references, good, worse)
    assert 1 >= high > low >= 0


def test_punctuation_is_ignored_and_an_empty_caption_scores_0(semantic):
    plain, dressed, empty = semantic(CHINESE, "医生 说话 脚步声", "医生说话，\n脚步声。", "")
    assert (plain, empty) == (dressed, 0)


def test_a_score_does_not_depend_on_what_else_is_scored(semantic):
    (alone,) = semantic(ENGLISH, "a dog barks")
    crowded = semantic(ENGLISH, "a dog barks", "rain " * 40, *CHINESE)
    assert crowded[0] == pytest.approx(alone, abs=1e-6)


def test_without_its_model_the_other_metrics_still_work(tmp_path):
    options = Options(metrics=["rouge_l", "semantic"], model=str(tmp_path))
    scored = score_captions([CaptionToScore(1, "a dog", ["a dog"])], options)
    assert scored.values == {"rouge_l": [1]}
    reason = scored.undefined["semantic"].text()
    assert tmp_path.name in reason
    assert str(tmp_path.parent) not in reason


@pytest.mark.parametrize("file", ["clotho/clotho_captions_evaluation.csv", "hospital/dev_cn.json"])
def test_peoples_captions_are_almost_never_called_broken(file):
    captions = [each.tokens for clip in real(file).values() for each in clip]
    assert sum(map(fluency.is_broken, captions)) / len(captions) < 0.005


def test_what_counts_as_broken_and_as_repeated():
    assert fluency.is_broken(words("a bird is while people talk"))
    assert not fluency.is_broken(words("A car idles for a while."))
    assert fluency.repeated_share(words("dogs are barking and a dog barks")) == 0.5
    assert fluency.repeated_share(words("说话的声音和走路的声音")) == 0


def test_the_deaf_baseline_gets_the_sentence_that_suits_this_metric(semantic):
    dogs = ["dog barking", "dogs bark", "puppy barks"]
    train = [sentences(dog, dog, *[f"there it is in the {n}"] * 2) for n, dog in enumerate(dogs)]
    options = Options(metrics=["bleu", "semantic"], model=DEFAULT_MODEL)
    result = compare({"a": sentences(*ENGLISH)}, {}, train, options)
    chosen = result.deaf_sentences
    assert chosen["bleu_4"] != chosen["semantic"]
    expected = [semantic([reference], chosen["semantic"])[0] for reference in ENGLISH]
    assert result.row("deaf").scores["semantic"] == pytest.approx(sum(expected) / 2, abs=1e-6)


def test_a_sentence_model_that_lacks_weights_is_refused(tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 6}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(tmp_path)
    transformers.BertTokenizer().save_pretrained(tmp_path)
    path = tmp_path / "model.safetensors"
    save_file({k: v for k, v in load_file(path).items() if "query" not in k}, path)
    with pytest.raises(InputError, match="lacks 2 of its weights"):
        load(str(tmp_path))
