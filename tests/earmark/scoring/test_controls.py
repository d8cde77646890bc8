import pytest

from earmark.metrics.measure import Options
from earmark.scoring.controls import best_by_bleu
from earmark.scoring.suite import MetricSuite
from tests.earmark.metrics.captions import real, sentences


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["paper", "coco"])
def test_the_search_finds_what_scoring_every_sentence_finds(protocol):
    train = list(real("hospital/dev_cn.json", "given").values())[:75]
    suite = MetricSuite(train, Options(protocol, metrics=["bleu"]))

    def bleu_4(sentence):
        return suite.overall(suite.system([sentence] * len(train)))["bleu_4"]

    best = max(bleu_4(sentence) for clip in train for sentence in clip)
    assert bleu_4(best_by_bleu(train, protocol)) == best


def test_training_clips_may_have_one_caption():
    train = [sentences(f"a {sound} twice") for sound in ("cat mews", "dog barks", "dog barks")]
    assert best_by_bleu(train, "paper").text == "a dog barks twice"
