"""SPICE, by the Java program that comes with the COCO caption tools, and SPIDEr."""

import json
import subprocess
import tempfile
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.meteor import java_error
from earmark.metrics.registry import coco_file
from earmark.metrics.sentences import Pair

Texts = tuple[str, ...]  # A hypothesis, and then its references.


class Spice(Measure):
    details = ("spice:1.0",)

    def __init__(self, context: Context) -> None:
        self._latest: dict[Texts, float] = {}  # SPIDEr and SPIDEr-FL ask for the same pairs.

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        texts = [tuple(" ".join(each.tokens) for each in (own, *others)) for own, others in pairs]
        if not self._latest.keys() >= set(texts):
            distinct = list(dict.fromkeys(texts))
            self._latest = dict(zip(distinct, _run(distinct), strict=True))
        return np.array([[self._latest[each]] for each in texts])


class Spider(Measure):
    """The mean of CIDEr-D and SPICE."""

    details = Spice.details

    def __init__(self, context: Context) -> None:
        self._cider, self._spice = context.measure("cider_d"), context.measure("spice")

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        return (self._cider.stats(pairs, clips) + self._spice.stats(pairs, clips)) / 2


def _run(pairs: Sequence[Texts]) -> list[float]:
    """Each pair's F-score. pycocoevalcap's own wrapper would print, and write to its folder."""
    items = [
        {"image_id": number, "test": hypothesis, "refs": references}
        for number, (hypothesis, *references) in enumerate(pairs)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "pairs.json"), Path(folder, "scores.json")
        source.write_text(json.dumps(items))
        # Without -cache, whose library fails on ARM and can freeze when processes share it.
        options = [source, "-out", target, "-subset", "-silent"]
        done = subprocess.run(
            ["java", "-Xmx8G", "-jar", coco_file("spice/spice-1.0.jar"), *map(str, options)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if done.returncode or not target.exists():
            raise java_error(done.stdout)
        results = json.loads(target.read_bytes())
    scores = {int(each["image_id"]): each["scores"]["All"]["f"] for each in results}
    return [scores[number] or 0.0 for number in range(len(pairs))]
