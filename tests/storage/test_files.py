import gzip
import io
import json
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.files import tables, values
from storage.files.spreadsheet import write_csv
from storage.files.tables import BadFile, Layout, read_rows
from tests.conftest import ZONE

CLEAN = 'place,stars,text\nNA,4,"Café au lait, hot"\n007,,"two\nlines; ""quoted"""\n'
EXPECTED = [("NA", 4, "Café au lait, hot"), ("007", None, 'two\nlines; "quoted"')]
SEMICOLONS = 'place;stars;text\nNA;4,0;Café au lait, hot\n007;;"two\nlines; ""quoted"""\n'
AS_JSON = "".join(json.dumps({"Place": p, "stars": s, "text": t}) + "\n" for p, s, t in EXPECTED)


def read(path, layout=None):
    rows = (row.values for row in read_rows(path, ["place", "text"], layout))
    return [
        (values.name(r["place"]), values.stars(r["stars"]), values.text(r["text"])) for r in rows
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN.encode()),
        ("a.csv", CLEAN.encode("utf-8-sig").replace(b"\n", b"\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r").encode()),
        ("a.csv", SEMICOLONS.encode()),
        ("a.csv", b"sep=;\n" + SEMICOLONS.encode()),
        ("a.tsv", SEMICOLONS.replace("; ", "@").replace(";", "\t").replace("@", "; ").encode()),
        (
            "a.csv",
            CLEAN.replace("place,stars,text", " Place , STARS,Text ")
            .replace(",4,", ",4/5,")
            .encode(),
        ),
        ("a.csv", f'Survey of "5" stalls,,\n\n{CLEAN},,\n\n'.encode()),
        (
            "a.csv",
            (",," + CLEAN.replace("\nNA", "\n,,NA").replace("\n007", "\n,,007")).encode(),
        ),
        ("A.CSV.GZ", gzip.compress(CLEAN.encode())),
        ("a.jsonl", AS_JSON.encode("utf-8-sig") + b"\n"),
        ("a.jsonl.gz", gzip.compress(AS_JSON.encode())),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == EXPECTED


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Answers")
    for row in (["Survey"], [], ["Place", "Stars", "Text"], *EXPECTED, [7, 5.0, 1234]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [*EXPECTED, ("7", 5, "1234")]


def test_other_headers_and_encodings_are_named_by_the_person(tmp_path):
    (tmp_path / "a.csv").write_bytes(CLEAN.replace("text", "How was it?").encode("cp1252"))
    assert read(tmp_path / "a.csv", Layout("cp1252", {"text": "how was it?"})) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "--encoding"),
        ("a.csv", CLEAN.encode("utf-16"), "--encoding"),
        (
            "a.csv",
            b"place,comment\nA,b\n",
            "no column called text .found: place, comment.*--column",
        ),
        ("a.csv", b"", "no column"),
        ("a.csv", b"place,text\nA,good\nB,hot, but oily\n", "line 3: more values"),
        ("a.csv", b'place,text\nA,"unclosed\nB,good\n', "line 2: a value that opens"),
        ("a.csv", b"place,text,Text\nA,b,c\n", "two columns"),
        ("a.jsonl", b'{"place": "A", "text": "b"}\n{oops\n', "line 2"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "Cannot read"),
        ("a.xlsx", b"not a workbook", "not a workbook"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadFile, match=message):
        read(tmp_path / name)


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "LARGEST_FILE", 10_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode() * 1000))
    with pytest.raises(BadFile, match="Split it"):
        read(tmp_path / "a.csv.gz")


@pytest.mark.parametrize(
    ("cell", "day_first"),
    [
        *(
            (cell, None)
            for cell in ("2026-03-04", "2026/03/04", "4 March 2026", "Mar 4, 2026", "4-Mar-26")
        ),
        (date(2026, 3, 4), None),
        ("2026-03-03T16:00:00Z", None),
        ("2026/03/04 12:00:00 AM GMT+8", True),
        ("04.03.2026", True),
        ("Wed 04/03/2026", True),
        ("3/4/2026 0:00:00", False),
    ],
)
def test_dates(cell, day_first):
    assert values.moment(cell, ZONE, day_first) == datetime(2026, 3, 4, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("03/04/2026", "--day-first"),
        ("March 2026", "whole date"),
        ("46085", "whole date"),
        ("2999-01-01", "future"),
    ],
)
def test_a_doubtful_date_is_refused(cell, message):
    with pytest.raises(ValueError, match=message):
        values.moment(cell, ZONE, None)


def test_other_dates_in_a_file_settle_the_order():
    orders = [
        values.day_comes_first(["03/04/2026", other]) for other in ("25/04/2026", "4/25/26", "")
    ]
    assert orders == [True, False, None]


@given(st.text("=+-@'\" \t\n,;a", min_size=1).map(str.strip).filter(bool))
def test_text_is_no_formula_in_a_spreadsheet_and_comes_back_whole(tmp_path_factory, text):
    table, file = io.StringIO(), tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_csv(table, ["text", "place"], [{"text": text, "place": "A"}])
    assert table.getvalue().partition("\n")[2].removeprefix('"')[0] not in "=+-@"
    file.write_bytes(table.getvalue().encode())
    assert read_rows(file, ["place", "text"])[0].values["text"] == text
