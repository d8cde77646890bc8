"""METEOR 1.5, by the Java program that comes with the COCO caption tools.

The program aligns the sentences. The score is worked out here from its counts, since the corpus
score is not a mean of the clips' and has to be resampled.
"""

import subprocess
import weakref
from collections.abc import Hashable, Sequence

import numpy as np

from earmark.errors import InputError
from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.registry import coco_file
from earmark.metrics.sentences import Pair, Sentence

# The program's parameters for English.
ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
MATCHER_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # Exact, stem, synonym and paraphrase.

# Its counts. All but `CHUNKS` come in twos: the hypothesis's, and the best reference's.
LENGTH, FUNCTION_WORDS, MATCHES, MATCHED = slice(0, 2), slice(2, 4), slice(4, 20), slice(21, 23)
CHUNKS, WIDTH = 20, 23


class Meteor(Measure):
    details = ("meteor:1.5",)

    def __init__(self, context: Context) -> None:
        self._is_pooled, self._progress = context.options.protocol == "coco", context.progress
        self.width = WIDTH if self._is_pooled else 1
        options = ["-Xmx2G", "-Dfile.encoding=UTF-8", "-jar", coco_file("meteor/meteor-1.5.jar")]
        self._process = subprocess.Popen(
            ["java", *map(str, options), "-", "-", "-stdio", "-l", "en", "-norm"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        weakref.finalize(self, _stop, self._process)

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        counts = np.empty((len(pairs), WIDTH))
        for done, (hypothesis, references) in enumerate(pairs):
            counts[done] = self._count([*references, hypothesis])
            self._progress("Aligning for METEOR", done + 1, len(pairs))
        is_exact = (counts[:, MATCHED] == counts[:, LENGTH]).all(axis=1) & (counts[:, CHUNKS] == 1)
        counts[is_exact, CHUNKS] = 0  # A complete match in one piece has no penalty.
        return counts if self._is_pooled else score(counts)

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        return score(sums) if self._is_pooled else sums / count

    def _count(self, sentences: Sequence[Sentence]) -> list[float]:
        texts = (" ".join(" ".join(each.tokens).replace("|||", "").split()) for each in sentences)
        process, lines = self._process, []
        assert process.stdin and process.stdout
        try:
            print("SCORE", *texts, sep=" ||| ", file=process.stdin, flush=True)
            # Java may print notices of its own first.
            for line in process.stdout:
                if line[0].isdigit() and len(values := line.split()) == WIDTH:
                    return [*map(float, values)]
                lines.append(line)
        except BrokenPipeError:
            lines += process.stdout
        raise java_error("".join(lines))


def score(counts: Floats) -> Floats:
    """METEOR of one pair's counts or of a sum of many. The last axis becomes the score."""
    word_weights = np.array([DELTA, 1 - DELTA])  # Of content words and of function words.
    matches = counts[..., MATCHES].reshape(*counts.shape[:-1], len(MATCHER_WEIGHTS), 2, 2)
    matched = np.einsum("...mws,m,w->...s", matches, MATCHER_WEIGHTS, word_weights)
    function_words = counts[..., FUNCTION_WORDS]
    length = DELTA * (counts[..., LENGTH] - function_words) + (1 - DELTA) * function_words
    with np.errstate(invalid="ignore", divide="ignore"):
        f_mean = 1 / ((length / matched) @ np.array([1 - ALPHA, ALPHA]))
        fragmentation = counts[..., CHUNKS] / counts[..., MATCHED].mean(axis=-1)
    return np.nan_to_num(f_mean * (1 - GAMMA * fragmentation**BETA))[..., None]


def java_error(output: str) -> InputError:
    """The error for a Java program that has stopped, with the line of its output that says why."""
    lines = output.strip().splitlines() or ["–"]
    cause = next((line for line in lines if "Exception" in line or "Error" in line), lines[0])
    return InputError(
        "Java stopped with “%(cause)s”. These tools run on version 11, as with "
        "“conda install openjdk=11”.",
        cause=cause[:200],
    )


def _stop(process: subprocess.Popen[str]) -> None:
    process.kill()
    process.communicate()
