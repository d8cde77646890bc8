import pytest

from earmark.files.clip_names import NameIndex


@pytest.mark.parametrize(
    "name", [" café.wav", "ward/café.wav", "C:\\x\\café.mp4", "CAFÉ.WAV", "café", "cafe\u0301.wav"]
)
def test_another_spelling_finds_the_only_clip_that_fits(name):
    assert NameIndex(["audio/café.wav", "cafe.wav", "café 2.wav"]).find(name) == ["audio/café.wav"]


def test_two_clips_that_fit_equally_are_ambiguous():
    assert NameIndex(["a/1.wav", "b/1.wav"]).find("1.wav") == ["a/1.wav", "b/1.wav"]
    assert NameIndex(["1.mp4", "1.flac"]).find("1.wav") == ["1.mp4", "1.flac"]


def test_the_folder_settles_it():
    assert NameIndex(["a/1.wav", "b/1.wav"]).find("data/b/1.mp4") == ["b/1.wav"]


def test_two_names_in_one_file_never_share_a_clip():
    index = NameIndex(["a/1.wav", "2.wav"])
    assert index.match(["a/1.wav", "b/1.wav"]) == {"a/1.wav": ["a/1.wav"], "b/1.wav": []}
    assert index.match(["a/2.wav", "b/2.wav"]) == {
        "a/2.wav": ["2.wav", "b/2.wav"],
        "b/2.wav": ["2.wav", "a/2.wav"],
    }


def test_a_name_that_every_folder_has():
    index = NameIndex(f"{number}/audio.wav" for number in range(100))
    assert index.find("data/73/audio.mp4") == ["73/audio.wav"]
    assert index.find("100/audio.wav") == []
    assert len(index.find("audio.wav")) > 1


def test_label_studios_underscores_find_the_spaces_but_an_exact_name_wins():
    assert NameIndex(["病房 1.wav"]).find("病房_1.wav") == ["病房 1.wav"]
    assert NameIndex(["a b.wav", "a_b.wav"]).find("A_b.wav") == ["a_b.wav"]
