import re

import pytest
from sqlalchemy import select

from storage.files.tables import Row
from storage.schema import Vote
from tests.conftest import add_reviews, exported


def places_in(answer):
    return re.findall(r"^\d+\. (.+?)(?: ·|$)", answer.text, re.MULTILINE)


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("where can I get good chicken rice?", "Pandan Feather"),
        ("who has the worst chicken rice", "Cluck Tower"),
        ("which chicken rice should i stay away from", "Cluck Tower"),
        ("any good laksa ah", "Low Tide Laksa"),
        ("/ask dumplngs", "Second Draft Noodles"),
        ("i need coffee", "Overdue Espresso"),
    ],
)
async def test_the_right_place_comes_first_with_a_verbatim_quote(app, student, question, first):
    answer = await student.say(question)
    assert places_in(answer)[0] == first
    quote = re.search("“(.+)”", answer.text)[1]
    assert exported(app, quote)[0]["place"] == first


async def test_a_place_that_most_people_disagree_about_is_left_out(student):
    assert "Cluck Tower" not in (await student.say("where can I get good chicken rice?")).text
    assert "Pandan Feather" not in (await student.say("who has the worst chicken rice?")).text


async def test_the_quote_is_the_sentence_that_answers(app, student):
    text = "Came here after a long lab. The seats were fine. Their baklava is heavenly. Bye."
    add_reviews(app, {"place": "Hatch Seventeen", "text": text})
    assert "“Their baklava is heavenly.”" in (await student.say("/ask good baklava")).text


async def test_one_person_counts_once_however_often_they_post(student, friend, telegram):
    for _ in range(6):
        await student.say("/review Cluck Tower: the baklava is delicious")
    for person in (friend, telegram.person(), telegram.person()):
        await person.say("/review Hatch Seventeen: the baklava is delicious")
    assert places_in(await friend.say("/ask good baklava"))[:2] == [
        "Hatch Seventeen",
        "Cluck Tower",
    ]
    assert "The one person" in (await friend.say("how is the baklava at Cluck Tower?")).text


async def test_a_recent_review_outranks_an_old_one(app, student):
    add_reviews(
        app,
        {
            "place": "Cluck Tower",
            "text": "the baklava is delicious",
            "date": "2015-01-01",
            "id": "old",
        },
        {
            "place": "Cluck Tower",
            "text": "the baklava is delicious",
            "date": "2025-01-01",
            "id": "new",
        },
    )
    found = app.searcher.results("good baklava", None, 2)["reviews"]
    assert [review["id"] for review in found] == ["new", "old"]


async def test_a_named_canteen_narrows_the_search(student):
    answer = await student.say("noodles at Kingfisher")
    assert answer.text.count("Kingfisher Court") == len(places_in(answer)) > 0


async def test_what_is_ruled_out_is_left_out(student):
    answer = await student.say("anything but chicken rice")
    assert places_in(answer)
    assert not {"Pandan Feather", "Cluck Tower"} & set(places_in(answer))
    assert (
        "Kingfisher"
        not in (await student.say("/ask good noodles but not at Kingfisher Court")).text
    )


async def test_a_question_about_one_place_gets_counts_and_both_sides(app, student):
    said = ["The queue was very long."] * 3 + ["The queue was short."]
    add_reviews(app, *({"place": "Taco Van", "text": text} for text in said))
    answer = (await student.say("how is the queue at Taco Van?")).text
    assert "3 of 4 who mention the wait complain; 1 is pleased." in answer
    assert "👍 “The queue was short.”\n👎 “The queue was very long.”" in answer


async def test_diets_come_only_from_declarations(app, student):
    add_reviews(app, *[{"place": "Cluck Tower", "text": "Great halal food, all kosher too!"}] * 5)
    halal = {p.name for p in app.directory.current().places.values() if "halal" in p.diet}
    assert set() < set(places_in(await student.say("any halal food?"))) <= halal
    assert "not listed as halal" in (await student.say("is Cluck Tower halal?")).text
    assert "No place here is listed as kosher" in (await student.say("/ask kosher food")).text


async def test_open_now_goes_by_declared_hours(app, student):
    hours = {"Taco Van": "24/7", "Taco Hut": "Mon-Sun closed"}
    app.importer.places(
        [Row("", {"name": n, "hours": h, "categories": "tacos"}) for n, h in hours.items()]
    )
    assert places_in(await student.say("/ask tacos open now")) == ["Taco Van"]


async def test_a_location_puts_the_nearest_first_and_is_not_stored(app, student):
    await student.say("where can I get noodles?")
    answer = await student.say(location={"latitude": 1.35261234, "longitude": 103.68181234})
    await student.settle()
    metres = [int(each) for each in re.findall(r"(\d+) m away", answer.text)]
    assert metres == sorted(metres) != []
    files = [file for file in app.settings.data_dir.rglob("*") if file.is_file()]
    assert not any(b"1.35261234" in file.read_bytes() for file in files)


@pytest.mark.parametrize("question", ["where can I get my bicycle repaired?", "haggis", "*", "🚲"])
async def test_no_answer_names_no_place(app, student, question):
    answer = (await student.say(f"/ask {question}")).text
    assert answer.startswith("No review answers")


@pytest.mark.parametrize(
    "query", ['"laksa', "laksa AND", "{!lucene}id:*", "<b>", "%_\\", "a " * 2000]
)
async def test_query_syntax_is_only_text(student, query):
    assert "went wrong" not in (await student.say(f"/ask {query}")).text


async def test_more_turns_the_page_and_a_vote_keeps_what_was_shown(app, student):
    first = await student.say("where should I eat?")
    second = await student.tap(first, "More")
    assert second.text.count("\n4. ") == 1
    assert not set(places_in(first)) & set(places_in(second))
    await student.tap(second, "👍")
    await student.tap(second, "👎")
    with app.database.read() as session:
        [vote] = session.scalars(select(Vote))
    assert (vote.question, vote.helpful) == ("where should I eat?", False)
    assert [app.directory.current()[p].name for p in vote.shown_places] == places_in(second)


@pytest.mark.parametrize(
    ("query", "place"), [("rendang", "Dapur Selasih"), ("cluck tower", "Cluck Tower"), ("", "★")]
)
async def test_inline_mode_offers_place_cards(student, query, place):
    assert place in (await student.inline(query)).text


@pytest.mark.parametrize("text", ["hello there", "thanks!", "the lecture was so boring"])
async def test_small_talk_is_answered_and_not_published(app, student, text):
    assert "I'm Food Hunter" in (await student.say(text)).text
    assert not exported(app, text)


@pytest.mark.parametrize(
    ("hours", "said"),
    [("24/7", "Open now"), ("Mon-Sun closed", "Closed now"), ("", "haven't been told")],
)
async def test_whether_one_place_is_open(app, student, hours, said):
    app.importer.places([Row("", {"name": "Taco Van", "hours": hours})])
    assert said in (await student.say("/ask is Taco Van open now?")).text
