"""Whatever happens to reviews, and wherever the process stops, search agrees with SQL."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from bot.app import App
from bot.services.reviewing import Source
from tests.conftest import exported, settings_for

DISHES = st.sampled_from(["laksa", "pizza", "waffle"])
PICK = st.integers(0, 99)


def test_indexes_agree_with_sql(models):
    class Campus(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder, self.messages = Path(tempfile.mkdtemp()), 0
            self.app = App(settings_for(self.folder), models)
            for name in ("Alpha", "Bravo", "Charlie"):
                self.app.editing.add(name, None)

        def places(self):
            return list(self.app.directory.current().places.values())

        def review(self, pick):
            rows = exported(self.app)
            return int(rows[pick % len(rows)]["id"])

        @rule(dish=DISHES, pick=PICK)
        def add(self, dish, pick):
            self.messages += 1
            place = self.places()[pick % len(self.places())]
            self.app.reviewing.publish(Source(7, 7, self.messages), f"Good {dish}.", place)

        @precondition(lambda self: exported(self.app))
        @rule(dish=DISHES, pick=PICK, action=st.sampled_from(["edit", "undo", "hide"]))
        def change(self, dish, pick, action):
            if action == "edit":
                self.app.reviewing.edit(7, self.review(pick), f"Hm. Cold {dish}.")
            elif action == "undo":
                self.app.reviewing.withdraw(7, self.review(pick))
            else:
                self.app.moderation.hide(self.review(pick))

        @precondition(lambda self: len(self.places()) > 1)
        @rule()
        def merge(self):
            self.app.editing.merge(*self.places()[:2])

        @rule(clean=st.booleans())
        def restart(self, clean):
            self.app.__exit__() if clean else self.app.database.close()
            self.app = App(settings_for(self.folder), models)

        @rule()
        def compare(self):
            indexer, rows = self.app.indexer, exported(self.app)
            indexer.current()
            for place in self.places():
                here = [row for row in rows if row["place"] == place.name]
                query = self.app.searcher.query("food", place.name)
                assert set(indexer.vectors.search(query, 999)) == {int(row["id"]) for row in here}
                assert self.app.profiles.score([place.id]).reviews == len(here)
                for dish in ("laksa", "pizza", "waffle"):
                    wanted = {int(row["id"]) for row in here if dish in row["text"]}
                    assert set(indexer.keywords.search(dish, 999, [place.id])) == wanted

        def teardown(self):
            self.compare()
            self.app.__exit__()
            shutil.rmtree(self.folder)

    run_state_machine_as_test(Campus, settings=settings(max_examples=20, stateful_step_count=20))
