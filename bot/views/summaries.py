"""Summaries, digests and alerts."""

from datetime import datetime
from functools import partial
from typing import Any

from bot.services.alerts import WINDOW, Trouble
from bot.services.browsing import Selection
from bot.services.directory import Place
from bot.services.hours import DAYS
from bot.services.ratings import LEAST_TO_COMPARE, Score
from bot.services.schedules import USAGE
from bot.services.subscriptions import Plan
from bot.services.summarising import Rated, Remark, Summary
from bot.views.message import Button, View, button, rows_of
from bot.views.wording import (
    bold,
    colour,
    count,
    dotted,
    fitted,
    heading,
    lines,
    period,
    plain,
    quoted,
    rating,
    shorten,
    tally,
)
from nlp.tags import TOPICS

NAME = 36  # characters of a name, where a line holds several
PLACES_IN_DIGEST = 12


def summary(summary: Summary, days: int) -> View:
    place_id = summary.scope[0].id if summary.scope else 0
    title = dotted(_scope(summary), period(days))
    others = [
        button(period(other).capitalize(), "summary", place_id, other)
        for other in (7, 30, 0)
        if other != days
    ]
    if not summary.score.reviews:
        return View(
            lines(title, "No reviews in this period." if days else "No reviews yet."), [others]
        )

    behind = partial(_behind, summary.part.start)
    topics = [
        behind(
            f"{colour(t.sides)} {t.about.capitalize()}",
            place_id,
            "topic",
            TOPICS.index(t.about),
        )
        for t in summary.topics
    ]
    dishes = [
        behind(f"{colour(d.sides)} {shorten(d.about, 24)}", d.place.id, "subject", d.tag_id)
        for d in (*summary.praised, *summary.criticised)
        if d.place
    ]
    named = dict.fromkeys(rated.place for rated in (*summary.movers, *summary.best, *summary.worst))
    stalls = [behind(shorten(place.name, 24), place.id) for place in named]
    everything = behind(f"All {count(summary.score.reviews, 'review')}", place_id)
    keyboard = [
        *rows_of(topics, 3),
        *rows_of(dishes, 2),
        *rows_of([*stalls, everything], 2),
        others,
    ]
    return View(_sections(summary, title), keyboard)


def digest(summary: Summary) -> View:
    busiest = sorted(summary.reviewed, key=lambda rated: -rated.score.reviews)
    named = [f"{plain(r.place.name, NAME)} ({r.score.reviews})" for r in busiest[:PLACES_IN_DIGEST]]
    more = f" and {len(busiest) - len(named)} more" if len(busiest) > len(named) else ""
    title = dotted(f"🗞 {_scope(summary)}", "since the last digest")
    buttons = [
        _behind(summary.part.start, shorten(r.place.name, 24), r.place.id) for r in busiest[:6]
    ]
    return View(
        _sections(summary, title, f"Reviewed: {', '.join(named)}{more}"), rows_of(buttons, 2)
    )


def alert(trouble: Trouble) -> View:
    text = lines(
        f"⚠️ {heading(trouble.place)}",
        f"{len(trouble.reports)} different people reported hygiene trouble or illness in the "
        f"{period(WINDOW.days)}. These are their words; nobody has checked them.",
        *(quoted(report, 200) for report in trouble.reports[:5]),
    )
    return View(text, [[_behind(trouble.since, "Read the reviews", trouble.place.id)]])


def plan(plan: Plan, zone: str) -> View:
    when = f"off. {USAGE}"
    if plan.schedule:
        weekday, minute = plan.schedule
        day = "day" if weekday is None else DAYS[weekday].capitalize()
        when = (
            f"every {day} at {minute // 60:02}:{minute % 60:02} ({zone}), if there are new reviews."
        )
    following = plain("; ".join(place.full_name for place in plan.follows), 2000)
    return View(
        lines(
            f"<b>Digest:</b> {when}",
            f"<b>Covers:</b> {following}. /unfollow drops a place."
            if following
            else "<b>Covers:</b> the whole campus. /follow narrows it to a canteen or stall.",
            f"<b>Hygiene alerts:</b> {'on' if plan.alerts else 'off. /alerts on starts them'}.",
        )
    )


def as_json(summary: Summary, days: int) -> dict[str, Any]:
    def score(score: Score) -> dict[str, Any]:
        mean = round(score.mean, 2) if score.people else None
        return {"rating": mean, "reviews": score.reviews, "predicted": score.predicted}

    def place(place: Place) -> dict[str, Any]:
        return {"name": place.name, "canteen": place.canteen}

    def remark(remark: Remark) -> dict[str, Any]:
        quote = remark.quote and remark.quote.text
        where = remark.place and place(remark.place)
        return {"about": remark.about, **remark.sides._asdict(), "quote": quote, "place": where}

    def rated(rated: Rated) -> dict[str, Any]:
        return place(rated.place) | score(rated.score) | {"change": round(rated.change, 2) or None}

    return {
        "place": place(summary.scope[0]) if summary.scope else None,
        "days": days or None,
        **score(summary.score),
        "before": summary.before and score(summary.before),
        "change": round(summary.change, 2) or None,
        **{k: list(map(remark, getattr(summary, k))) for k in ("topics", "praised", "criticised")},
        **{k: list(map(rated, getattr(summary, k))) for k in ("best", "worst", "movers")},
        "new": list(map(place, summary.new)),
        "surges": [surge._asdict() for surge in summary.surges],
    }


def _behind(
    start: datetime | None, label: str, place_id: int, by: str = "all", number: int = 0
) -> Button:
    """Open the reviews that a line has counted."""
    return button(label, "reviews", *Selection.of(place_id, start, by, number), 0, new_message=True)


def _sections(summary: Summary, title: str, reviewed: str | None = None) -> str:
    several = len(summary.reviewed) > 1
    new = ", ".join(plain(place.name, NAME) for place in summary.new[:4])
    new += f" and {len(summary.new) - 4} more" * (len(summary.new) > 4)
    news = [
        *map(_moved, summary.movers),
        *(
            f"⚠️ More complaints on {s.topic}: {s.people} people, up from {s.people_before}"
            for s in summary.surges
        ),
        f"🆕 First reviews: {new}" if new else None,
        _ranked("🏆 Best", summary.best),
        _ranked("🔻 Worst", summary.worst),
    ]
    topics = [_remark(bold(topic.about.capitalize()), topic, several) for topic in summary.topics]
    dishes = [
        _remark(f"{lead} {bold(dish.about, 40)}", dish, several)
        for lead, side in (("Praised:", summary.praised), ("Criticised:", summary.criticised))
        for dish in side
    ]
    blocks = (
        lines(title, *_headline(summary), reviewed),
        lines(*news),
        lines(*topics),
        lines(*dishes),
    )
    return fitted("\n\n".join(filter(None, blocks)))


def _headline(summary: Summary) -> tuple[str, str | None]:
    score, before = summary.score, summary.before
    predicted = f"{score.predicted:,}" if score.predicted else "none"
    now = f"{rating(score)} ({predicted} with predicted stars)"
    if before is None or not before.people:
        return now, "No reviews in the period before." if before else None
    if summary.change:
        trend = "📈 Up from" if summary.change > 0 else "📉 Down from"
    elif min(score.people, before.people) < LEAST_TO_COMPARE:
        trend = "Too few to compare with"
    else:
        trend = "No clear change from"
    return (
        now,
        f"{trend} ★ {before.mean:.1f} ({count(before.reviews, 'review')}) the period before.",
    )


def _moved(rated: Rated) -> str:
    score, arrow = rated.score, "📈" if rated.change > 0 else "📉"
    stars = f"★ {score.mean - rated.change:.1f} to {score.mean:.1f}"
    reviews = count(score.reviews, "review")
    return f"{arrow} {bold(rated.place.name, NAME)} went from {stars} ({reviews})"


def _ranked(title: str, places: list[Rated]) -> str | None:
    named = (
        f"{plain(r.place.name, NAME)} ★ {r.score.mean:.1f} ({r.score.reviews:,})" for r in places
    )
    return f"{title}: {', '.join(named)}" if places else None


def _remark(title: str, remark: Remark, say_where: bool) -> str:
    where = f" — {plain(remark.place.name, NAME)}" if say_where and remark.place else ""
    quote = remark.quote and f"{quoted(remark.quote.text, 170)}{where}"
    return lines(f"{colour(remark.sides)} {title}  {tally(remark.sides)}", quote)


def _scope(summary: Summary) -> str:
    if len(summary.scope) == 1:
        return heading(summary.scope[0])
    return bold(", ".join(place.name for place in summary.scope) or "Campus")
