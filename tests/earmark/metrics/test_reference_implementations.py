"""Each metric against nltk or the COCO caption tools, on the same tokens."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from earmark.metrics.measure import Options
from earmark.metrics.sentences import Sentence
from earmark.scoring.suite import MetricSuite
from tests.earmark.metrics.captions import real

WEIGHTS = [[1 / order] * order for order in (1, 2, 3, 4)]


def texts(shortest):
    words = st.lists(st.sampled_from("abcd"), min_size=shortest, max_size=9)
    return words.map(lambda tokens: Sentence.of(" ".join(tokens)))


def assert_as_coco(captions, references):
    suite = MetricSuite(references, Options("coco"))
    stats = suite.system(captions)
    truth = {n: [" ".join(each.tokens) for each in clip] for n, clip in enumerate(references)}
    guess = {n: [" ".join(caption.tokens)] for n, caption in enumerate(captions)}
    bleu, bleu_by_clip = Bleu(4).compute_score(truth, guess, verbose=0)
    rouge, rouge_by_clip = Rouge().compute_score(truth, guess)
    cider, cider_by_clip = Cider().compute_score(truth, guess)

    overall = suite.to_scores(stats.sum(axis=0))
    assert overall == pytest.approx([*bleu, rouge, cider], abs=1e-6)
    for ours, theirs in zip(
        suite.to_scores(stats).T, [*bleu_by_clip, rouge_by_clip, cider_by_clip], strict=True
    ):
        assert ours == pytest.approx(theirs, abs=1e-6)
    return dict(zip(suite.columns, overall, strict=True))


@pytest.mark.slow
def test_clotho_first_caption_against_the_other_four():
    clips = real("clotho/clotho_captions_evaluation.csv").values()
    scores = assert_as_coco([clip[0] for clip in clips], [clip[1:] for clip in clips])
    assert [scores["bleu_4"], scores["rouge_l"], scores["cider_d"]] == pytest.approx(
        [0.2765, 0.4740, 0.8008], abs=1e-4
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(texts(0), st.lists(texts(1), min_size=1, max_size=4)), min_size=2))
def test_short_empty_and_repetitive_captions_score_as_in_the_coco_tools(clips):
    assume(len({frozenset(references) for _, references in clips}) > 1)  # Or CIDEr-D is undefined.
    assert_as_coco(*zip(*clips, strict=True))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(texts(0), st.lists(texts(1), min_size=1, max_size=4))
def test_the_papers_bleu_is_nltks_with_smoothing_method_1(caption, references):
    suite = MetricSuite([references], Options(metrics=["bleu"]))
    expected = sentence_bleu(
        [each.tokens for each in references], caption.tokens, WEIGHTS, SmoothingFunction().method1
    )
    assert suite.to_scores(suite.pairs([[(caption, references)]], [0]))[0] == pytest.approx(
        expected
    )
