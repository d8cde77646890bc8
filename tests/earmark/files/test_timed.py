import json

import pytest

from earmark.errors import InputError
from earmark.files.choosing import AmbiguousFileError
from earmark.files.cues import Cue, webvtt
from earmark.files.labels import read_labels
from tests.shared import shared

DOG, CAR = ("a dog barks", ((0.5, 2), (5, 6))), ("a car passes", ((1, 9),))
ROWS = [(0.5, 2, "a dog barks"), (1, 9, "a car passes"), (5, 6, "a dog barks")]
EVENTS = [{"caption": caption, "spans": spans} for caption, spans in (DOG, CAR)]


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", **options):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return read_labels(tmp_path / name, **{"timed": True} | options)

    return read


def table(header, row):
    return header + "".join(f"\n{row.format(*each)}" for each in ROWS)


@pytest.mark.parametrize(
    ("name", "clips", "captions", "events", "spans"),
    [
        ("castella_en_val.json", 213, 213, 352, 973),
        ("audiogrounding_test.json", 70, 350, 1115, 1668),
        ("activitynet_val_1.json", 600, 600, 2058, 2058),
        ("tacos_sample.csv", 27, 27, 95, 95),
        ("sed_eval/street_fold1_reference.txt", 6, 6, 24, 142),
        ("sed_eval/street_fold1_detected.txt", 6, 6, 20, 218),
        ("labels/spinetail.txt", 1, 1, 2, 18),
        ("labels/Recording_1_Segment_02.Table.1.selections.txt", 1, 1, 1, 6),
        ("labels/mary.TextGrid", 1, 1, 14, 18),
        ("labels/the_north_wind_and_the_sun.utf16.TextGrid", 1, 1, 10, 15),
    ],
)
def test_real_files(name, clips, captions, events, spans):
    file = read_labels(shared(f"timed/{name}"), timed=True)
    found = [event for label in file.labels for event in label.events]
    assert (len(file.clips), len(file.labels), len(found)) == (clips, captions, events)
    assert sum(len(event.spans) for event in found) == spans
    assert not any(clip.part for clip in file.clips.values())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", table("file_name,onset,offset,caption", "a,{},{},{}")),
        ("x.csv", table("filename;start;end;event", "a;{};{};{}")),
        ("x.tsv", table("filename\tonset\toffset\tevent_label", "a\t{}\t{}\t{}")),
        ("x.csv", table("", "a,{},{},{}")),
        ("a.csv", table("start,end,text", "{},{},{}")),
        ("a.txt", table("", "{}\t{}\t{}\n\\\t100.5\t4000.0")),
        ("a.txt", table("", "{} {} {}")),
        ("a.txt", table("My labels\t\t", '"{}"\t"{}"\t"{}"')),
        ("a.txt", table("1\tn/a\tno end", "{}\t{}\t{}")),
        ("a.en.srt", table("", "1\n00:00:{:06.3f} --> 00:00:{:06.3f}\n{}\n")),
        ("a.vtt", table("WEBVTT\n", "00:{:06.3f} --> 00:{:06.3f}\n{}\n")),
        ("x.csv", "file_name,onset,duration,text\na,.5,1.5,a dog barks\na,1,8,a car passes\n"
                  "a,5,1,a dog barks".replace(",.5", ",0.5")),
        ("x.json", [{"file_name": "a", "events": EVENTS}]),
        ("a.json", EVENTS),
        ("x.csv", 'file_name,events\na,"{}"'.format(json.dumps(EVENTS).replace('"', '""'))),
    ],
)  # fmt: skip
def test_every_layout_gives_the_same_events(read, name, text):
    file = read(text, name)
    [label] = file.labels
    assert (label.file_name, label.events) == ("a", (DOG, CAR))
    assert label.caption == "a dog barks; a car passes"
    assert file.has_events and label.is_joined


def test_each_rater_has_a_caption_and_equal_sentences_may_be_two_events(read):
    file = read(
        "file_name,onset,offset,caption,event,rater,clip_caption\n"
        "a.wav,0,1,a dog,1,ann,Two dogs.\na.wav,0,9,wind,1,bo,\na.wav,2,3,a dog,2,ann,Two dogs.\n"
        "a.wav,4,5,a dog,1,ann,\na.wav,,,It is windy.,,bo,\na.wav,,,,,cy,Outside."
    )
    assert [(label.rater, label.caption, label.events) for label in file.labels] == [
        ("ann", "Two dogs.", (("a dog", ((0, 1), (4, 5))), ("a dog", ((2, 3),)))),
        ("bo", "It is windy.", (("wind", ((0, 9),)),)),
        ("cy", "Outside.", ()),
    ]
    assert not any(label.is_joined for label in file.labels)


def test_a_bad_span_is_named_and_the_rest_kept(read):
    file = read(
        "file_name,onset,offset,caption,duration\n"
        "a.wav,0,11,wind,10\na.wav,5,3,a dog,10\na.wav,8,11.5,a car,10\na.wav,2,,a cat,10"
    )
    assert file.labels[0].events == (("wind", ((0, 11),)),)
    assert [str(problem) for _, problem in file.problems] == [
        "a.csv, row 3: “a dog” from 5 to 3 s is backwards.",
        "a.csv, row 4: “a car” from 8 to 11.5 s goes past the clip's end at 10 s.",
        "a.csv, row 5: “a cat” needs both a start and an end.",
    ]


def test_a_moment_without_a_sentence_is_named(read):
    file = read([{"yid": "a", "global_caption": "Rain.", "moments": [{"timestamps": [[0, 1]]}]}])
    assert [str(problem) for _, problem in file.problems] == ["a.csv, row 1: the caption is empty."]


def test_a_duration_may_be_the_spans(read):
    file = read("file_name,start,end,duration,caption\na,1,3,2,a dog\na,5,9,4,a car")
    assert (len(file.labels[0].events), file.clips["a"].duration, file.problems) == (2, None, [])


def test_label_studio_regions(read):
    def result(region, **value):
        return {"id": region, "from_name": next(iter(value)), "value": value}

    results = [
        result("r1", labels=["Animal"], start=0, end=2),
        result("r1", text=["a dog barks"], start=0, end=2),
        result("r2", labels=["Wind"], start=1, end=9),
        result("all", text=["A dog outside."]),
    ]
    task = {"data": {"audio": "a.wav"}, "annotations": [{"completed_by": 7, "result": results}]}
    [label] = read([task], "x.json").labels
    assert (label.rater, label.caption) == ("7", "A dog outside.")
    assert label.events == (("a dog barks", ((0, 2),)), ("Wind", ((1, 9),)))


@pytest.mark.parametrize(
    "text",
    [
        "file_name,caption_1,caption_2\na.wav,a dog barks,a dog is barking",
        "youtube_id,start_time,caption\n--abcdefGHI,30,a dog barks",
        "ytid,start_s,end_s,caption\n--abcdefGHI,30,40,a guitar plays",
        "file_name,caption,source,offset,duration\na.wav,a dog barks,long.wav,30,10",
        "file_name,caption,source,start,end\na.wav,a dog barks,long.wav,30,40",
    ],
)
def test_times_that_say_where_a_clip_was_cut_are_no_events(read, text):
    timed, plain = read(text), read(text, timed=False)
    assert (timed.labels, timed.clips) == (plain.labels, plain.clips)


def test_rows_are_not_pooled_when_a_column_may_name_their_clips(read):
    text = "take,Begin,Until,caption\nx,0,1,a dog barks\ny,0,2,a car passes"
    with pytest.raises(AmbiguousFileError):
        read(text.replace("Until", "End"))
    file = read(text, mapping={"take": "file_name", "Begin": "onset", "Until": "offset"})
    assert [label.events[0].spans for label in file.labels] == [((0, 1),), ((0, 2),)]


def test_a_folder_has_a_file_for_each_clip(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(table("", "{}\t{}\t{}"))
    file = read_labels(tmp_path, timed=True)
    assert {x.file_name: x.events for x in file.labels} == dict.fromkeys("ab", (DOG, CAR))


def test_a_systems_replies_are_read_before_they_are_cleaned(read):
    replies = {"a": "[0.5-2] a dog barks\n[1-9] a car passes\n[5-6] a dog barks", "b": "It rains."}
    file = read(replies, "x.json", candidates=True)
    assert [label.events for label in file.labels] == [(DOG, CAR), ()]
    assert [str(problem) for _, problem in file.problems] == [
        "x.json, row 2: the answer gives no start and end for any sound."
    ]
    assert not read({"b": "It rains."}, "x.json", candidates=True).problems


def test_a_damaged_textgrid_is_refused(read):
    with pytest.raises(InputError, match="not a TextGrid"):
        read("some words", "a.TextGrid")


def test_webvtt_comes_back_as_it_was_written(read):
    text = "R&B <b> plays --> &amp;"
    assert read(webvtt([Cue(1, 2, text)]), "a.vtt").labels[0].events == ((text, ((1, 2),)),)


def test_a_task_that_nobody_has_labelled_is_not_taken_for_silence(read):
    region = {"id": "r", "value": {"labels": ["Wind"], "start": 1, "end": 9}}
    tasks = [
        {"data": {"audio": "a.wav"}, "annotations": [{"result": [region]}]},
        {"data": {"audio": "b.wav"}, "annotations": []},
    ]
    assert not any(clip.is_silent for clip in read(tasks, "x.json").clips.values())


def test_onset_and_offset_are_not_said_to_be_read_as_something_else(read):
    assert "file_name, onset, offset, caption." in str(
        read("file_name,onset,offset,caption\na.wav,1,2,a dog barks").columns.notice()
    )


def test_a_time_of_day_makes_no_event(read):
    assert not read({"a": "10:30 train is announced"}, "x.json", candidates=True).has_events
