"""Files that version 1.0.0 read rightly. Each digest is that of the snapshot that it took."""

import json

import pytest

from captioning.snapshots.freezing import take_snapshot
from tests.annotation.importing.batches import put, run
from tests.shared import shared

TEXTS = ["rain drums on a roof", "a bell rings twice", "two dogs bark", "a door slams shut"]
TASK = {"from_name": "box", "value": {"text": TEXTS[:2]}}


def lines(header, row):
    rows = (row.format(n=n, clip=n // 2, text=TEXTS[n % 4], other=TEXTS[n % 3]) for n in range(24))
    return "\n".join([header, *rows])


GENERATED = {
    "audiocaps.csv": lines(
        "audiocap_id,youtube_id,start_time,caption", "{n},Ab3_x9Qk{clip:03},30,{text}"
    ),
    "musiccaps.csv": lines("ytid,start_s,end_s,caption,author_id", "Ab3_x9Qk{n:03},30,40,{text},4"),
    "excerpts.csv": lines("file_name,start_time,end_time,caption", "{clip}.wav,{clip},99,{text}"),
    "results.csv": lines(
        "file_name,caption_predicted,caption_reference_01", "{n}.wav,{other},{text}"
    ),
    "described.csv": lines(
        "id,path,description,caption,label", "{n},a/{clip}.wav,{other},{text},a dog"
    ),
    "one clip.csv": lines("id,file_name,caption", "{n},bell,{text}"),
    "pieces.csv": lines(
        "file,source,offset,duration,text,scene", "{n}.wav,{clip}.mp4,{n},1,{text},hall"
    ),
    "addresses.tsv": lines(
        "audio\tsentence\tsubset", "https://example.org/{clip}.wav\t{text}\tTest"
    ),
    "languages.csv": lines("file,caption,lang,sounds", "{clip}.wav,{text},pt-BR,{other}"),
    "splits.json": json.dumps(
        {s: [{"id": s + c, "caption": TEXTS} for c in "ab"] for s in ("x", "y")}
    ),
    "keyed.json": json.dumps({f"{n}.wav": TEXTS[n:] for n in range(3)}),
    "records.json": json.dumps(
        {f"c{n}": {"captions": TEXTS, "meta": {"split": "a"}} for n in range(3)}
    ),
    "studio.json": json.dumps(
        [
            {
                "data": {"audio": "/data/upload/1/0a1b2c3d-a%20b.wav"},
                "annotations": [{"result": [TASK]}],
            }
        ]
    ),
}
DIGESTS = {
    "audiocaps.csv": "8c0880fc234045de",
    "musiccaps.csv": "34661a1a99406e98",
    "excerpts.csv": "cbbcf3743ca3cc49",
    "results.csv": "2baa5e29e511245d",
    "described.csv": "1cc9ca01860cc6fc",
    "one clip.csv": "fcb8776ece9ab91a",
    "pieces.csv": "01427f02980cd997",
    "addresses.tsv": "a399600d89f6dace",
    "languages.csv": "0067a17c217127f3",
    "splits.json": "b345b304ddc40cc2",
    "keyed.json": "cf77293528f601be",
    "records.json": "5ac598f0dee1d491",
    "studio.json": "721a193a4c64e94c",
    "hospital/dev_cn.json": "4594ec9c98620068",
    "hospital/hospital_en.csv": "44b309f710765627",
    "clotho/clotho_captions_evaluation.csv": "03ed7ac833e0fbea",
}


@pytest.mark.parametrize("name", DIGESTS)
@pytest.mark.slow
def test_the_snapshot_is_the_same(admin, tmp_path, name):
    path = put(tmp_path, {name: GENERATED[name]}) / name if name in GENERATED else shared(name)
    run(admin, path)
    assert take_snapshot(actor=admin).digest[:16] == DIGESTS[name]
