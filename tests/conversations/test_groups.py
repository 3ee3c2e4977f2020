from datetime import timedelta

import pytest
from sqlalchemy import select, update

from bot.delivery.chores import send_notices
from bot.services.subscriptions import Audience
from storage.schema import Subscription, now
from tests.conftest import OWNER, exported
from tests.telegram_double import Rejected, chat_of

GROUP = -1001234567890


@pytest.fixture
def member(bot, telegram):
    return telegram.person(chat=GROUP)


def admin_of(telegram, chat, **extra):
    admin = telegram.person(chat=chat, **extra)
    telegram.admins.add((chat, admin.id))
    return admin


async def make_due(app, bot, telegram):
    """Pretend that every digest's time passed three days ago. Return what is then posted."""
    since = len(telegram.sent)
    with app.database.write() as session:
        scheduled = update(Subscription).where(Subscription.minute.is_not(None))
        session.execute(scheduled.values(due_at=now() - timedelta(3)))
    await send_notices(app, bot)
    return {call.chat: call for call in telegram.sent[since:] if "🗞" in call.text}


def subscribed(app):
    with app.database.read() as session:
        return set(session.scalars(select(Subscription.chat_id)))


async def test_chatter_is_neither_answered_nor_kept(app, member, telegram):
    card = await member.say("/review Cluck Tower: soggy gizzards")
    await member.post("zanzibar at Cluck Tower was great")
    await member.post("zanzibar, really?", reply_to_message=card.message)
    await member.post("/review@another_bot Cluck Tower: zanzibar")
    await member.post("/zanzibar")
    await member.settle()
    assert len(telegram.said_to(GROUP)) == 2
    assert not any(b"zanzibar" in file.read_bytes() for file in app.settings.data_dir.glob("*.db*"))


async def test_review_in_reply_submits_only_one_s_own_message(app, member, telegram):
    chatter = await member.post("the gizzards were soggy")
    refusal = await telegram.person(chat=GROUP).say("/review Cluck Tower", reply_to_message=chatter)
    assert "only your own" in refusal.text
    await member.say("/review@hunter_test_bot Cluck Tower", reply_to_message=chatter)
    await member.edit(chatter, "the gizzards were cold")
    assert [(r["place"], r["text"]) for r in exported(app, "gizzards")] == [
        ("Cluck Tower", "the gizzards were cold")
    ]


async def test_only_the_author_can_change_a_review_or_its_draft(app, member, telegram):
    other = admin_of(telegram, GROUP)
    question = await member.say("/review wonderful gizzards")
    assert "Only its author" in (await other.tap(question, "Cancel")).text
    card = await member.tap(question, ", ")
    for label in ("Undo", "1", "Wrong place"):
        assert "Only its author" in (await other.tap(card, label)).text
    assert exported(app, "gizzards")[0]["author_stars"] is None


async def test_an_anonymous_admin_sets_digests_but_is_no_author(app, bot, telegram):
    anonymous = telegram.person(1087968824, GROUP, sender_chat=chat_of(GROUP))
    channel = telegram.person(136817688, GROUP, sender_chat={"id": -5, "type": "channel"})
    assert "own account" in (await anonymous.say("/review Cluck Tower: soggy gizzards")).text
    assert "Only this group's admins" in (await channel.say("/digest daily 12:00")).text
    assert "every day at 12:00" in (await anonymous.say("/digest daily 12:00")).text


@pytest.mark.parametrize(
    "command", ["/digest daily 12:00", "/follow Saga", "/alerts on", "/mine", "/reports"]
)
async def test_a_member_has_no_powers(app, member, command):
    assert (await member.say(command)).text.startswith(("Only", "That is private"))
    assert not subscribed(app)


async def test_a_group_admin_is_no_owner(bot, telegram):
    assert "owners" in (await admin_of(telegram, GROUP).say("/merge Cluck Tower -> Saga")).text


async def test_a_missed_digest_comes_once_in_its_topic_and_a_quiet_period_sends_nothing(
    app, bot, telegram, student
):
    admin = admin_of(telegram, GROUP, is_topic_message=True, message_thread_id=77)
    await admin.say("/digest weekly mon 9am")
    await admin.say("/follow Saga Terrace")
    await student.say("/review Cluck Tower: soggy gizzards")
    await student.say("/review Pandan Feather: lovely gizzards")
    digest = (await make_due(app, bot, telegram))[GROUP]
    assert digest.parameters["message_thread_id"] == 77
    assert ("Cluck Tower" in digest.text, "Pandan Feather" in digest.text) == (True, False)
    assert not await make_due(app, bot, telegram)
    await student.say("/review Mee Semester: limp noodles")
    assert "Reviewed: Mee Semester (1)\n" in (await make_due(app, bot, telegram))[GROUP].text
    await admin.say("/digest off")
    await student.say("/review Mee Semester: limp noodles")
    assert not await make_due(app, bot, telegram)


async def test_one_chat_s_trouble_disturbs_no_other(app, bot, telegram, student):
    for chat in (-1, -2, -3, -4, -5):
        await admin_of(telegram, chat).say("/digest daily 12:00")
    await student.say("/review Cluck Tower: soggy gizzards")
    telegram.refusing = {
        -1: Rejected(403, "Forbidden: bot was kicked from the group chat"),
        -2: Rejected(400, "Bad Request: TOPIC_CLOSED"),
        -3: Rejected(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=-30),
        -4: Rejected(400, "Bad Request: message thread not found"),
    }
    assert -5 in await make_due(app, bot, telegram)
    await send_notices(app, bot)
    assert len(telegram.said_to(-30)) == 1
    assert subscribed(app) == {-2, -30, -5}


async def test_an_upgrade_moves_the_digest_and_a_kick_ends_it(app, bot, telegram):
    admin = admin_of(telegram, -1)
    await admin.say("/digest daily 12:00")
    await admin.post(migrate_to_chat_id=GROUP)
    await admin.settle()
    assert app.subscriptions.plan(Audience(GROUP)).schedule == (None, 720)
    was, kicked = {"status": "member", "user": admin.user}, {"status": "left", "user": admin.user}
    change = {"chat": chat_of(GROUP), "from": admin.user, "date": 1}
    await telegram.push(my_chat_member=change | {"old_chat_member": was, "new_chat_member": kicked})
    await admin.settle()
    assert not subscribed(app)


async def test_an_alert_takes_three_different_people_and_comes_once(
    app, bot, telegram, student, friend
):
    for chat, commands in {
        -1: ["/alerts on"],
        -2: ["/digest daily 12:00"],
        -3: ["/alerts on", "/follow KC"],
    }.items():
        for command in commands:
            await admin_of(telegram, chat).say(command)

    async def alerts():
        await send_notices(app, bot)
        return [call for call in telegram.sent if call.text.startswith("⚠️ Lotus Abacus")]

    for _ in range(3):
        await student.say("/review Lotus Abacus: the trays were filthy")
    await friend.say("/review Lotus Abacus: awful, I threw up all night after eating here")
    await telegram.person().say("/review Lotus Abacus: bland, but I never got sick here")
    assert not await alerts()
    await telegram.person().say("/review Lotus Abacus: gave me food poisoning, terrible")
    await alerts()
    [alert] = await alerts()
    assert (alert.chat, "3 different people" in alert.text) == (-1, True)


async def test_each_audience_has_its_own_menu(bot, telegram):
    await telegram.next(lambda call: call.parameters.get("scope", {}).get("chat_id") == OWNER)
    menus = {
        call.parameters["scope"]["type"]: {each["command"] for each in call.parameters["commands"]}
        for call in telegram.sent
        if call.method == "setMyCommands"
    }
    assert (
        menus["all_group_chats"]
        < menus["all_chat_administrators"]
        < menus["all_private_chats"]
        < menus["chat"]
    )
    assert "reports" in menus["chat"] - menus["all_private_chats"]
