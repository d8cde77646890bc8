import numpy as np
import pytest

import earmark
from benchmarks.simulators.timed import event, generated, jittered, without_timing
from benchmarks.timed_scores import rows_of
from earmark.events import events_as_json
from earmark.metrics import matching, measure
from earmark.metrics.registry import TIMED_METRICS
from earmark.scoring.results import ScoringResult
from tests.earmark.metrics.sed_eval_scores import sed_eval_scores
from tests.shared import shared

TRUTH = generated(40, 4)


def one_clip(own, *references, match="exact", **options):
    return earmark.Scorer({"a": list(references)}, match=match, **options)({"a": own}).scores


def verdict(system, truth=TRUTH):
    return earmark.score(system, truth, match="exact").findings[0]


@pytest.mark.slow
@pytest.mark.parametrize(("collar", "segment"), [(1, 1), (0.2, 0.1), (0.25, 3)])
@pytest.mark.parametrize(
    "names",
    [
        ("office_snr0_high_v2", "office_snr0_high_v2_detected"),
        ("office_snr0_med_v2", "office_snr0_med_v2_detected"),
        ("street_fold1_reference", "street_fold1_detected"),
    ],
)
def test_both_f1_scores_are_sed_evals_on_its_lists(names, collar, segment):
    def rows(path):
        lines = (line.split("\t") for line in path.read_text().splitlines() if line.strip())
        return [(x[0] * (len(x) > 3) or "a", float(x[-3]), float(x[-2]), x[-1]) for x in lines]

    truth, found = (shared(f"timed/sed_eval/{name}.txt") for name in names)
    scores = earmark.score(found, truth, match="exact", collar=collar, segment=segment).scores
    for name, expected in sed_eval_scores(rows(truth), rows(found), collar, segment).items():
        assert scores[name] == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_both_are_sed_evals_where_spans_crowd_and_a_clip_is_skipped():
    truth = {
        clip: [event(each["caption"][:3], *each["spans"]) for each in events]
        for clip, events in generated(6, 30, seconds=12).items()
    }
    found = dict(list(jittered(truth, 1.5).items())[1:])
    scores = earmark.score(found, truth, match="exact").scores
    for name, expected in sed_eval_scores(rows_of(truth), rows_of(found)).items():
        assert 0.3 < scores[name] == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_on_activitynet_a_second_person_beats_systems_without_timing():
    first, second = (
        earmark.read_labels(shared(f"timed/activitynet_val_{n}.json"), timed=True) for n in "12"
    )
    person = {row.file_name: events_as_json(row.events) for row in second.rows}
    others = without_timing(person, {n: clip.duration for n, clip in second.file.clips.items()})
    scorer = earmark.Scorer(first, metrics="overlap_f1", match="words")
    scores = {name: scorer(own).scores["overlap_f1"] for name, own in others.items()}
    assert scorer(person).scores["overlap_f1"] > max(scores.values())


def test_a_worked_example():
    truth = [event("a dog barks", (0, 2), (6, 8)), event("wind", (0, 10))]
    own = [event("A dog barks!", (0.5, 2.5)), event("wind", (4, 10)), event("a bell", (9, 10))]
    assert one_clip(own, truth) == pytest.approx(
        {"event_f1": 2 / 6, "segment_f1": 2 * 8 / (10 + 14), "overlap_f1": 2 * (0.6 + 0.6) / 6}
    )


@pytest.mark.parametrize(
    ("span", "found"), [((1, 10), 1), ((1.1, 10), 0), ((0, 15), 1), ((0, 4.9), 0)]
)
def test_an_end_may_be_off_by_half_the_references_length(span, found):
    assert one_clip([event("rain", span)], [event("rain", (0, 10))])["event_f1"] == found


def test_pairs_are_chosen_for_the_highest_total_and_not_greedily():
    truth, own = [event("rain", (0, 4), (3, 6))], [event("rain", (0, 5), (0, 2))]
    assert one_clip(own, truth)["overlap_f1"] == pytest.approx(max(4 / 5, 2 / 6 + 2 / 4) / 2)


def test_each_reference_counts_alike_and_one_without_events_not_at_all():
    own, other = [event("rain", (0, 4))], [event("wind", (0, 4))]
    assert one_clip(own, own, other) == dict.fromkeys(TIMED_METRICS, 0.5)
    rows = [{"file_name": "a", "caption": "It rains.", "events": x} for x in (own, [])]
    scorer = earmark.Scorer(rows, match="exact")
    assert scorer({"a": own}).scores == dict.fromkeys(TIMED_METRICS, 1)


@pytest.fixture
def embeddings(monkeypatch):
    vectors = {"a dog barks": [1, 0], "a puppy yaps": [0.8, 0.6], "a car": [0.28, 0.96]}
    monkeypatch.setattr(
        matching, "embed", lambda texts, *_: np.array([vectors[text] for text in texts])
    )


def test_sentences_match_from_the_threshold_and_overlap_needs_none(embeddings):
    truth = [event("A dog barks.", (0, 2))]
    near, far = (
        one_clip([event(text, (0, 2))], truth, match="semantic")
        for text in ("a puppy yaps", "a car")
    )
    assert near == pytest.approx({"event_f1": 1, "segment_f1": 1, "overlap_f1": 0.8})
    assert far == pytest.approx({"event_f1": 0, "segment_f1": 0, "overlap_f1": 0.28})


def test_a_sentence_has_one_partner_in_a_segment(embeddings):
    own = [event("a dog barks", (0, 1)), event("a puppy yaps", (0, 1))]
    scores = one_clip(own, [event("a dog barks", (0, 1))], match="semantic")
    assert scores["segment_f1"] == pytest.approx(2 / 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("texts", "threshold"),
    [(("the dogs are barking", "a dog barks"), 0.2), (("狗在叫", "狗的叫声"), 0.45)],
)
def test_the_light_install_matches_by_words(monkeypatch, texts, threshold):
    monkeypatch.setattr(measure, "has_models", lambda: False)
    own, truth = ({"a": [event(text, (0, 2))]} for text in texts)
    result = earmark.Scorer(truth, metrics=TIMED_METRICS)(own)
    assert result.scores == dict.fromkeys(TIMED_METRICS, 1)
    assert f"|match:words|threshold:{threshold}|collar:1|segment:1|" in result.signature


@pytest.mark.slow
def test_one_shared_chinese_character_is_no_match():
    bell, steam = ([event(text, (0, 2))] for text in ("铃铛响了一下", "蒸汽嘶嘶作响"))
    assert one_clip(bell, steam, match="words")["event_f1"] == 0


def test_a_system_that_knows_when_beside_people_and_both_controls():
    second = jittered(TRUTH, 0.3, seed=1)
    result = earmark.score(
        {"sharp": jittered(TRUTH, 0.3), "blurred": jittered(TRUTH, 2)},
        {clip: [TRUTH[clip], second[clip]] for clip in TRUTH},
        match="exact",
    )
    assert result.findings[0].startswith("sharp knows when sounds happen, and is the best system")
    assert result.p_value("sharp", "blurred", "overlap_f1") < 0.001
    found = result.as_json()
    order = [found[row]["overlap_f1"] for row in ("human", "candidates", "untimed", "shuffled")]
    assert order == sorted(order, reverse=True) and "deaf" not in found
    low, high = result.intervals["overlap_f1"]
    assert low < order[1] < high < order[0] + 0.1
    assert [row[0] for row in result.table().rows][2:4] == ["blurred", "sharp, times ignored"]
    stored = ScoringResult.from_stored(result.comparison.as_stored())
    assert stored.rows == result.comparison.rows


@pytest.mark.parametrize("name", ["whole-clip spans", "an even grid", "a flood of spans"])
def test_the_right_words_alone_are_not_knowing_when(name):
    """Half of the sounds last throughout, so that whole-clip spans far outscore an even grid."""
    truth = {clip: [own[0], event(own[1]["caption"], (0, 30))] for clip, own in TRUTH.items()}
    system = without_timing(truth, dict.fromkeys(truth, 30))[name]
    assert "is not shown to know when sounds happen" in verdict(system, truth)


def test_the_usual_times_are_not_knowing_when():
    usual = {clip: [event(own[0]["caption"], (8, 12))] for clip, own in TRUTH.items()}
    assert "is not shown to know when sounds happen" in verdict(usual, jittered(usual, 1))


def test_times_that_are_only_drawn_like_the_datas_gain_nothing_over_the_control():
    usual = {
        clip: [event(x["caption"], (8, 14)) for x in own] for clip, own in generated(200, 2).items()
    }
    sides = jittered(usual, 2, seed=1), jittered(usual, 2, seed=2)
    found = earmark.score(*sides, metrics="overlap_f1", match="exact").as_json()
    assert found["candidates"]["overlap_f1"] < found["untimed"]["overlap_f1"] + 0.01


def test_other_verdicts():
    assert "is not shown to know what is heard when" in verdict(generated(40, 4, seed=1))
    assert "gives no times" in verdict(dict.fromkeys(TRUTH, "a dog barks"))
    assert "equal a reference word for word" in verdict(TRUTH)


def test_the_timeline_says_what_became_of_each_span():
    names = ["right", "early", "late", "short", "long", "missed"]
    spans = [(10.5, 12), (8, 9.5), (13, 15), (10, 10.5), (10, 20), (40, 42)]
    truth = [event(name, (10, 12)) for name in names]
    result = earmark.score({"a": [*map(event, names, spans)]}, {"a": truth}, match="exact")
    found = result.per_clip["timeline"]["a"]["spans"]
    assert {x["status"]: x["reference_caption"] for x in found} == {
        **dict(zip(names, names, strict=True)),
        "invented": None,
    }


def test_other_metrics_read_the_caption_of_the_whole_clip():
    result = earmark.score(
        jittered(TRUTH, 0.01), TRUTH, metrics="bleu,overlap_f1", match="exact", on_warning=[].append
    )
    assert min(result.scores["bleu_1"], result.scores["overlap_f1"]) > 0.98
    assert result.deaf["overlap_f1"] is result.as_json()["untimed"]["bleu_1"] is None
    assert result.findings[0].startswith("candidates knows when")


def test_what_cannot_be_scored_has_a_reason():
    plain = earmark.score({"a": "rain"}, {"a": ["rain", "it rains"]}, metrics="event_f1")
    assert plain.undefined == {"event_f1": "It needs references that have events with times."}
    many = {"a": [event("rain", *[(0, 1)] * 2001)]}
    result = earmark.score(many, {"a": [event("rain", (0, 2))]}, match="exact")
    assert "at most 2,000" in result.undefined["overlap_f1"]
    for wrong in ({"collar": -1}, {"segment": 0}, {"collar": float("nan")}, {"match": "close"}):
        with pytest.raises(earmark.InputError, match=next(iter(wrong))):
            earmark.score(TRUTH, TRUTH, **wrong)


def as_rows(clips, **more):
    keys = ("file_name", "onset", "offset", "caption")
    return [dict(zip(keys, row, strict=True)) | more for row in rows_of(clips)]


def test_timed_metrics_are_the_default_only_where_spans_differ(monkeypatch):
    monkeypatch.setattr(measure, "has_models", lambda: False)
    monkeypatch.setattr(matching.fluency, "content", set)  # The stemmer takes seconds to import.
    few = generated(3, 2)
    truth, moved = as_rows(few, rater="ann"), as_rows(jittered(few, 0.1), rater="bo")

    def scored(candidates, references=truth):
        result = earmark.score(candidates, references, on_warning=[].append).comparison
        return result.headline, len(result.clips)

    assert scored(moved) == scored(None, truth + moved) == ("overlap_f1", 3)
    assert scored(dict.fromkeys(few, "0.0 - 9.5: a dog barks")) == ("overlap_f1", 3)
    assert scored(truth[1:]) == scored(None, truth + as_rows(few, rater="bo")) == ("cider_d", 6)
    assert scored(dict.fromkeys(few, "a dog barks")) == ("cider_d", 3)


@pytest.mark.parametrize("header", ["", "filename\tonset\toffset\tevent_label\n"])
def test_false_alarms_count_in_a_clip_that_is_listed_without_events(tmp_path, header):
    silent = "b.wav\t\t\t\nc.wav\n"
    (truth := tmp_path / "truth.tsv").write_text(
        f"{header}a.wav\t1\t2\tdog\na.wav\t4\t5\tdog\n{silent}"
    )
    right = {"a.wav": [event("dog", (1, 2), (4, 5))]}
    wrong = right | {"b.wav": [event("dog", (1, 2))]}
    result = earmark.score({"wrong": wrong, "right": right}, truth, match="exact")
    expected = {"event_f1": 4 / 5, "segment_f1": 4 / 5, "overlap_f1": 1 / 2}
    assert result.systems == {"wrong": expected, "right": dict.fromkeys(TIMED_METRICS, 1)}
    assert earmark.Scorer(truth, match="exact")(wrong).scores == expected
    assert result.per_clip["timeline"]["b.wav"]["spans"][0]["status"] == "invented"
    assert not any("no caption" in finding for finding in result.findings)


def test_a_reply_with_only_starts_ends_with_the_references_clip():
    truth = as_rows({"a": [event("a dog", (0, 14)), event("a car", (14, 30))]}, duration=30)
    reply = "[00:00:00] a dog\n[00:00:14] a car"
    for own in ({"a": reply}, [{"file_name": "a", "caption": reply}]):
        for result in (
            earmark.score(own, truth, match="exact"),
            earmark.Scorer(truth, match="exact")(own),
        ):
            assert result.scores == dict.fromkeys(TIMED_METRICS, 1)
    untimed = [row | {"duration": ""} for row in truth]
    result = earmark.score({"a": reply}, untimed, match="exact", on_warning=(said := []).append)
    assert result.scores["event_f1"] == pytest.approx(2 / 3)
    assert "“a car” needs both a start and an end." in str(said[0])
