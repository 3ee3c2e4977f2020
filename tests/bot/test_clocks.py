from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Refusal
from bot.services import hours
from bot.services.schedules import Schedule

BERLIN = ZoneInfo("Europe/Berlin")
MONDAY = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "day", "hour", "is_open"),
    [
        ("Mon-Fri 07:30-20:00; Sat 8am-2pm", 4, 19.9, True),
        ("Mon-Fri 07:30-20:00; Sat 8am-2pm", 5, 14, False),
        ("Mon-Fri 07:30-20:00; Sat 8am-2pm", 6, 12, False),
        ("Sun 18:00-02:00", 0, 1, True),
        ("Sun 18:00-02:00", 6, 1, False),
        ("Mo,We 0800-1100, 1700-2100", 2, 18, True),
        ("Mo,We 0800-1100, 1700-2100", 2, 12, False),
        ("Daily 9am to 5pm; Sunday closed", 6, 12, False),
        ("Weekends 10:00–midnight", 5, 23.5, True),
        ("08:00-20:00", 3, 9, True),
        ("24/7", 2, 3, True),
    ],
)
def test_opening_hours(written, day, hour, is_open):
    assert hours.is_open(written, MONDAY + timedelta(day, hours=hour)) == is_open


@pytest.mark.parametrize(
    "written",
    ["lunchtime", "Mon-Fri", "9-5", "5-9pm", "25:00-26:00", "Mon 8am-8pm; closed Sat; Sun 9am-1pm"],
)
def test_unclear_hours_are_refused(written):
    with pytest.raises(ValueError, match="unclear"):
        hours.parse(written)


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        ("daily 12:00", (None, 720)),
        ("Weekly on Monday at 9am", (0, 540)),
        ("daily 6.30 pm", (None, 1110)),
    ],
)
def test_schedules_as_people_type_them(text, schedule):
    assert Schedule.parse(text) == schedule


@pytest.mark.parametrize(
    "text", ["daily", "weekly 09:00", "daily 25:00", "hourly 10:00", "daily 9:60"]
)
def test_other_schedules_are_refused(text):
    with pytest.raises(Refusal):
        Schedule.parse(text)


@given(st.integers(0, 1439), st.sampled_from(["2026-03-26", "2026-10-22"]))
def test_a_daily_digest_comes_once_a_day_across_daylight_saving(minute, start):
    due, days = datetime.fromisoformat(start).replace(tzinfo=BERLIN), []
    for _ in range(7):
        due = Schedule(None, minute).next_after(due, BERLIN)
        local = due.astimezone(BERLIN)
        assert local.hour * 60 + local.minute in (minute, minute + 60)
        days.append(local.toordinal())
    assert days == list(range(days[0], days[0] + 7))
