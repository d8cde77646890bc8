"""Both models on the generated scenes, through the `earmark` command.

Time and memory are those of `earmark train`: features, training, captioning dev and scoring it.
`--keep FOLDER` keeps the imported project and the cached features for the next call.
"""

import argparse
import csv
import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.scene_data import ALL_CLIPS, accuracy, captions_of, make_scenes
from tests.sites import Site

HEADER = (
    "Model", "Language", "Epochs", "Both sounds", "In order", "BLEU-4", "Deaf BLEU-4", "Semantic",
    "Distinct sentences", "Features", "Time (s)", "Memory (MB)",
)  # fmt: skip


def import_scenes(site: Site, scenes: Path) -> None:
    if (site.home / "imported").exists():
        return
    site.run("project", "create", "scenes", "--language", "zh")
    site.run("import", "scenes", scenes / "audio", scenes / "captions_zh.csv")
    site.run("import", "scenes", scenes / "captions_en.csv", "--language", "en")
    (site.home / "imported").touch()


def timed(site: Site, *arguments: object) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in megabytes."""
    started = time.monotonic()
    _, status, usage = os.wait4(site.start(*arguments).pid, 0)
    if status:
        raise SystemExit(site.log.read_text())
    return time.monotonic() - started, usage.ru_maxrss / 1024


def measure(site: Site, scenes: Path, model: str, language: str, epochs: int | None) -> list[str]:
    folder = site.home.with_name(f"{model}-{language}")
    cache = site.home / "cache" / "features"
    was_cached = any(cache.glob("whisper-*" if model == "attention" else "lms128-*"))
    options = ["--language", language, "--out", folder, *(["--epochs", epochs] if epochs else [])]
    seconds, megabytes = timed(site, "train", "scenes", "--model", model, *options)

    predicted, labels = folder.with_suffix(".csv"), scenes / f"captions_{language}.csv"
    site.run("caption", folder, *captions_of(scenes, "dev"), "--out", predicted)
    named = accuracy(scenes, predicted)
    scores = site.json(
        "score", labels, "--split", "dev", "--candidates", predicted, "--train", labels,
        "--metrics", "bleu,semantic",
    )  # fmt: skip
    with predicted.open(encoding="utf-8-sig", newline="") as file:
        sentences = [row["caption_predicted"] for row in csv.DictReader(file)]
    return [
        model,
        language,
        str(epochs or "default"),
        f"{named['both_sounds']:.1%}",
        f"{named['in_order']:.1%}",
        f"{scores['candidates']['bleu_4']:.3f}",
        f"{scores['deaf']['bleu_4']:.3f}",
        f"{scores['candidates']['semantic']:.3f}",
        f"{len(set(sentences))} of {len(sentences)}",
        "cached" if was_cached else "computed",
        f"{seconds:.0f}",
        f"{megabytes:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", nargs="*", default=["attention", "gru"], help="none: only import"
    )
    parser.add_argument("--language", nargs="+", default=["zh", "en"])
    parser.add_argument("--gru-epochs", type=int, help="by default the paper's 20")
    parser.add_argument("--clips", type=int, default=ALL_CLIPS)
    parser.add_argument("--scenes", type=Path, help="a folder that scenes.py has made")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()

    work = options.keep or Path(tempfile.mkdtemp())
    try:
        scenes = make_scenes(options.scenes or work / "scenes", options.clips)
        with Site(work / "home") as site:
            import_scenes(site, scenes)
            print(f"| {' | '.join(HEADER)} |\n{'| --- ' * len(HEADER)}|")
            for model in options.model:
                for language in options.language:
                    epochs = options.gru_epochs if model == "gru" else None
                    row = measure(site, scenes, model, language, epochs)
                    print(f"| {' | '.join(row)} |", flush=True)
    finally:
        if not options.keep:
            shutil.rmtree(work)


if __name__ == "__main__":
    main()
