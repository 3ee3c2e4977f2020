"""/places, /place, /top and /summary."""

from collections.abc import Iterator

from bot.errors import Refusal
from bot.handlers.turn import Turn
from bot.services.browsing import Selection
from bot.views import charts, summaries
from bot.views import places as views
from bot.views.message import Reply, View

LONGEST_DISH = 48  # bytes, since it rides on the paging buttons


def places(turn: Turn) -> View:
    canteen = turn.app.directory.current().find(turn.text) if turn.text else None
    return places_page(turn, canteen.id if canteen else 0, 0)


def places_page(turn: Turn, canteen_id: int, page: int) -> View:
    canteen = turn.app.directory.current()[canteen_id] if canteen_id else None
    stalls = turn.app.browsing.places(canteen_id or None, page)
    return (
        views.listing(canteen, stalls)
        if stalls.total or not canteen
        else place_page(turn, canteen_id)
    )


def place(turn: Turn) -> View:
    if not turn.text:
        return places(turn)
    directory = turn.app.directory.current()
    named = directory.called(turn.text)
    return (
        views.namesakes(named) if len(named) > 1 else place_page(turn, directory.find(turn.text).id)
    )


def place_page(turn: Turn, place_id: int) -> View:
    return views.place(turn.app.browsing.place(place_id), turn.app.settings.zone)


def top(turn: Turn) -> View:
    about = " ".join(turn.text.replace(":", " ").split())
    if len(about.encode()) > LONGEST_DISH:
        raise Refusal("/top takes one dish or topic, as in /top laksa. For anything longer, /ask.")
    return top_page(turn, about, 0)


def top_page(turn: Turn, about: str, page: int) -> View:
    return views.top(about, turn.app.browsing.top(about, page))


def reviews(turn: Turn, place_id: int, since: int, by: str, number: int, page: int) -> View:
    found = turn.app.browsing.reviews(Selection(place_id, since, by, number), page)
    return views.reviews(found, turn.app.settings.zone)


def summary(turn: Turn) -> Iterator[Reply]:
    place, days = turn.app.summarising.requested(turn.text)
    return summary_page(turn, place.id if place else 0, days)


def summary_page(turn: Turn, place_id: int, days: int) -> Iterator[Reply]:
    summarising = turn.app.summarising
    found = summarising.last_days(
        turn.app.directory.current()[place_id] if place_id else None, days
    )
    yield summaries.summary(found, days)
    if chart := charts.chart(
        found, days, summarising.stars_over_time(found), turn.app.settings.zone
    ):
        yield chart
