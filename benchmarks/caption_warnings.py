"""How often the warnings about wording would have appeared on published captions.

The hospital captions were written with the picture in view. Clotho's were written from the sound
alone, so every warning about the picture there is a false alarm.
"""

from annotation.rating.checks import is_in_other_script, visual_words
from earmark.files.labels import read_labels
from earmark.text.tokens import words
from tests.shared import SHARED

SETS = {
    "Hospital, Chinese": ("hospital/hospital_cn_all.csv", "zh", "en"),
    "Clotho, English": ("clotho/clotho_captions_evaluation.csv", "en", "zh"),
}


def main():
    print("| Captions | Count | Picture | Another language | The same, in the other project |")
    print("|---|--:|--:|--:|--:|")
    for name, (path, language, other) in SETS.items():
        texts = [label.caption for label in read_labels(SHARED / "data" / path).labels]
        spaced = [" ".join(words(text)) for text in texts]
        counts = [
            sum(bool(visual_words(text)) for text in texts),
            sum(is_in_other_script(each, language) for each in spaced),
            sum(is_in_other_script(each, other) for each in spaced),
        ]
        cells = " | ".join(f"{count:,} ({count / len(texts):.1%})" for count in counts)
        print(f"| {name} | {len(texts):,} | {cells} |")


if __name__ == "__main__":
    main()
