"""One small table, saved in the ways that people save it."""

import csv
import datetime
import gzip
import io
import json

import openpyxl
import pytest
import xlsxwriter

from earmark.errors import InputError
from earmark.files import grids, opening
from earmark.files.choosing import read_table
from earmark.files.labels import read_labels

HEADER = ["file_name", "caption", "split"]
ROWS = [
    ["病房 1.wav", "医生说话，脚步声。", "train"],
    ["007", 'A dog barks, then; a man says "stop"', "dev"],
    ["007", "NA", "dev"],
    ["1e3.wav", "Rain\non a roof", "train"],
]
WESTERN = [["café.wav", "A naïve bird sings, it’s “loud”", "train"]]


def delimited(rows=ROWS, header=HEADER, above="", below="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return above + text.getvalue() + below


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def read(tmp_path, content, name="labels.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(path, **options)


def rows_of(file):
    return [[x.file_name, x.caption, file.clips[x.file_name].split] for x in file.labels]


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {heading: [row[heading] for row in RECORDS] for heading in HEADER}
SAVED = {
    "clean": delimited(),
    "bom": delimited().encode("utf-8-sig"),
    "utf-16": delimited(delimiter="\t").encode("utf-16"),
    "gb18030": delimited().encode("gb18030"),
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "bars": delimited(delimiter="|"),
    "separator line": delimited(delimiter=";", above="sep=;\r\n"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "spaces after commas": delimited(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "windows line ends": delimited(lineterminator="\n").replace("\n", "\r\n"),
    "mac line ends": delimited(lineterminator="\n").replace("\n", "\r"),
    "title": delimited(above='Captions\n"Ward 3" recordings, May\n\n'),
    "empty rows": delimited([[], ["", "", ""], *ROWS, [" "]], above="\n,,\n"),
    "header twice": delimited([*ROWS[:2], HEADER, *ROWS[2:]]),
    "units": delimited([["", "(text)", "1-5"], *ROWS]),
    "fenced": delimited(above="```csv\n", below="```\n"),
    "fenced in a reply": delimited(above="Here it is:\n```\n", below="```\nBye, then.\n"),
    "gzip": gzip.compress(delimited().encode()),
    "total": delimited(below="Total,,4\n"),
    "other spelling": delimited(header=[" File Name ", "CAPTION:", "Split (train/dev)"]),
    "chinese header": delimited(header=["文件名", "描述", "划分"]),
    "padded": delimited([[f" {cell}\xa0" for cell in row] for row in ROWS]),
    "capital splits": delimited([[*row[:2], row[2].title()] for row in ROWS]),
    "index column": delimited([[n, *row] for n, row in enumerate(ROWS)], ["", *HEADER]),
    "trailing commas": delimited([[*row, "", ""] for row in ROWS]),
    "other order": delimited([row[::-1] for row in ROWS], HEADER[::-1]),
    "excel": workbook([HEADER, *ROWS]),
    "excel with notes": workbook(
        [["Read me"]], [["Ward"], [], *([None, *r] for r in [HEADER, *ROWS])]
    ),
    "json": json.dumps(RECORDS, indent=2),
    "json in utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json wrapped": json.dumps({"version": 1, "data": RECORDS}),
    "json lines": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "json columns": json.dumps(COLUMNS),
    "pandas index": json.dumps(dict(enumerate(RECORDS))),
    "pandas split": json.dumps({"columns": HEADER, "index": [0, 1, 2, 3], "data": ROWS}),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_table_reads_the_same(tmp_path, way):
    file = read(tmp_path, SAVED[way])
    assert rows_of(file) == ROWS
    assert list(file.clips) == ["病房 1.wav", "007", "1e3.wav"]


@pytest.mark.parametrize("caption", ["Zoë Vôvî-Façdönä", "Sië Tötî-Diçvôfô", "谷跋挫担" * 9])
def test_odd_text_in_utf8_stays_utf8(tmp_path, caption):
    rows = [["a.wav", caption, "train"]]
    assert rows_of(read(tmp_path, delimited(rows))) == rows


def test_windows_1252_that_is_valid_gb18030_is_asked_about(tmp_path):
    rows = [["a.wav", "A dog’s bark", "train"]]
    content = delimited(rows).encode("cp1252")
    with pytest.raises(InputError, match=r"encoding is unclear.*dog抯 bark"):
        read(tmp_path, content)
    assert rows_of(read(tmp_path, content, encoding="windows-1252")) == rows


def test_utf16_without_a_byte_order_mark_can_be_named(tmp_path):
    rows = [["a.wav", "A dog barks", "train"]]
    content = delimited(rows).encode("utf-16-le")
    assert rows_of(read(tmp_path, content, encoding="utf-16-le")) == rows


def test_a_row_with_an_end_and_no_start_is_reported(tmp_path):
    file = read(
        tmp_path, "file_name,start,end,caption\na.wav,0,5,Rain\nb.wav,,5,Wind\nc.wav,,,Hum\n"
    )
    assert [label.caption for label in file.labels] == ["Rain", "Hum"]
    assert [(each.row, "no start" in str(each.error)) for each in file.problems] == [(3, True)]


def test_windows_1252(tmp_path):
    assert rows_of(read(tmp_path, delimited(WESTERN).encode("cp1252"))) == WESTERN


def test_one_chinese_name_among_english_captions_is_read_and_the_guess_is_told(tmp_path):
    rows = [["病房 1.wav", "A dog barks", "train"]]
    content = delimited(rows).encode("gb18030")
    guessed = read(tmp_path, content)
    assert rows_of(guessed) == rows
    assert "read as gb18030, which gives “on,split 病房 1.wav,A”" in str(guessed.problems[0].error)
    assert "read as utf_8" in str(read(tmp_path, delimited(rows), encoding="gbk").problems[0].error)
    for certain in (read(tmp_path, content, encoding="gb18030"), read(tmp_path, delimited(rows))):
        assert (rows_of(certain), certain.problems) == (rows, [])


def test_names_of_recordings_win_over_a_row_number(tmp_path):
    assert rows_of(read(tmp_path, "id,wav_file,caption\n1,a.wav,Rain")) == [["a.wav", "Rain", ""]]
    assert rows_of(read(tmp_path, "id,notes,caption\n1,quiet,Rain")) == [["1", "Rain", ""]]
    with pytest.raises(InputError, match="More than one column could be file_name"):
        read(tmp_path, "id,wav_file,film,caption\n1,a.wav,b.mp4,Rain")


@pytest.mark.parametrize(
    "headings", ["描述(中文),描述（英文）", "Description (Chinese),description_en"]
)
def test_any_caption_heading_may_name_its_language(tmp_path, headings):
    labels = read(tmp_path, f"file,{headings}\na.wav,雨声,Rain").labels
    assert [(label.language, label.caption) for label in labels] == [("zh", "雨声"), ("en", "Rain")]


def test_a_named_encoding_is_obeyed(tmp_path):
    rows = [["鳥.wav", "鳥が鳴く", "train"]]
    content = delimited(rows).encode("shift_jis")
    assert rows_of(read(tmp_path, content, encoding="shift_jis")) == rows
    with pytest.raises(InputError, match="not text in the expected encoding"):
        read(tmp_path, content, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding called klingon"):
        read(tmp_path, content, encoding="klingon")


def test_numbers_in_json_and_yaml_stay_as_written(tmp_path):
    file = read(tmp_path, '[{"file_name": 1.10, "caption": 1e3}]')
    assert rows_of(file) == [["1.10", "1e3", ""]]
    file = read(tmp_path, "- {file_name: 007, caption: no}", "labels.yaml")
    assert rows_of(file) == [["007", "no", ""]]


REFUSED = {
    "is empty": "\n \n",
    "has a header but no rows": delimited([]),
    "no caption column. Its columns are: file_name, notes": "file_name,notes\na.wav,x\n",
    "no file_name column": "take,caption\n1,x\n",
    "More than one column could be file_name": "file_name,FileName,caption\na,b,c\n",
    "row 3 has more cells than the header": "file_name,caption\na.wav,x\nb.wav,rain, wind\n",
    "row 2 has a quotation mark": 'file_name,caption\na.wav,"rain\nb.wav,wind\n',
    "line 2 has a NUL character": "file_name,caption\na.wav,ra\0in\n",
    "row 1 has a damaged character": '[{"file_name": "a.wav", "caption": "\\ud800"}]',
    "line 2 is not valid JSON": '{"file_name": "a.wav"}\n{"file_name"',
    "not valid JSON near .*x.},]": '[{"file_name": "a.wav", "caption": "x"},]',
    "row 2 is not a record": '[{"file_name": "a.wav", "caption": "x"}, 3]',
    "nested too deeply": '{"a":' * 100_000,
    "more than one sheet": workbook([HEADER, *ROWS], [HEADER, *ROWS]),
    "no .xlsx workbook": workbook([HEADER])[:200],
    "Compressed file ended": gzip.compress(delimited().encode())[:-20],
    "is not text": bytes(range(256)) * 9 + b"\x81",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=f"^labels.csv.*{cause}"):
        read(tmp_path, REFUSED[cause])


def test_what_excel_retypes_is_reported_and_a_bare_formula_is_text(tmp_path):
    day = datetime.date(2026, 1, 2)
    rows = [[day, "x"], ["a.wav", "#NAME?"], [7, "=1+1", None, day]]
    file = read(tmp_path, workbook([[*HEADER, "when"], *rows]))
    assert rows_of(file) == [["7", "=1+1", ""]]
    assert ["Excel has turned" in str(error) for _, error in file.problems] == [True, True]


def test_a_formula_reads_as_it_is_shown_unless_it_is_a_bare_sum(tmp_path):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", HEADER)
        sheet.write_formula("A2", '=ROW()&".wav"', value="2.wav")
        sheet.write_formula("B2", "=1+1", value=2)
    assert rows_of(read(tmp_path, file.getvalue())) == [["2.wav", "=1+1", ""]]


def test_deep_yaml_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested too deeply"):
        read(tmp_path, "[" * 900, "labels.yaml")


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "MAX_ROWS", 3)
    for way in ("clean", "excel", "json", "json lines"):
        with pytest.raises(InputError, match="more than 3 rows"):
            read(tmp_path, SAVED[way])
    monkeypatch.setattr(opening, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="larger than"):
        read(tmp_path, delimited())


def test_what_is_left_out_is_reported_by_row(tmp_path):
    file = read(
        tmp_path,
        "file_name;caption;duration;split\n\na.wav;;10,5;train\n;lost\nb.wav;x;1,234\na.wav;y;;dev",
    )
    assert [label.caption for label in file.labels] == ["x", "y"]
    assert [(clip.duration, clip.split) for clip in file.clips.values()] == [
        (10.5, "train"),
        (None, ""),
    ]
    causes = ["caption is empty", "no file name", "such as 1200.5", "an earlier row"]
    for row, (problem, cause) in enumerate(zip(file.problems, causes, strict=True), start=3):
        assert problem.row == row
        assert f"row {row}" in str(problem.error) and cause in str(problem.error)


def test_read_table_finds_named_columns(tmp_path):
    path = tmp_path / "ratings.txt"
    path.write_text("Ratings\nRating;Clip;Notes\n4;'=a.wav;x\n")
    columns = {"clip": "", "score": "rating", "item": ""}
    [record], _ = read_table(path, columns, "", {}, optional=["item"])
    assert (record.row, record) == (3, {"clip": "=a.wav", "score": "4"})
    with pytest.raises(InputError, match="no item column"):
        read_table(path, columns, "", {})
