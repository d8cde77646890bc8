"""Synthetic clips of two sounds, one after the other, and words for them."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earmark.tables import ENCODING, write_csv
from projects.media.sound import write_sound

RATE = 16_000
SECONDS_PER_SOUND = 1

Wave = NDArray[np.float64]


@dataclass(frozen=True)
class Words:
    tag: str
    source: str
    quality: str
    phrases: tuple[str, str]


@dataclass(frozen=True)
class SyntheticSound:
    wave: Callable[[Wave, Wave], Wave]  # From the time, and from noise of the same length.
    en: Words
    zh: Words


def _tone(hertz: float | Wave, time: Wave) -> Wave:
    return np.sin(2 * np.pi * hertz * time)


SOUNDS = [
    SyntheticSound(
        lambda time, noise: _tone(1000, time) * (time % 0.4 < 0.15),
        Words("beeping", "a monitor", "regular", ("a monitor beeps", "a machine keeps beeping")),
        Words("滴滴声", "监护仪", "有规律", ("监护仪滴滴作响", "仪器发出滴滴声")),
    ),
    SyntheticSound(
        lambda time, noise: (_tone(140, time) + 0.3 * noise) * np.exp(-45 * (time % 0.3)),
        Words("knocking", "a door", "dull", ("someone knocks", "there is a knock at the door")),
        Words("敲门声", "门", "沉闷", ("有人在敲门", "传来敲门声")),
    ),
    SyntheticSound(
        lambda time, noise: (_tone(660, time) + 0.5 * _tone(1820, time)) * np.exp(-3 * time),
        Words("ringing", "a bell", "clear", ("a bell rings", "a small bell is struck")),
        Words("铃声", "铃铛", "清脆", ("铃铛响了一下", "传来清脆的铃声")),
    ),
    SyntheticSound(
        lambda time, noise: 0.2 * np.gradient(noise),
        Words("hissing", "a valve", "steady", ("steam hisses", "air hisses from a valve")),
        Words("嘶嘶声", "阀门", "持续", ("蒸汽嘶嘶作响", "阀门在漏气")),
    ),
    SyntheticSound(
        lambda time, noise: 0.5 * (2 * (90 * time % 1) - 1),
        Words("humming", "a motor", "low", ("a motor hums", "an engine is running")),
        Words("嗡嗡声", "电机", "低沉", ("电机嗡嗡作响", "发动机在运转")),
    ),
    SyntheticSound(
        lambda time, noise: 0.5 * _tone(1600 + 350 * time, time),
        Words("whistling", "a kettle", "shrill", ("a kettle whistles", "a whistle rises")),
        Words("哨声", "水壶", "尖锐", ("水壶在鸣叫", "哨声越来越高")),
    ),
]
SENTENCES = {
    "en": ("{}, and then {}.", "First {}, later {}.", "{} before {}."),
    "zh": ("{}，然后{}。", "先是{}，接着{}。", "{}，之后{}。"),
}
COMPARED_CLIPS = 30
ERROR_RATES = {"good": 0.1, "fair": 0.5, "poor": 0.9}
PLACES = {"en": ("ward", "workshop", "kitchen"), "zh": ("病房", "车间", "厨房")}


@dataclass(frozen=True)
class SyntheticScene:
    """Everything about a clip follows from its number."""

    number: int

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(int(Path(name).stem.rpartition("-")[2]))

    @property
    def name(self) -> str:
        return f"generated-{self.number:03}.wav"

    @property
    def sounds(self) -> list[SyntheticSound]:
        return random.Random(self.number).sample(SOUNDS, 2)

    def write(self, folder: Path) -> None:
        rng = np.random.default_rng(self.number)
        time = np.arange(round(RATE * SECONDS_PER_SOUND)) / RATE
        parts = [
            sound.wave(time * rng.uniform(0.9, 1.1), rng.normal(size=len(time)))
            for sound in self.sounds
        ]
        samples = 0.4 * np.concatenate(parts) + rng.normal(0, 0.003, 2 * len(time))
        blocks = iter([samples[np.newaxis].astype(np.float32)])
        write_sound(folder / self.name, "pcm_s16le", blocks, RATE, channels=1)

    def place(self, language: str) -> str:
        return PLACES[language][SOUNDS.index(self.sounds[0]) % 3]

    def answers(self, language: str) -> dict[str, str]:
        words: list[Words] = [getattr(sound, language) for sound in self.sounds]
        comma = "，" if language == "zh" else ", "
        return {
            "sounds": comma.join(word.tag for word in words),
            "sources": comma.join(word.source for word in words),
            "qualities": comma.join(word.quality for word in words),
            "location": self.place(language),
        }

    def caption(self, language: str, rng: random.Random) -> str:
        phrases = [rng.choice(getattr(sound, language).phrases) for sound in self.sounds]
        return rng.choice(SENTENCES[language]).format(*phrases).capitalize()

    def sounds_named_in(self, caption: str, language: str) -> int:
        phrases = [getattr(sound, language).phrases for sound in self.sounds]
        return sum(any(phrase in caption.lower() for phrase in pair) for pair in phrases)


def write_comparison(folder: Path, language: str) -> tuple[Path, list[Path]]:
    """Writes a folder of recordings, and the captions of three systems that err ever more often."""
    audio, rng = folder / "generated-recordings", random.Random(0)
    folder.mkdir(parents=True)
    audio.mkdir()
    scenes = [SyntheticScene(number) for number in range(1, COMPARED_CLIPS + 1)]
    for scene in scenes:
        scene.write(audio)
    files = {folder / f"generated-{name}.csv": share for name, share in ERROR_RATES.items()}
    for path, share in files.items():
        heard = [
            SyntheticScene(each.number + len(scenes)) if rng.random() < share else each
            for each in scenes
        ]
        captions = (each.caption(language, rng) for each in heard)
        with path.open("w", encoding=ENCODING, newline="") as stream:
            rows = zip((each.name for each in scenes), captions, strict=True)
            write_csv(stream, ["file_name", "caption_predicted"], rows)
    return audio, list(files)
