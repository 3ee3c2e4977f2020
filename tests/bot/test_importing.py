from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.errors import Refusal
from bot.services import exporting
from storage import reviews
from storage.files.tables import Row, read_rows
from storage.staging import Stage
from tests.conftest import add_reviews, exported

SOUP = {"place": "Stall", "text": "Good soup"}


def add_places(app, *rows):
    return app.importer.places([Row(f"row {n}", cells) for n, cells in enumerate(rows, 1)])


def test_repeats_in_a_file_are_kept_and_a_second_import_adds_nothing(empty_app):
    assert add_reviews(empty_app, SOUP, SOUP).added == 2
    others = SOUP | {"id": "x"}, SOUP | {"date": "2026-01-05"}, SOUP | {"place": "Other"}
    assert add_reviews(empty_app, SOUP, *others) == (3, 1, 1)
    assert [review["date"] for review in exported(empty_app)][::3] == [
        None,
        "2026-01-05T00:00:00+08:00",
    ]


@pytest.mark.parametrize(
    "bad",
    [
        {"stars": "4.5"},
        {"stars": 6},
        {"text": " "},
        {"text": "a" * 20_001},
        {"place": ""},
        {"date": "soon"},
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(empty_app, bad):
    with pytest.raises(Refusal, match=r"row 2: .*Nothing was imported"):
        add_reviews(empty_app, SOUP, SOUP | bad)
    assert (exported(empty_app), empty_app.directory.current().places) == ([], {})


@pytest.mark.parametrize(
    "text", ["👍", "\u200b", "a" * 20_000, "nul\0byte", "lone \ud83d surrogate", "5"]
)
def test_any_text_that_is_not_blank_is_a_review(empty_app, text):
    add_reviews(empty_app, SOUP | {"text": text})
    assert len(exported(empty_app)[0]["text"]) == len(text)
    assert empty_app.searcher.results("soup", None, 5)["places"][0]["name"] == "Stall"


def test_a_stall_that_two_canteens_have_needs_its_canteen(app):
    with pytest.raises(Refusal, match="give its canteen"):
        add_reviews(
            app, {"place": "Taco Van", "text": "ok"}, {"place": "Drinks Stall", "text": "ok"}
        )
    assert not app.directory.current().called("Taco Van")


def test_places_declared_after_their_reviews_keep_them(empty_app):
    add_reviews(empty_app, SOUP)
    add_places(
        empty_app, {"name": "stall", "canteen": "Hall", "diet": '["halal"]', "aliases": "a; b"}
    )
    add_places(empty_app, {"name": "Stall", "canteen": "Hall", "diet": "", "hours": "24/7"})
    place = empty_app.directory.current().find("b")
    assert (place.diet, place.hours, exported(empty_app)[0]["canteen"]) == (
        ("halal",),
        "24/7",
        "Hall",
    )


@pytest.mark.parametrize(
    "bad", [{"latitude": 1.3}, {"latitude": 91, "longitude": 0}, {"hours": "often"}]
)
def test_a_bad_place_is_refused(empty_app, bad):
    with pytest.raises(Refusal, match="row 2"):
        add_places(empty_app, {"name": "A"}, {"name": "B"} | bad)
    assert not empty_app.directory.current().places


@pytest.mark.parametrize(
    ("name", "write"), [("a.csv", exporting.write_table), ("a.jsonl", exporting.write_lines)]
)
def test_an_export_comes_back_whole_and_no_prediction_becomes_a_rating(
    app, empty_app, tmp_path, name, write
):
    with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
        write(file, exported(app))
    rows = read_rows(tmp_path / name, ["place", "text"])
    empty_app.importer.reviews([rows])
    assert exported(empty_app) == exported(app)
    assert any(review["author_stars"] is None for review in exported(empty_app))
    assert app.importer.reviews([rows]).added == 0


def test_the_same_files_add_nothing_after_a_rename(empty_app):
    for _ in range(2):
        add_places(empty_app, {"name": "Stall", "aliases": "nook"})
        add_reviews(empty_app, SOUP)
        empty_app.editing.rename(empty_app.directory.current().find("Stall"), "Kiosk")
    assert [review["place"] for review in exported(empty_app)] == ["Kiosk"]


def test_an_import_is_unseen_until_whole_and_leaves_nothing_if_stopped(empty_app, monkeypatch):
    add = Stage.add

    def add_and_stop(stage, *batch):
        add(stage, *batch)
        assert (exported(empty_app), empty_app.moderation.hidden()) == ([], [])
        raise KeyboardInterrupt

    monkeypatch.setattr(Stage, "add", add_and_stop)
    with pytest.raises(KeyboardInterrupt):
        add_reviews(empty_app, SOUP)
    with empty_app.database.read() as session:
        assert (reviews.count(session), empty_app.directory.current().places) == (0, {})


def test_two_imports_at_once_store_a_file_once(empty_app):
    rows = [SOUP | {"id": number} for number in range(100)]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: add_reviews(empty_app, *rows), range(2)))
    assert len(exported(empty_app)) == 100
