"""One contract for both vector indexes, then campuses that keep theirs in Solr."""

import threading
from concurrent.futures import wait
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

from bot.app import App
from bot.errors import Refusal
from bot.services import following
from bot.services.reviewing import Source
from bot.settings import load_settings
from retrieval.index import Bookmark, IndexUnavailable
from retrieval.keyword.solr import SolrIndex
from retrieval.query import Query, Wish
from retrieval.records import DIMENSIONS, SENTENCE, TOPICS, VECTOR_SCALE
from retrieval.vectors.codes import encode
from retrieval.vectors.embedded import EmbeddedVectors
from retrieval.vectors.solr import SolrVectors
from tests.conftest import NOWHERE, add_reviews, settings_for
from tests.processes import eventually
from tests.services import two_solr_nodes

FIRST, SECOND, AFRESH = Bookmark("one", 1), Bookmark("one", 2), Bookmark("two", 0)
PRAISE, COMPLAINTS, EITHER = Wish(1, 0, 0), Wish(0, 1, 0), Wish(0, 0, 1)
LAKSA, PIZZA, KOPI, SECRET = range(4)


class Row(NamedTuple):
    id: int
    place_id: int
    sentences: bytes | None


def meaning(dish, seed=None):
    """A dish's own direction or, given a seed, one near it."""
    vector = np.random.default_rng(dish).normal(size=DIMENSIONS)
    if seed is not None:
        vector += 0.05 * np.random.default_rng([dish, seed, 1]).normal(size=DIMENSIONS)
    return vector / np.linalg.norm(vector)


def review(id_, place_id, *dishes, side=None):
    sentences = np.zeros(len(dishes), SENTENCE)
    sentences["vector"] = [np.rint(VECTOR_SCALE * meaning(dish, id_)) for dish in dishes]
    if side:
        sentences[side][:, 0] = 90
    return Row(id_, place_id, sentences.tobytes())


def about(dish, wish=EITHER, places=None):
    return Query("", "", lambda: [meaning(dish)] * 2, wish, np.zeros(TOPICS), places=places)


def found(index, dish, limit=100, **how):
    return sorted(index.search(about(dish, **how), limit))


REVIEWS = [
    review(0, 1, LAKSA),
    review(1, 1, PIZZA, KOPI),
    review(2, 2, KOPI, LAKSA),
    Row(3, 2, None),
    review(2**53 + 1, 2**40, PIZZA),
]


class Backend(NamedTuple):
    index: object
    reopen: object
    files: object  # lists what it keeps on disk


@pytest.fixture(scope="module", params=["faiss", "solr", "solr_cloud"])
def backend(request, tmp_path_factory):
    """Shared, because a collection takes seconds to create."""
    if request.param == "faiss":
        folder = tmp_path_factory.mktemp("vectors")
        connect, files = partial(EmbeddedVectors, folder / "vectors.npz"), folder.iterdir
    else:
        server = request.getfixturevalue(request.param)
        url = server.collection_url()
        connect = partial(SolrVectors, url)
        files = partial(server.home.glob, f"{url.rpartition('/')[2]}_vectors*/data/*/*")
    with closing(connect()) as index:
        assert (index.bookmark(), found(index, LAKSA)) == (None, [])
        yield Backend(index, connect, files)


@pytest.fixture
def index(backend):
    backend.index.rebuild(iter(REVIEWS), FIRST)
    return backend.index


class TestContract:
    def test_the_nearest_sentences_give_their_reviews_once(self, index):
        assert index.bookmark() == FIRST
        assert found(index, LAKSA, 2) == [0, 2]
        assert found(index, PIZZA, 2) == [1, 2**53 + 1]
        assert found(index, KOPI, 10**12) == [0, 1, 2, 2**53 + 1]

    def test_places_narrow_before_the_nearest_are_taken(self, index):
        assert found(index, LAKSA, 1, places={2**40}) == [2**53 + 1]
        assert found(index, LAKSA, 1, places=range(2, 5000)) == [2]
        assert found(index, LAKSA, places=[]) == []

    @pytest.mark.parametrize(
        ("crowd", "lone", "wish"),
        [("praise", "complaint", COMPLAINTS), ("complaint", "praise", PRAISE)],
    )
    def test_a_lone_voice_is_found_in_a_crowd_of_the_other_side(self, index, crowd, lone, wish):
        rows = [review(n, 1, PIZZA, side=lone if n == 700 else crowd) for n in range(10, 1500)]
        index.update([*rows, review(9, 2, PIZZA, side=lone)], [], SECOND)
        assert {9, 700} <= set(found(index, PIZZA, 10, wish=wish))
        assert found(index, PIZZA, 1, wish=wish, places=[1]) == [700]

    def test_a_centroid_points_at_what_is_said(self, index):
        assert index.centroid(2**40) @ meaning(PIZZA) > 0.7
        signs = np.where(np.frombuffer(REVIEWS[1].sentences, SENTENCE)["vector"] > 0, 1, -1)
        index.update([], [0], SECOND)
        assert index.centroid(1) == pytest.approx(signs.sum(0) / np.linalg.norm(signs.sum(0)))
        assert index.centroid(404).tolist() == [0] * DIMENSIONS

    def test_an_update_can_be_replayed_and_outlasts_its_client(self, index, backend):
        for _ in range(2):
            index.update(iter([review(1, 3, LAKSA), review(9, 1, KOPI)]), {0, 404}, SECOND)
            assert found(index, KOPI, places=[1]) == [9]  # both old sentences of 1 are gone
            assert found(index, LAKSA, 2) == [1, 2]
        index.close()
        other = backend.reopen()
        assert (other.bookmark(), found(other, LAKSA, 2)) == (SECOND, [1, 2])

    def test_an_update_from_another_epoch_is_refused(self, index):
        with pytest.raises(IndexUnavailable, match="rebuilt"):
            index.update([review(9, 9, KOPI)], [], AFRESH)
        assert (index.bookmark(), found(index, KOPI, places=[9])) == (FIRST, [])

    def test_an_interrupted_rebuild_answers_and_never_looks_complete(self, index):
        def stream():
            yield from (review(n, 9, KOPI) for n in range(100, 1200))
            assert found(index, LAKSA, 2) == [0, 2]
            raise RuntimeError("the database went away")

        with pytest.raises(RuntimeError):
            index.rebuild(stream(), AFRESH)
        assert index.bookmark() in (FIRST, None)
        index.rebuild([], AFRESH)
        assert (index.bookmark(), found(index, KOPI)) == (AFRESH, [])

    def test_a_rebuild_erases_dropped_sentences(self, index, backend):
        secret = review(8, 1, SECRET)
        code = encode([secret]).codes[0]
        forms = code.tobytes(), code.tobytes().hex().encode(), np.unpackbits(code).tobytes()

        def traces():
            return [f for f in backend.files() if any(form in f.read_bytes() for form in forms)]

        index.rebuild([*REVIEWS, secret], FIRST)
        assert traces()
        index.rebuild(REVIEWS, AFRESH)
        assert not traces()


def on_solr(folder, url, models, **settings):
    return App(settings_for(folder, solr_url=url, vectors="solr", **settings), models)


def quotes(app, question):
    return [each.quote.text for each in app.answering.answer(question).suggestions]


def test_solr_vectors_need_a_solr(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FOODHUNTER_VECTORS", "solr")
    with pytest.raises(Refusal, match="VECTORS is wrong: solr needs FOODHUNTER_SOLR_URL"):
        load_settings()


def test_rankings_agree_on_the_sample_campus(app, models, solr):
    questions = (
        "good chicken rice",
        "soggy noodles",
        "cheap lunch",
        "is Mala Midterm clean?",
        "kopi",
    )
    with on_solr(app.settings.data_dir, solr.collection_url(), models) as other:
        for question in questions:
            ours, theirs = (each.searcher.results(question, None, 3) for each in (app, other))
            for kind, key in (("reviews", "id"), ("places", "name")):
                assert [hit[key] for hit in ours[kind]] == [hit[key] for hit in theirs[kind]]


class TestOutages:
    @pytest.fixture
    def campus(self, tmp_path, models, solr, monkeypatch):
        monkeypatch.setattr(following, "RETRY_SECONDS", 0)
        with on_solr(tmp_path, solr.collection_url(), models) as app:
            add_reviews(app, {"place": "Taco Van", "text": "crisp tortillas"})
            app.indexer.current()
            yield app

    def break_down(self, patch, kind, *methods):
        def fail(*_):
            raise IndexUnavailable("Down")

        for method in methods:
            patch.setattr(kind, method, fail)

    def test_keywords_answer_alone_and_vectors_catch_up(self, campus):
        with pytest.MonkeyPatch.context() as patch:
            self.break_down(patch, SolrVectors, "bookmark", "search", "centroid")
            add_reviews(campus, {"place": "Bakery", "text": "divine baklava"})
            assert quotes(campus, "baklava") == ["divine baklava"]
        campus.indexer.start().result()
        assert len(campus.indexer.vectors.search(about(KOPI), 9)) == 2
        assert all(listing.centroid.any() for listing in campus.profiles.catalogue.listings)

    def test_an_index_that_only_refuses_writes_still_answers(self, campus, monkeypatch):
        for kind in (SolrIndex, SolrVectors):
            self.break_down(monkeypatch, kind, "update")
        add_reviews(campus, {"place": "Bakery", "text": "divine baklava"})
        assert (quotes(campus, "tortillas"), campus.indexer.trouble) == (
            ["crisp tortillas"],
            "Down",
        )

    def test_without_solr_reviews_are_taken_and_questions_are_told_so(self, tmp_path, models):
        with on_solr(tmp_path, f"{NOWHERE}/solr/reviews", models) as app:
            place = app.editing.add("Taco Van", None)
            app.reviewing.publish(Source(7, 7, 1), "crisp tortillas", place)
            with pytest.raises(Refusal, match="unavailable for a moment"):
                app.answering.answer("who has good tortillas?")
            assert app.browsing.top("", 0).items[0].score.reviews == 1


class TestWorkers:
    @pytest.fixture(params=["sqlite", "postgres"])
    def workers(self, request, tmp_path, models, solr):
        address = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
        worker = partial(on_solr, tmp_path, solr.collection_url(), models, database_url=address)
        with worker() as first, worker() as second:
            place = first.editing.add("Taco Van", None)
            self.id = first.reviewing.publish(Source(7, 7, 1), "Crisp tortillas.", place).review.id
            yield first, second

    def test_two_that_start_at_once_rebuild_once(self, workers, monkeypatch):
        rebuilds, rebuild = [], SolrVectors.rebuild
        monkeypatch.setattr(SolrVectors, "rebuild", lambda *given: rebuilds.append(rebuild(*given)))
        for started in [worker.indexer.start() for worker in workers]:
            started.result()
        assert (len(rebuilds), [worker.indexer.trouble for worker in workers]) == (1, [None, None])

    def test_a_slow_one_cannot_undo_a_quick_one(self, workers, monkeypatch):
        slow, quick = workers
        slow.indexer.current()
        has_read, may_write, update = threading.Event(), threading.Event(), SolrIndex.update

        def dawdle(*given):
            has_read.set()
            may_write.wait(60)
            update(slow.indexer.keywords, *given)

        monkeypatch.setattr(slow.indexer.keywords, "update", dawdle)
        slow.reviewing.edit(7, self.id, "Soggy nachos.")
        work = [slow.indexer.start()]
        assert has_read.wait(60)
        quick.reviewing.edit(7, self.id, "Divine baklava.")
        work.append(quick.indexer.start())
        wait(work[1:], 1.5)  # time enough to overtake, if it could
        may_write.set()
        for each in work:
            each.result()
        keywords = quick.indexer.keywords
        assert keywords.bookmark().revision == quick.database.position().revision
        assert (list(keywords.search("baklava", 9)), keywords.search("nachos", 9)) == (
            [self.id],
            {},
        )


async def test_a_cloud_outlives_its_leader(tmp_path, models):
    with two_solr_nodes() as cloud, on_solr(tmp_path, cloud.urls("reviews"), models) as app:
        add_reviews(app, {"place": "Taco Van", "text": "crisp tortillas"})
        app.indexer.current()
        leader = cloud.leader("reviews_vectors")
        cloud.nodes.sort(key=lambda node: node is not leader)
        dead_first = SolrVectors(cloud.urls("reviews"))
        leader.kill()
        assert len(found(dead_first, KOPI)) == 1
        assert quotes(app, "tortillas") == ["crisp tortillas"]
        add_reviews(app, {"place": "Bakery", "text": "divine baklava"})
        await eventually(lambda: app.indexer.start().result() or not app.indexer.trouble)
        assert len(found(dead_first, KOPI)) == 2
        assert app.indexer.keywords.search("baklava", 1)


def test_several_urls_must_be_one_cloud(solr):
    url = solr.collection_url()
    with pytest.raises(ValueError, match="same collection"):
        SolrVectors(f"{url},{url}_other")
    with pytest.raises(IndexUnavailable, match="need SolrCloud"):
        SolrVectors(f"{NOWHERE}/solr/{url.rpartition('/')[2]}, {url}").bookmark()
