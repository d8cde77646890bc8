import pytest

from earmark.scoring.against_people import CaptionToScore, score_captions


def test_word_order_matters_to_smoothed_bleu():
    scored = score_captions([CaptionToScore(1, "let go it", ["let it go"])])
    assert scored.values["bleu_4"] == [pytest.approx(0.1495, abs=5e-5)]
    assert list(scored.undefined) == ["cider_d"]


def test_a_caption_without_references_has_no_score():
    items = [
        CaptionToScore(1, "a dog", ["a dog"]),
        CaptionToScore(2, "a cat", ["a bell"]),
        CaptionToScore(3, "a bell", []),
    ]
    values = score_captions(items).values
    assert values["rouge_l"] == [1, 0.5, None]
    assert values["cider_d"] == [pytest.approx(5), 0, None]
