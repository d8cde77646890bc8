import pytest
import torch

from ml.networks.base import END, FIRST_WORD
from ml.networks.beam import MAX_WORDS, beam_search


def by_last_word(table):
    """A model whose next word depends only on the last; END also starts a caption."""
    return lambda tokens: table[tokens[:, -1] if tokens.shape[1] else [END]]


def test_finds_a_better_sentence_than_the_greedy_one():
    chances = torch.full((6, 6), 1e-6)
    chances[END, 2:4] = torch.tensor([0.55, 0.45])
    chances[2, [END, 4, 5]] = torch.tensor([0.4, 0.3, 0.3])
    chances[3:, END] = 1
    assert beam_search(by_last_word(chances.log()), width=1) == [2]
    assert beam_search(by_last_word(chances.log()), width=2) == [3]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("words", [3, 5, 40])
def test_a_model_that_would_loop_for_ever_ends_without_repeating_itself(seed, words):
    table = 5 * torch.randn(words, words, generator=torch.Generator().manual_seed(seed))
    table[:, END] = -100
    tokens = beam_search(by_last_word(table))
    triples = [tuple(tokens[at : at + 3]) for at in range(len(tokens) - 2)]
    assert 1 <= len(tokens) <= MAX_WORDS
    assert min(tokens) >= FIRST_WORD
    assert len(set(triples)) == len(triples)
    for size in (1, 2):
        assert all(tokens[at:][:size] != tokens[at + size :][:size] for at in range(len(tokens)))


def test_the_caption_is_never_empty():
    table = torch.zeros(4, 4)
    table[:, END] = 100
    assert len(beam_search(by_last_word(table))) == 1
