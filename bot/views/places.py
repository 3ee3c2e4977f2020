"""Pages for browsing."""

import math
from collections import Counter
from datetime import tzinfo

from bot.services import quotes
from bot.services.browsing import Page, PlacePage, ReviewList, Selection, Standing
from bot.services.directory import Place
from bot.views.message import Article, Button, View, button, rows_of
from bot.views.wording import (
    COLOURS,
    bold,
    count,
    day,
    dotted,
    heading,
    lines,
    paging,
    plain,
    quoted,
    rating,
    shorten,
    stars,
    tag_line,
    tally,
)
from storage.schema import Review

TAG_BUTTONS = 6
BAR = 10
LONGEST_SHOWN = 700  # characters of a review in a list


def listing(canteen: Place | None, page: Page[Standing]) -> View:
    if not page.total:
        return View("There are no places yet. Send me a review, and add its place as you go.")
    rows = [
        dotted(
            bold(s.place.name, 60), count(s.stalls, "stall") if s.stalls else None, rating(s.score)
        )
        for s in page.items
    ]
    buttons = [
        button(f"{shorten(s.place.name, 28)} ›", "places", s.place.id, 0)
        if s.stalls
        else _open(s.place)
        for s in page.items
    ]
    keyboard = [*rows_of(buttons, 2), paging(page, "places", canteen.id if canteen else 0)]
    if canteen:
        keyboard.append([button("About the canteen", "place", canteen.id), _all_places()])
    return View(
        lines(f"Stalls in {bold(canteen.name)}" if canteen else "Places on campus", "", *rows),
        keyboard,
    )


def place(page: PlacePage, zone: tzinfo) -> View:
    place, most = page.standing.place, max(page.star_counts.values(), default=0)
    counts = Counter(page.star_counts)
    bars = [
        f"{n}★ {'█' * math.ceil(BAR * counts[n] / most):<{BAR}} {counts[n]}"
        for n in (range(5, 0, -1) if most else ())
    ]
    latest = [lines(_byline(review, zone), quoted(review.text, 240)) for review in page.latest]
    histogram = f"<pre>{lines(*bars)}</pre>" if bars else None
    text = "\n\n".join([lines(_facts(page), histogram, tag_line(page.tags[:TAG_BUTTONS])), *latest])

    tags = [
        button(
            f"{COLOURS[tag.sentiment]} {shorten(tag.label, 26)} ({tag.people})",
            "reviews",
            *Selection(place.id, 0, "label", tag.tag_id),
            0,
        )
        for tag in page.tags[:TAG_BUTTONS]
    ]
    more = [
        button("All reviews", "reviews", *Selection(place.id), 0),
        button("📊 Summary", "summary", place.id, 30, new_message=True),
    ]
    home = place.id if page.standing.stalls else place.canteen_id
    up = button("Stalls ›" if page.standing.stalls else "⤴ Canteen", "places", home, 0)
    return View(text, [*rows_of(tags, 2), more if most else [], [up if home else _all_places()]])


def article(page: PlacePage) -> Article:
    standing = page.standing
    text = lines(_facts(page), tag_line(page.tags[:TAG_BUTTONS]))
    return Article(shorten(standing.place.full_name, 100), rating(standing.score), text)


def namesakes(places: list[Place]) -> View:
    buttons = [[button(shorten(each.full_name, 60), "place", each.id)] for each in places[:20]]
    return View("Which one?", buttons)


def top(about: str, page: Page[Standing]) -> View:
    if not page.total:
        nothing = f"No place is praised for {bold(about)} yet. /ask looks further."
        return View(nothing if about else "There are no reviews yet. Be the first, with /review.")
    rows = [
        f"{n}. " + dotted(heading(s.place), tally(s.sides) if s.sides else rating(s.score))
        for n, s in enumerate(page.items, page.number * page.size + 1)
    ]
    title = f"Most praised for {bold(about)}" if about else "<b>Top places</b>"
    note = "<i>One vote a person. A few reviews count for less than many.</i>"
    keyboard = [*rows_of([_open(s.place) for s in page.items], 2), paging(page, "top", about)]
    return View(lines(title, "", *rows, "", note), keyboard)


def reviews(found: ReviewList, zone: tzinfo) -> View:
    page, selection = found.page, found.selection
    title = dotted(
        heading(found.place) if found.place else "<b>Campus</b>",
        found.about and plain(found.about),
        f"since {day(selection.start, zone)}" if selection.start else None,
        count(page.total, "review"),
    )
    blocks, flags = [], []
    for number, (review, place, tag) in enumerate(page.items, page.number * page.size + 1):
        elsewhere = plain(place.name, 60) if place != found.place else None
        words = (
            quotes.around(tag, review.text)
            if tag and len(review.text) > LONGEST_SHOWN
            else review.text
        )
        byline = dotted(_byline(review, zone), elsewhere, tag_line([tag] if tag else []))
        blocks.append(lines(f"{number}. {byline}", plain(words, LONGEST_SHOWN)))
        flags.append(button(f"🚩 Report {number}", "report", review.id))
    back = (
        button(f"⤴ {shorten(found.place.name, 40)}", "place", found.place.id)
        if found.place
        else None
    )
    keyboard = [paging(page, "reviews", *selection), flags, [back or _all_places()]]
    return View("\n\n".join([title, *blocks]), keyboard)


def _facts(page: PlacePage) -> str:
    place, score = page.standing.place, page.standing.score
    predicted = f"{score.predicted:,} with predicted stars" if score.predicted else None
    return lines(
        heading(place),
        dotted(rating(score), predicted),
        dotted(plain(", ".join(place.categories), 200), plain(", ".join(place.diet))) or None,
        place.hours
        and f"🕒 {'Open' if page.is_open else 'Closed'} now · {plain(place.hours, 200)}",
    )


def _byline(review: Review, zone: tzinfo) -> str:
    predicted = "" if review.author_stars else " (predicted)"
    return dotted(stars(review.stars) + predicted, day(review.written_at, zone))


def _open(place: Place) -> Button:
    return button(shorten(place.name, 30), "place", place.id)


def _all_places() -> Button:
    return button("⤴ All places", "places", 0, 0)
