import re

from storage.files.tables import Row
from tests.conftest import add_reviews


async def test_pages_lead_from_canteen_to_stall_to_a_tag_s_reviews_in_one_message(student):
    canteens = await student.say("/places")
    stalls = await student.tap(canteens, "Saga Terrace")
    page = await student.tap(stalls, "Cluck Tower")
    assert all(part in page.text for part in ("5★", "1★ █", "🔴", "🕒", "13 reviews"))
    label = re.search(r"🔴 (\S+)", " ".join(page.buttons))[1].rstrip("…")
    behind = await student.tap(page, f"🔴 {label}")
    assert f"🔴 {label}" in behind.text
    assert {shown.message["message_id"] for shown in (stalls, page, behind)} == {
        canteens.message["message_id"]
    }


async def test_paging_shows_each_review_once(student):
    page, numbers = await student.tap(await student.say("/place cluck tower"), "All reviews"), []
    while True:
        numbers += re.findall(r"^(\d+)\. [★☆]", page.text, re.MULTILINE)
        if not any("Next" in label for label in page.buttons):
            break
        page = await student.tap(page, "Next")
    assert numbers == [str(number) for number in range(1, 14)]


async def test_one_rave_tops_nothing(app, student):
    add_reviews(app, {"place": "Taco Van", "text": "Perfect tacos", "stars": 5})
    assert "Taco Van" not in (await student.say("/top")).text


async def test_top_takes_a_dish_or_a_topic(student):
    assert "1. Pandan Feather" in (await student.say("/top chicken rice")).text
    assert "Most praised for price" in (await student.say("/top price")).text
    assert "No place is praised" in (await student.say("/top 100%_haggis")).text


async def test_an_unknown_or_shared_name_gets_help(student):
    assert "Did you mean “Cluck Tower" in (await student.say("/place cluck")).text
    assert len((await student.say("/place drinks stall")).buttons) == 2


async def test_a_summary_has_a_chart_and_each_line_leads_to_its_reviews(student, telegram):
    summary = await student.say("/summary Saga Terrace 30d")
    chart = await telegram.next(lambda call: call.method == "sendPhoto")
    assert chart.parameters["photo"].startswith(b"\x89PNG")
    assert "Cluck Tower" in summary.text
    assert "Pandan Feather" not in summary.text
    behind = await student.tap(summary, "Food")
    assert (behind.method, "Saga Terrace · food · since " in behind.text) == (
        "sendMessage",
        True,
    )


async def test_an_empty_period_says_so_and_offers_all_time(app, student):
    add_reviews(app, {"place": "Taco Van", "text": "Crisp tortillas"})
    empty = await student.say("/summary Taco Van")
    assert "No reviews in this period" in empty.text
    assert "1 review (1 with predicted stars)" in (await student.tap(empty, "All time")).text


async def test_three_hundred_stalls_with_long_names_fit_telegram(app, student):
    names = [f"🍜<{'&' * 100}> {number}" for number in range(300)]
    app.importer.places([Row("", {"name": name, "canteen": "Big Hall"}) for name in names])
    add_reviews(
        app, *({"place": n, "text": "Great soup. Rude staff.", "date": "2020-01-01"} for n in names)
    )
    stalls = await student.say("/places Big Hall")
    assert "Next › (2/38)" in stalls.buttons
    for command in (
        "/summary Big Hall all",
        "/place Big Hall",
        "/top soup",
        "/ask soup",
        "/review nice soup",
    ):
        assert "went wrong" not in (await student.say(command)).text
        await student.settle()
