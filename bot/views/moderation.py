"""The owners' queue."""

from bot.services.browsing import Page
from bot.services.directory import Place
from bot.services.moderation import Case
from bot.views.message import View, button
from bot.views.wording import count, dotted, heading, lines, paging, plain, stars
from storage.schema import Status


def queue(page: Page[Case | Place]) -> View:
    """One item a page: a reported review, or a place that a student added."""
    hidden = [button("Hidden reviews", "hidden", 0)]
    if not page.total:
        return View("Nothing is waiting for you.", [hidden])
    [item] = page.items
    if isinstance(item, Place):
        text = lines(
            f"A student added {heading(item)} (#{item.id}). Confirm it, or:",
            f"<code>/rename #{item.id} -&gt; Right name</code>",
            f"<code>/merge #{item.id} -&gt; Known place</code>",
            f"<code>/removeplace #{item.id}</code>",
        )
        actions = [button("✅ Confirm", "confirm", item.id)]
    else:
        text = lines(f"🚩 {count(item.reports, 'report')}", _review(item))
        actions = [button("Hide", "hide", item.review.id), button("Keep", "keep", item.review.id)]
        if item.review.author_id:
            actions.append(button("Ban author", "ban", item.review.id))
    return View(
        lines(f"<b>{page.total} waiting</b>", "", text), [actions, paging(page, "queue"), hidden]
    )


def hidden(page: Page[Case]) -> View:
    back = [button("⤴ Queue", "queue", 0)]
    if not page.total:
        return View("No review is hidden.", [back])
    [case] = page.items
    banned = case.review.status == Status.BANNED
    undo = button(
        *(("Lift the author's ban", "unban") if banned else ("Restore", "restore")), case.review.id
    )
    return View(
        lines(f"<b>{page.total} hidden</b>", "", _review(case)),
        [[undo], paging(page, "hidden"), back],
    )


def new_report(owner_id: int) -> View:
    return View(
        "🚩 A review has been reported.", [[button("Open the queue", "queue", 0)]], to=owner_id
    )


def _review(case: Case) -> str:
    byline = dotted(f"Review #{case.review.id}", heading(case.place), stars(case.review.stars))
    return lines(byline, plain(case.review.text, 3500))
