"""A summary's chart, sized for a phone.

No name is drawn in it. Names go in the caption, where Telegram has fonts for every script.
"""

import io
import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, tzinfo
from statistics import mean
from typing import TYPE_CHECKING

from bot.services.summarising import Remark, Summary
from bot.views.message import Attachment, View
from bot.views.wording import dotted, heading, period

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GREEN, RED, INK = "#1b9e77", "#d7452c", "#27408b"
MOST_POINTS = 10
_drawing = threading.Lock()  # matplotlib's font cache is not safe to share between threads


def chart(
    summary: Summary, days: int, stars: Sequence[tuple[float, int]], zone: tzinfo
) -> View | None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    dated = [(datetime.fromtimestamp(when, zone).date(), number) for when, number in stars]
    heights = [3.0] * bool(dated) + [1 + 0.45 * len(summary.topics)] * bool(summary.topics)
    if not heights:
        return None
    picture = io.BytesIO()
    with (
        _drawing,
        rc_context(
            {
                "font.size": 15,
                "figure.constrained_layout.h_pad": 0.15,
                "axes.spines.top": False,
                "axes.spines.right": False,
            }
        ),
    ):
        figure = Figure((6.4, sum(heights)), dpi=140, layout="constrained")
        panels = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if dated:
            _rating_over_time(panels[0], dated)
        if summary.topics:
            _topics(panels[-1], summary.topics)
        figure.savefig(picture, format="png")
    caption = dotted(heading(summary.scope[0]) if summary.scope else "<b>Campus</b>", period(days))
    return View(caption, attachment=Attachment("summary.png", picture.getvalue()))


def _rating_over_time(axes: "Axes", dated: Sequence[tuple[date, int]]) -> None:
    first, last = min(dated)[0].toordinal(), max(dated)[0].toordinal()
    step = (last - first) // MOST_POINTS + 1
    buckets = defaultdict(list)
    for day, number in dated:
        buckets[last - (last - day.toordinal()) // step * step].append(number)
    ends = sorted(buckets)
    means, most = [mean(buckets[end]) for end in ends], max(map(len, buckets.values()))
    axes.plot(ends, means, color=INK, linewidth=2)
    axes.scatter(ends, means, [30 + 170 * len(buckets[end]) / most for end in ends], INK, zorder=3)
    ticks = list(range(last, ends[0] - 1, -step * (1 + (last - ends[0]) // step // 4)))
    form = "%b %Y" if last - first > 300 else "%d %b"
    axes.set_xticks(ticks, [date.fromordinal(tick).strftime(form).lstrip("0") for tick in ticks])
    axes.set_yticks(range(1, 6), [f"{number}★" for number in range(1, 6)])
    axes.set_ylim(0.7, 5.3)
    axes.margins(x=0.08)
    axes.grid(axis="y", alpha=0.3)
    axes.set_title("Rating (larger dot, more people)", loc="left", fontsize=15, fontweight="bold")


def _topics(axes: "Axes", topics: Sequence[Remark]) -> None:
    names = [topic.about.capitalize() for topic in topics]
    pleased, upset = ([getattr(t.sides, side) for t in topics] for side in ("positive", "negative"))
    for counts, sign, colour in ((pleased, 1, GREEN), (upset, -1, RED)):
        bars = axes.barh(names, [sign * number for number in counts], color=colour)
        axes.bar_label(bars, [f"{number:,}" if number else "" for number in counts], padding=4)
    room = 0.2 * (max(pleased) + max(upset) or 1)
    axes.set_xlim(-max(upset) - room, max(pleased) + room)
    axes.axvline(0, color="grey", linewidth=1)
    axes.invert_yaxis()
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.set_title("People who complain ◀ ▶ praise", loc="left", fontsize=15, fontweight="bold")
