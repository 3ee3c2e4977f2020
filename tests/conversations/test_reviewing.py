import pytest

from tests.conftest import exported, running_bot


async def test_a_plain_review_gets_one_card(app, student):
    card = await student.say("The wontons at Second Draft were delicious but the queue was long")
    await student.settle()
    [review] = exported(app, "wontons at Second")
    assert (review["place"], review["author_stars"]) == ("Second Draft Noodles", None)
    assert "★" * review["predicted_stars"] in card.text
    assert all(part in card.text for part in ("predicted", "🟢 delicious-wontons", "🔴 long-queue"))
    assert len(student.telegram.said_to(student.id)) == 2


@pytest.mark.parametrize(
    "text", ["pandan fether has lovely quail eggs", "/review PnP: lovely quail eggs"]
)
async def test_a_typo_or_an_alias_finds_the_place(app, student, text):
    await student.say(text)
    assert exported(app, "quail")[0]["place"] in ("Pandan Feather", "Point and Pile")


@pytest.mark.parametrize("prefix", ["", "/review "])
async def test_a_photo_s_caption_is_read(app, student, prefix):
    photo = [{"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}]
    await student.say(f"{prefix}Cluck Tower: soggy gizzards", field="caption", photo=photo)
    assert [review["text"] for review in exported(app, "gizzards")] == ["soggy gizzards"]


async def test_a_tap_corrects_the_stars_and_keeps_the_prediction(app, student):
    card = await student.say("/review Hatch Seventeen: absolutely wonderful gelato, love it")
    corrected = await student.tap(card, "2")
    await student.tap(card, "2")
    [review] = exported(app, "wonderful gelato")
    assert (review["stars"], review["author_stars"], review["predicted_stars"]) == (2, 2, 5)
    assert (corrected.method, "★★☆☆☆ your rating" in corrected.text) == ("editMessageText", True)


async def test_an_edit_is_rated_again_and_typed_stars_go_with_their_text(app, student):
    await student.say("/review Hatch Seventeen: amazing churros 5/5")
    await student.edit(student.last, "/review Cluck Tower: disgusting churros, never again")
    [review] = exported(app, "churros")
    assert (review["place"], review["author_stars"], review["stars"]) == ("Cluck Tower", None, 1)
    assert [tag["label"] for tag in review["tags"]] == ["disgusting-churros"]


async def test_an_edit_keeps_what_was_tapped(app, student):
    card = await student.say("The churros at Hatch Seventeen are nice")
    message = student.last
    await student.tap(card, "2")
    await student.tap(
        await student.tap(await student.tap(card, "Wrong place"), "All places"), "Saga"
    )
    await student.tap(student.telegram.said_to(student.id)[-1], "Cluck Tower")
    await student.edit(message, "The churros at Hatch Seventeen are very nice")
    [review] = exported(app, "churros")
    assert (review["place"], review["stars"], review["text"][-9:]) == (
        "Cluck Tower",
        2,
        "very nice",
    )


@pytest.mark.parametrize("prefix", ["", "/review "])
async def test_editing_an_undone_review_does_not_bring_it_back(app, student, prefix):
    card = await student.say(f"{prefix}Hatch Seventeen: lovely churros")
    message = student.last
    await student.tap(card, "Undo")
    await student.edit(message, f"{prefix}Hatch Seventeen: lovely churros!")
    assert not exported(app, "churros")


async def test_a_review_is_searchable_at_once_and_gone_at_once(student, friend):
    card = await student.say("/review Hatch Seventeen: the baklava is divine")
    assert "the baklava is divine" in (await friend.say("where can I get baklava?")).text
    await student.tap(card, "Undo")
    assert "divine" not in (await friend.say("where can I get baklava?")).text


async def test_a_draft_waits_for_its_place_through_a_restart(app, telegram):
    student = telegram.person()
    async with running_bot(app, telegram):
        question = await student.say("The laksa gravy was gloriously thick")
    assert not exported(app, "gloriously")
    async with running_bot(app, telegram):
        await student.tap(question, "Low Tide Laksa")
        await student.tap(question, "Low Tide Laksa")
    assert [review["place"] for review in exported(app, "gloriously")] == ["Low Tide Laksa"]


async def test_stalls_of_one_name_are_told_apart_by_canteen(app, student):
    question = await student.say("/review Drinks Stall: watery bandung")
    assert list(question.buttons)[:2] == [
        "Drinks Stall, Kingfisher Court",
        "Drinks Stall, Saga Terrace",
    ]
    await student.tap(question, "Saga")
    await student.say("/review Drinks Stall at Kingfisher: sweet yakult")
    assert exported(app, "watery bandung")[0]["canteen"] == "Saga Terrace"
    assert exported(app, "sweet yakult")[0]["canteen"] == "Kingfisher Court"


async def test_a_typed_name_answers_which_place(app, student):
    await student.say("/review the gizzards were rubbery")
    await student.say("cluck tower")
    assert exported(app, "gizzards")[0]["place"] == "Cluck Tower"


async def test_an_empty_campus_works_on_day_one(empty_app, telegram):
    student = telegram.person()
    async with running_bot(empty_app, telegram):
        assert "No review" in (await student.say("where can I get good ramen?")).text
        await student.tap(await student.say("/review Ramen Shed: rich broth"), "Add “Ramen Shed”")
        prompt = await student.tap(await student.say("The tacos were fantastic"), "Add a place")
        offer = await student.say("Taco Van", reply_to_message=prompt.message)
        await student.tap(offer, "Add “Taco Van”")
        assert "Taco Van" in (await student.say("where can I get good tacos?")).text
    assert [(review["place"], review["text"]) for review in exported(empty_app)] == [
        ("Ramen Shed", "rich broth"),
        ("Taco Van", "The tacos were fantastic"),
    ]


async def test_a_new_stall_goes_into_the_canteen_that_its_author_picks(app, student):
    where = await student.tap(await student.say("/review Taco Van: crisp tortillas"), "Add")
    await student.tap(where, "Nightjar Yard")
    assert exported(app, "tortillas")[0]["canteen"] == "Nightjar Yard"


async def test_cancelling_wrong_place_leaves_the_review(app, student):
    card = await student.say("/review Cluck Tower: soggy gizzards")
    again = await student.tap(await student.tap(card, "Wrong place"), "Cancel")
    assert "Cluck Tower" in again.text
    assert len(exported(app, "gizzards")) == 1


async def test_a_wrong_guess_is_one_tap_to_fix(app, student):
    card = await student.say("The gizzards at Cluck Tower were soggy")
    await student.tap(card, "It was a question")
    assert not exported(app, "gizzards")
    answer = await student.say("is the tofu at Lotus Abacus any good?")
    await student.tap(answer, "It was a review")
    assert exported(app, "any good?")[0]["place"] == "Lotus Abacus"


async def test_a_bare_command_prompts_and_takes_the_reply(app, student):
    prompt = await student.say("/review")
    await student.say("Cluck Tower: soggy gizzards", reply_to_message=prompt.message)
    assert exported(app, "gizzards")


async def test_text_that_is_not_english_invites_the_author_s_stars(student):
    assert "not sure" in (await student.say("/review Mala Midterm: 太辣了，不过很好吃")).text


@pytest.mark.parametrize(
    "text", ["😋😋", "/review Cluck Tower:", "/review Cluck Tower: 👍", "...", "/nonsense"]
)
async def test_a_message_with_nothing_in_it_is_answered_and_not_stored(app, student, text):
    before = len(exported(app))
    assert "went wrong" not in (await student.say(text)).text
    assert len(exported(app)) == before


async def test_a_sticker_is_answered(student):
    sticker = {"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1, "type": "regular"}
    sticker |= {"is_animated": False, "is_video": False}
    assert "only read text" in (await student.say(sticker=sticker)).text


async def test_markup_stays_text_and_links_get_no_preview(student, friend):
    text = "superb <b>baklava</b> & <a href='http://example.test'>more"
    await student.say(f"/review Hatch Seventeen: {text}")
    answer = await friend.say("/ask baklava")
    assert text in answer.text
    assert answer.parameters["link_preview_options"] == {"is_disabled": True}


async def test_the_longest_message_is_stored_whole_and_tagged_to_its_end(app, student):
    text = ("🥟 The dumplings were juicy. " * 200)[:4000] + ". The churros were stale."
    await student.say(f"/review Second Draft: {text}")
    [review] = exported(app, "churros")
    assert (review["text"], review["tags"][-1]["label"]) == (text, "stale-churros")
    for command in ("/mine", "/place Second Draft", "/ask dumplings", "/summary Second Draft"):
        await student.say(command)


@pytest.mark.parametrize(
    "data", ["rate:1:9", "rate:x:1", "rate", "undo:99999999999999999999", "nope", "place:999"]
)
async def test_a_forged_button_changes_nothing(app, student, data):
    before, shown = exported(app), await student.say("/places")
    assert (await student.tap(shown, data=data)).method == "answerCallbackQuery"
    assert exported(app) == before


async def test_a_typo_fix_keeps_the_tapped_place_and_stars_over_the_typed_ones(app, student):
    card = await student.say("/review Cluck Tower: good laksa brooth 4/5")
    message = student.last
    await student.tap(card, "2")
    await student.tap(await student.tap(card, "Wrong place"), "Low Tide")
    await student.edit(message, "/review Cluck Tower: good laksa broth 4/5")
    [review] = exported(app, "good laksa broth")
    assert (review["place"], review["stars"]) == ("Low Tide Laksa", 2)


async def test_a_rewrite_is_not_moved_by_a_place_it_mentions(app, student):
    await student.say("/review Cluck Tower: tastey gizzards, cheaper at Mee Semester")
    prompt = await student.tap(await student.say("/mine"), "Edit")
    await student.say("tasty gizzards, cheaper at Mee Semester", reply_to_message=prompt.message)
    assert exported(app, "tasty gizzards")[0]["place"] == "Cluck Tower"


@pytest.mark.parametrize(
    ("message", "text", "stars"),
    [("Cluck Tower 2/5: gizzards", None, 2), ("Cluck Tower: ⭐⭐⭐⭐", "⭐⭐⭐⭐", 4)],
)
async def test_no_word_or_star_is_lost_with_the_heading(app, student, message, text, stars):
    await student.say(f"/review {message}")
    review = exported(app)[-1]
    assert (review["text"], review["author_stars"]) == (text or message, stars)


async def test_a_name_delivered_twice_publishes_one_draft(app, student, telegram):
    for text in ("soggy gizzards", "crisp gizzards"):
        await student.say(f"/review {text}")
    await student.say("Cluck Tower")
    await telegram.push(message=student.last)
    await student.settle()
    assert [review["text"] for review in exported(app, "gizzards")] == ["crisp gizzards"]


async def test_a_student_s_place_cannot_take_over_a_common_word(app, student, friend):
    card = await student.tap(
        await student.tap(await student.say("/review Where: fine"), "Add"), "alone"
    )
    assert "Low Tide" in (await friend.say("where can I get good laksa?")).text
    await student.tap(card, "Undo")
    assert not app.directory.current().called("Where")
