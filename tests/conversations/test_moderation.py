import pytest

from bot.delivery.throttle import BURST, Pass, Throttle
from tests.conftest import OWNER, exported


@pytest.fixture
async def reported(student, friend, owner):
    await student.say("/review Cluck Tower: buy cheap gizzards online")
    reviews = await friend.tap(await friend.say("/place Cluck Tower"), "All reviews")
    for _ in range(2):
        await friend.tap(reviews, "Report 1")
    await friend.settle()
    return await owner.say("/reports")


async def test_an_owner_hears_of_a_report_once_and_sees_no_author(reported, student, telegram):
    assert "1 report\n" in reported.text
    assert str(student.id) not in str(reported.parameters)
    assert sum("has been reported" in call.text for call in telegram.said_to(OWNER)) == 1


async def test_a_hidden_review_is_nowhere_until_restored(app, reported, owner, student, friend):
    queue = await owner.tap(reported, "Hide")
    assert not exported(app, "gizzards")
    assert "gizzards" not in (await friend.say("/ask gizzards")).text
    assert "hidden by a moderator" in (await student.say("/mine")).text
    await owner.tap(await owner.tap(queue, "Hidden"), "Restore")
    assert "gizzards" in (await friend.say("/ask gizzards")).text
    assert "Nothing is waiting" in (await owner.say("/reports")).text


async def test_a_ban_hides_and_stops_reviews_and_can_be_lifted(app, reported, owner, student):
    await owner.tap(reported, "Ban author")
    assert "stopped this account" in (await student.say("/review Cluck Tower: more gizzards")).text
    assert not exported(app, "gizzards")
    await owner.say(f"/unban {student.id}")
    assert len(exported(app, "gizzards")) == 1


async def test_only_an_owner_can_press_an_owner_s_button(app, reported, friend):
    own_message = await friend.say("/places")
    assert "owners" in (await friend.tap(own_message, data=reported.data("Hide"))).text
    assert exported(app, "gizzards")


async def test_a_student_s_place_is_confirmed_renamed_aliased_and_merged(app, owner, student):
    await student.tap(
        await student.tap(await student.say("/review Taco Vann: crisp tortillas"), "Add"), "alone"
    )
    assert "Nothing is waiting" in (await owner.tap(await owner.say("/reports"), "Confirm")).text
    await owner.say("/rename Taco Vann -> Taco Van")
    await owner.say("/alias Taco Van -> the truck")
    await owner.say("/addplace Taqueria, Nightjar Yard")
    await owner.say("/merge the truck -> Taqueria")
    await student.say("/review Taco Van: soft tortillas")
    assert {(r["place"], r["canteen"]) for r in exported(app, "tortillas")} == {
        ("Taqueria", "Nightjar Yard")
    }
    assert "1. Taqueria" in (await student.say("/ask tortillas")).text


async def test_merging_canteens_merges_their_stalls_of_one_name(app, owner):
    before = len(exported(app))
    await owner.say("/merge Saga Terrace -> Kingfisher Court")
    assert len(app.directory.current().called("Drinks Stall")) == 1
    assert "Saga Terrace" not in {review["canteen"] for review in exported(app)}
    assert len(exported(app)) == before


async def test_a_flood_is_told_once_and_holds_nobody_up(student, friend, telegram):
    for _ in range(BURST + 20):
        await student.post("/privacy")
    await telegram.next(lambda call: "a lot at once" in call.text)
    await friend.settle()
    replies = [call.text for call in telegram.said_to(student.id)]
    assert sum("a lot at once" in text for text in replies) == 1
    assert BURST <= sum("What I keep" in text for text in replies) < BURST + 20


async def test_a_kept_review_can_be_reported_again_once_edited(
    app, reported, owner, student, friend
):
    await owner.tap(reported, "Keep")
    await student.edit(student.last, "/review Cluck Tower: now with more spam")
    await friend.tap(
        await friend.say("/places"), data=reported.data("Hide").replace("hide", "report")
    )
    await friend.settle()
    assert "more spam" in (await owner.say("/reports")).text


async def test_an_edit_does_not_run_a_command_again(app, reported, owner, student, telegram):
    await owner.say(f"/ban {student.id}")
    ban = owner.last
    await owner.say(f"/unban {student.id}")
    await telegram.push(edited_message=ban | {"edit_date": 1})
    await owner.settle()
    assert exported(app, "gizzards")
    assert '"#7"' in (await owner.say("/ban 7")).text


async def test_only_a_place_without_reviews_can_be_removed(app, owner):
    await owner.say("/addplace Taco Van")
    assert "is removed" in (await owner.say("/removeplace Taco Van")).text
    assert "has reviews" in (await owner.say("/removeplace Cluck Tower")).text
    assert not app.directory.current().called("Taco Van")


def test_an_outage_costs_nobody_their_turn():
    throttle = Throttle()
    redelivered = [throttle.admit(7, update_id, 0) for _ in range(20) for update_id in range(15)]
    backlog = [throttle.admit(8, 100 + minute, 60 * minute) for minute in range(3 * BURST)]
    assert set(redelivered + backlog) == {Pass.YES}
