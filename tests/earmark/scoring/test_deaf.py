import pytest

from earmark.scoring.controls import choose_sentence
from earmark.scoring.suite import Scorer
from tests.earmark.metrics.captions import real, sentences


@pytest.mark.parametrize("protocol", ["paper", "coco"])
def test_the_search_finds_what_scoring_every_sentence_finds(protocol):
    train = list(real("hospital/dev_cn.json", "given").values())[:75]
    scorer = Scorer(train, protocol, ["bleu"])

    def bleu_4(sentence):
        return scorer.to_scores(scorer.system([sentence] * len(train)).sum(axis=0))[-1]

    best = max(bleu_4(sentence) for clip in train for sentence in clip)
    assert bleu_4(choose_sentence(train, protocol)) == best


def test_training_clips_may_have_one_caption():
    train = [sentences(f"a {sound} twice") for sound in ("cat mews", "dog barks", "dog barks")]
    assert choose_sentence(train, "paper").text == "a dog barks twice"
