import torch

from earmark.audio.sounds import Sound
from ml.networks.base import Vocabulary
from ml.training.examples import CaptionedSound, collate, hold_out, make_batches


def clips(count, source=lambda number: ""):
    return [
        CaptionedSound(Sound(str(n), str(n), None), [[str(n)]] * 3, source(n)) for n in range(count)
    ]


def test_held_out_clips_share_no_recording_with_the_rest():
    train, held = hold_out(clips(100, lambda number: f"video {number % 20}"), 10, seed=0)
    assert (len(train), len(held)) == (90, 10)
    assert not {clip.source for clip in train} & {clip.source for clip in held}


def test_of_one_long_recording_the_end_is_held_out():
    examples = clips(50, lambda number: "video")
    assert hold_out(examples, 5, seed=0) == (examples[:45], examples[45:])


def test_an_epoch_has_the_papers_number_of_steps_and_each_clip_once():
    groups = make_batches(clips(3337), 32)
    assert len(groups) == 313
    assert {len(group) for group in groups} == {10, 11}
    assert len({clip.sound.name for group in groups for clip in group}) == 3337


def test_long_clips_are_spread_over_batches_and_keep_their_captions():
    group, vocabulary = clips(5), Vocabulary("01234")
    frames = [torch.full((40, 1), number) for number in range(5)]
    tokens = []
    for batch in collate(group, frames, vocabulary, max_frames=100):
        assert sum(map(len, batch.clips)) <= 100
        for clip, words in zip(batch.clip_of, batch.words.tolist(), strict=True):
            tokens += vocabulary.decode(words[:-1])
            assert tokens[-1] == str(int(batch.clips[clip][0]))
    assert sorted(tokens) == sorted("01234" * 3)
