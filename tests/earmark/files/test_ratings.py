import json
import re

import pytest
from click.testing import CliRunner

from earmark.errors import InputError
from earmark.files.choosing import AmbiguousFileError
from earmark.files.ratings import read_ratings
from webapp.cli import main
from webapp.commands.agreement import command

HEADER = "clip,system,caption,evaluator,score\n"
ROWS = """a.wav,human,医生说话,ann,4
a.wav,human,医生说话,bo,3
a.wav,gru,有人说话,ann,1
a.wav,gru,有人说话,bo,2
b.wav,human,脚步声,ann,3
b.wav,human,脚步声,bo,3
b.wav,gru,有人说话,ann,2
b.wav,gru,有人说话,bo,2
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "ratings.csv").write_text(text, encoding)
        return tmp_path / "ratings.csv"

    return save


def test_the_command_prints_the_promised_json_and_a_table(saved):
    path = str(saved(HEADER + ROWS))
    result = json.loads(CliRunner().invoke(command, [path, "--json"]).stdout)
    (pair,) = result["comparisons"]
    assert {"ci95", "fleiss_kappa", "kappa_by_score", "krippendorff_alpha"} < set(
        result["systems"]["human"]
    )
    assert (pair["a"], pair["b"], pair["difference"]) == ("human", "gru", 1.5)
    assert pair["p_t_test"] < 0.05 < pair["p_clustered"]
    assert "3.250" in CliRunner().invoke(command, [path]).stdout


@pytest.mark.parametrize("width", [60, 80])
def test_a_narrow_terminal_breaks_no_figure_and_no_word(saved, width):
    path = str(saved(HEADER + ROWS))
    wide, narrow = (
        CliRunner().invoke(command, [path], env={"COLUMNS": str(columns)}).stdout
        for columns in (300, width)
    )
    pieces = re.compile(r"\[.*?\]|[\w.%]+")
    assert set(pieces.findall(narrow)) == set(pieces.findall(wide))
    assert narrow.count("System") > wide.count("System")


def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    clean = read_ratings(saved(HEADER + ROWS)).ratings
    rows = (
        ROWS.replace(",", ";").replace("human", "Human").replace(";3", ";3,0").replace(";4", ";４")
    )
    messy = f"Spring study\n\nClip;System;Caption;Rater;Rating\n{rows};;;;\n"
    assert read_ratings(saved(messy, "utf-16")).ratings == clean


def test_names_that_look_the_same_are_the_same(saved):
    rows = "a 1,gru（新）,x,Zoë,1\na\u00a01,ｇｒｕ(新),x,Zoe\u0308,2E+00\n"
    first, second = read_ratings(saved(HEADER + rows)).ratings
    assert (second.clip, second.system, second.evaluator) == ("a 1", "gru（新）", first.evaluator)


def test_only_human_itself_means_the_references(saved):
    ratings = read_ratings(saved(HEADER + "a,HUMAN,x,ann,1\na,human (expert),x,ann,2\n")).ratings
    assert [rating.system for rating in ratings] == ["human", "human (expert)"]


def test_an_item_column_keeps_identical_references_apart(saved):
    merged = read_ratings(saved(HEADER + "a,human,same,ann,4\na,human,same,ann,1\n"))
    apart = read_ratings(saved(f"item,{HEADER}1,a,human,same,ann,4\n2,a,human,same,ann,1\n"))
    assert "row 3: this evaluator has already scored" in str(*merged.warnings)
    assert len({rating.item for rating in apart.ratings}) == 2 and not apart.warnings


@pytest.mark.parametrize(("score", "is_outlier"), [(33, True), (0, False), (10, False)])
def test_a_score_far_from_the_others_is_warned_of(saved, score, is_outlier):
    warnings = read_ratings(saved(HEADER + ROWS.replace("ann,1", f"ann,{score}"))).warnings
    assert [f"row 4: the score {score} is far" in str(w) for w in warnings] == [True] * is_outlier


def test_missing_scores_are_counted_and_warned_of(saved):
    path = saved(HEADER + ROWS + "b.wav,gru,有人说话,cy,\nb.wav,human,脚步声,cy,NA\n")
    run = CliRunner().invoke(command, [str(path), "--json"])
    assert (run.exit_code, json.loads(run.stdout)["missing"]) == (0, 2)
    assert "row 10: there is no score" in run.stderr


@pytest.mark.parametrize("name", ["GRU", "gru."])
def test_a_name_in_two_spellings_is_warned_of(saved, name):
    (warning,) = read_ratings(saved(HEADER + ROWS + f"c.wav,{name},哭声,bo,1\n")).warnings
    assert f"row 10: the system “{name}”" in str(warning)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "a,gru,x,ann,good", "row 2: “good” is not a score"),
        (HEADER + "a,gru,x,ann,inf", "row 2: “inf” is not a score"),
        (HEADER + "a,gru,x,,3", "row 2: the evaluator is empty"),
        (HEADER + "a,gru,x,ann,", "has no ratings"),
        ("clip,system,who,score\n" + "a,s,x,3\na,s,y,2\nb,s,x,1\nb,s,y,2", "no evaluator column"),
    ],
)
def test_bad_input_names_the_file_the_row_and_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"ratings.csv.*{cause}"):
        read_ratings(saved(text))


def test_unclear_columns_are_named_with_the_flag_that_the_refusal_shows(saved):
    clean = read_ratings(saved(HEADER + ROWS)).ratings
    path = str(saved("wavname,audio type,text,listener_id,score\n" + ROWS))
    refused = CliRunner().invoke(main, ["agreement", path])
    assert refused.exit_code == 1 and "--column HEADING=system" in refused.stderr
    run = CliRunner().invoke(main, ["agreement", path, "--column", "audio type=system", "--json"])
    assert "listener_id → evaluator" in run.stderr
    assert json.loads(run.stdout)["ratings"] == len(clean)
    by_number = dict(zip("12345", HEADER.strip().split(","), strict=True))
    assert read_ratings(saved(ROWS), mapping=by_number).ratings == clean


def test_the_command_ends_with_the_methods(saved):
    path = saved(HEADER + "a,x,Rain,ann,1\nb,x,Wind,ann,2\na,y,Hail,ann,3\nb,y,Snow,ann,3\n")
    printed = CliRunner().invoke(main, ["agreement", str(path)]).stdout
    assert "Clips: 2. Listeners: 1." in printed
    assert "\nMethods\nSystems were compared by their mean scores." in printed


def test_two_columns_that_fit_are_refused(saved):
    with pytest.raises(InputError, match="could be evaluator: rater, listener"):
        read_ratings(saved("clip,system,rater,listener,score\na,s,x,y,1\nb,s,y,x,2\n"))


@pytest.mark.parametrize(
    "written", ["{} - Good", "{}. 好", "Good ({})", "{} (so-so)", "{}=ok", "0.{}00E+01"]
)
def test_a_score_may_carry_its_label_and_the_caption_may_be_absent(saved, written):
    rows = "".join(f"a,gru,e{score},{written.format(score)}\n" for score in (4, 1))
    ratings = read_ratings(saved("clip,system,evaluator,score\n" + rows)).ratings
    assert [rating.score for rating in ratings] == [4, 1]


def test_a_total_a_huge_cell_and_a_guessed_encoding_are_only_warnings(saved):
    clean = read_ratings(saved(HEADER + ROWS)).ratings
    more = f"c.wav,gru,{'x' * 200_000},ann,1\nTotal,,,,20\n"
    file = read_ratings(saved(HEADER + ROWS + more, "gb18030"))
    assert file.ratings == clean
    for warning, cause in zip(
        file.warnings, ["read as gb18030", "a total", "too long"], strict=True
    ):
        assert cause in str(warning)


def test_marked_evaluators_ratings_count_as_missing_without_them(saved):
    rows = "".join(f"{row},{'rushed' * ('bo' in row)}\n" for row in ROWS.splitlines())
    path = saved(HEADER.replace("\n", ",evaluator_marks\n") + rows)
    trusted = json.loads(CliRunner().invoke(command, [str(path), "--json"]).stdout)["trusted"]
    assert (trusted["ratings"], trusted["missing"]) == (4, 4)


def test_an_id_is_no_score_and_unread_captions_are_asked_about(saved):
    rows = "7,a,s,a dog barks,e1,4\n9,a,s,some noise,e2,1\n"
    path = saved("rating_id,clip,system,shown,evaluator,overall\n" + rows)
    with pytest.raises(InputError, match=r"are scores: overall\?"):
        read_ratings(path)
    with pytest.raises(InputError, match="would be pooled differ in shown"):
        read_ratings(path, mapping={"overall": "score"})


def json_of(path, *options):
    run = CliRunner().invoke(command, [str(path), "--json", *options])
    assert run.exit_code == 0, run.exception
    return json.loads(run.stdout)


WIDE = """rating_id,clip,system,evaluator,Fluency,流畅度,quality,seconds,age
1,a,gru,ann,4,1,2,31,25
2,a,human,ann,3,,2,12,25
3,b,gru,bo,2,3,1,8,40
"""


def test_a_column_for_each_criterion_reads_like_a_row_for_each(saved):
    wide = read_ratings(saved(WIDE))
    assert wide.columns.headings("score") == ["Fluency", "流畅度", "quality"]
    rows = [
        f"{r.clip},{r.system},{r.evaluator},{r.criterion},{r.score or ''}" for r in wide.ratings
    ]
    long = read_ratings(saved("\n".join(["clip,system,evaluator,criterion,score", *rows])))
    assert long.ratings == wide.ratings and len(wide.ratings) == 9
    means = [each["systems"]["gru"]["mean"] for each in json_of(saved(WIDE))["criteria"]]
    assert means == [3, 2, 1.5]


def test_criteria_can_be_named_and_left_out(saved):
    named = read_ratings(saved(WIDE), mapping={"age": "score", "quality": "rating"})
    assert {rating.criterion for rating in named.ratings} == {"quality", "age"}
    fewer = read_ratings(saved(WIDE), mapping={"quality": ""})
    assert {rating.criterion for rating in fewer.ratings} == {"Fluency", "流畅度"}


def test_a_typing_error_does_not_drop_a_criterion(saved):
    with pytest.raises(InputError, match="row 4: “o” is not a score"):
        read_ratings(saved(WIDE.replace("bo,2", "bo,o")))


def test_the_scale_and_the_stopping_rule_are_read(saved):
    def exported(stage):
        rows = "".join(f"{row},0,10,{stage}\n" for row in ROWS.splitlines())
        return saved(HEADER.replace("\n", ",lowest_score,highest_score,stopping\n") + rows)

    fixed, final = json_of(exported("")), json_of(exported("final"))
    assert (len(fixed["scale"]), final["stopping"]) == (11, "final")
    p_fixed, p_final = (each["comparisons"][0]["p_clustered"] for each in (fixed, final))
    assert p_final == pytest.approx(p_fixed * 0.05 / 0.041)
    with pytest.raises(InputError, match="row 2: stopping is “soon”"):
        read_ratings(exported("soon"))


PAIRS = """clip,evaluator,system_a,system_b,caption_a,caption_b,choice
1,ann,human,gru,a dog barks,a dog,a
1,bo,gru,human,a dog,a dog barks,b
2,ann,gru,human,rain falls,rain,a
2,bo,human,gru,rain,rain falls,equal
"""


def test_pairs_give_the_promised_json_and_tables(saved):
    result = json_of(saved(PAIRS))
    assert [each["system"] for each in result["ranking"]] == ["human", "gru"]
    assert result["ranking"][0]["ci95"][0] < 0 < result["ranking"][0]["strength"]
    (pair,) = result["comparisons"]
    assert (pair["a"], pair["b"], pair["win_rate"]) == ("human", "gru", 0.625)
    assert pair["p_clustered"] > 0.05
    assert "Side and length" in CliRunner().invoke(command, [str(saved(PAIRS))]).stdout


@pytest.mark.parametrize(
    "choices",
    [
        ["A", "Ｂ", "Left", "="],
        ["model_a", "model_b", "model_a", "tie (bothbad)"],
        ["left", "right", "first", "No preference"],
        ["Human", "human", "gru", "一样好"],
    ],
)
def test_a_choice_may_be_written_in_other_words(saved, choices):
    rows = [row.rpartition(",")[0] for row in PAIRS.splitlines()[1:]]
    lines = [f"{row},{choice}" for row, choice in zip(rows, choices, strict=True)]
    other = "\n".join(["Audio,Judge,Model A,Model B,Text 1,Text 2,Winner", *lines])
    assert read_ratings(saved(other)).ratings == read_ratings(saved(PAIRS)).ratings


ERRORS = """clip,system,caption,evaluator,hallucinations,omissions,marked_words
1,gru,a dog barks loudly,ann,1,0,2 3
1,gru,a dog barks loudly,bo,0,2,
2,gru,医生说话,ann,1,1,1
"""


def test_errors_count_their_captions_words(saved):
    assert [(m.words, m.marked) for m in read_ratings(saved(ERRORS)).ratings] == [
        (4, (1, 2)),
        (4, ()),
        (2, (0,)),
    ]
    rates = [each["systems"]["gru"]["per_100_words"] for each in json_of(saved(ERRORS))["criteria"]]
    assert rates == pytest.approx([20, 30])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ERRORS.replace("bo,0,2", "bo,,2"), "row 3: the count of hallucinations is empty"),
        (PAIRS + "1,bo,human,gru,a dog barks,a dog,a", "row 6: this evaluator has already voted"),
        (PAIRS + "3,bo,human,GRU,x,y,a", "row 6: the system “GRU”"),
    ],
)
def test_doubtful_pairs_and_errors_are_warned_of(saved, text, cause):
    assert cause in str(*read_ratings(saved(text)).warnings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PAIRS.replace("equal", "1"), "row 5: “1” is not a choice"),
        (PAIRS.replace("2,bo,human", "2,bo,"), "row 5: the system_a is empty"),
        (PAIRS.replace("choice", "answer"), "has no choice column"),
        (ERRORS.replace("bo,0", "bo,1.5"), "row 3: “1.5” is not a count of hallucinations"),
        (ERRORS.replace("bo,0", "bo,-1"), "row 3: “-1” is not a count"),
        ("clip,system,evaluator,words,omissions\n1,s,ann,,2", "row 2: the words is empty"),
        (ERRORS.replace("2 3", "2 5"), "row 2: “2 5” are not positions among 4 words"),
    ],
)
def test_bad_pairs_and_errors_name_the_row_and_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"ratings.csv.*{cause}"):
        read_ratings(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "clip,system,rater,score,source\na,s,ann,4,yard\na,s,bo,2,yard",
        "clip,system,rater,score,source\na,s,\"['ann', 'bo']\",\"[4, 2]\",yard",
        "clip,system,rater_1,score_1,rater_2,score_2,source\na,s,ann,4,bo,2,yard",
        '{"clip": "a.wav", "system": "s", "source": "yard", "ratings": '
        '[{"rater": "ann", "score": 4}, {"rater": "bo", "score": 2}]}',
        "session_test_id,session_uuid,trial_id,stimuli_rating,stimuli,rating_time,source\n"
        "t,ann,a,4,s,90,yard\nt,bo,a,2,s,70,yard",
    ],
)
def test_lists_series_and_layouts_hold_the_same_ratings(saved, text):
    ratings = read_ratings(saved(text)).ratings
    found = [(r.evaluator, r.score, r.source) for r in ratings]
    assert found == [("ann", 4, "yard"), ("bo", 2, "yard")]


@pytest.mark.parametrize(
    ("scores", "codes"),
    [
        *[("1 3 5 -1", ["-1"]), ("1 5 99 -9", ["99", "-9"]), ("0 40 100 999", ["999"])],
        *[
            ("-3 0 2 -1", []),
            ("-1 1 1", []),
            ("20 99 60", []),
            ("-2 -1 1 2", []),
            ("-3 3 0 -99", ["-99"]),
        ],
    ],
)
def test_a_code_for_no_answer_is_asked_about(saved, scores, codes):
    path = saved(HEADER + "".join(f"a,s,x,e{n},{s}\n" for n, s in enumerate(scores.split())))
    if codes:
        with pytest.raises(AmbiguousFileError) as asked:
            read_ratings(path)
        assert asked.value.doubts[0].missing == codes
    assert sum(r.is_missing for r in read_ratings(path, missing=codes).ratings) == len(codes)
    assert not any(r.is_missing for r in read_ratings(path, missing=["none"]).ratings)
