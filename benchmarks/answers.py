"""How often the bot's first place is right, and how often it rightly names none.

python benchmarks/answers.py [--show]
"""

import json
import sys
from pathlib import Path

from bot.sample import sample_campus
from bot.settings import load_settings

QUERIES = Path(__file__).with_name("data") / "sample-queries.jsonl"


def main() -> None:
    results: dict[str, list[bool]] = {"first place is right": [], "names none": []}
    shown = []
    with sample_campus(load_settings()) as app:
        for row in map(json.loads, QUERIES.read_bytes().splitlines()):
            named = [each.place.name for each in app.answering.answer(row["query"]).suggestions]
            wanted = row["relevant_places"]
            right = bool(named) and named[0] in wanted if wanted else not named
            results["first place is right" if wanted else "names none"].append(right)
            shown += [name in wanted for name in named if wanted]
            if "--show" in sys.argv and not right:
                print(f"{row['query']}: {named}, wanted {wanted}")
    for name, marks in (results | {"places shown that are right": shown}).items():
        print(f"{name}: {sum(marks)} of {len(marks)}")


if __name__ == "__main__":
    main()
