import csv
import io

from earmark.tables import Estimate, PValue, Table, as_csv, as_latex, as_markdown

TABLE = Table(
    "scores",
    "Scores",
    ["System", "BLEU-4", "p"],
    [
        ["=1+1", Estimate(0.12345, [0.1, 0.2], best=True), PValue(0.0001)],
        ["[50% & $x_1$]\n\\input{a}", None, None],
    ],
)


def test_csv_keeps_every_digit_and_text_stays_text():
    assert list(csv.reader(io.StringIO(as_csv(TABLE)))) == [
        ["System", "BLEU-4", "BLEU-4 2.5%", "BLEU-4 97.5%", "p", "BLEU-4 marks"],
        ["'=1+1", "0.12345", "0.1", "0.2", "0.0001", "best"],
        ["[50% & $x_1$]\n\\input{a}", "", "", "", "", ""],
    ]


def test_latex_rounds_and_text_stays_text():
    lines = as_latex(TABLE).splitlines()
    assert r"\begin{tabular}{lrr}" in lines
    assert r"{[}50\% \& \$x\_1\$] \textbackslash{}input\{a\} & – & – \\" in lines
    assert (
        r"=1+1 & \shortstack[r]{\textbf{0.123}\\\tiny [0.100, 0.200]} & \textless{} 0.001 \\"
    ) in lines


def test_markdown_has_bold_and_intervals_and_text_stays_text():
    assert as_markdown(TABLE).splitlines()[1:4] == [
        "| --- | --: | --: |",
        r"| =1+1 | **0.123** [0.100, 0.200] | \< 0.001 |",
        r"| \[50% \& \$x_1\$\] \\input{a} | – | – |",
    ]


def test_latex_wraps_a_column_of_long_text():
    table = Table("words", "Words", ["System", "Words"], [["mine", "wind (3), " * 10]])
    assert r"\begin{tabular}{lp{150pt}}" in as_latex(table).splitlines()
