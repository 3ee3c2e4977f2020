"""One contract for every keyword index, then the faults that each can have."""

import base64
import logging
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from retrieval.index import Bookmark, IndexUnavailable
from retrieval.keyword.analysis import MAX_QUERY_TERMS, query_terms
from retrieval.keyword.embedded import EmbeddedIndex
from retrieval.keyword.solr import SolrIndex
from retrieval.solr import collection
from tests.services import HOST, free_port


class Row(NamedTuple):
    id: int
    place_id: int
    text: str


FIRST, SECOND, AFRESH = Bookmark("one", 1), Bookmark("one", 2), Bookmark("two", 0)
REVIEWS = [
    Row(0, 1, "The laksa is rich and spicy"),
    Row(1, 1, "Laksa, laksa, laksa!"),
    Row(2, 2, "Fried noodles and a long queue, but I'll be back for the chef's laksa"),
    Row(3, 3, "Crème brûlée at the university CAFÉ"),
    Row(4, 3, "海南鸡饭很好吃"),
    Row(5, 2, "Don't order the 鸡汤 or the 米饭"),
    Row(6, 2, "🙂"),
    Row(2**53 + 1, 2**40, "Not good"),
]
SECRET = "zqxjkvw7"


class Backend(NamedTuple):
    index: object
    connect: object  # another client of the same index
    files: object  # lists what it keeps on disk


@pytest.fixture(scope="module", params=["memory", "folder", "solr", "solr_cloud"])
def backend(request, tmp_path_factory):
    """Shared, because a collection takes seconds to create."""
    if request.param == "memory":
        index = EmbeddedIndex(None)
        backend = Backend(index, lambda: index, list)
    elif request.param == "folder":
        folder = tmp_path_factory.mktemp("keyword") / "index"
        backend = Backend(EmbeddedIndex(folder), lambda: EmbeddedIndex(folder), folder.iterdir)
    else:
        server = request.getfixturevalue(request.param)
        url = server.collection_url()
        files = partial(server.home.glob, f"{url.rpartition('/')[2]}*/data/*/*")
        backend = Backend(SolrIndex(url), lambda: SolrIndex(url), files)
    with closing(backend.index):
        assert backend.index.bookmark() is None
        assert backend.index.search("laksa", 5) == {}
        yield backend


@pytest.fixture
def index(backend):
    backend.index.rebuild(iter(REVIEWS), FIRST)
    return backend.index


class TestContract:
    def test_best_matches_come_first(self, index):
        assert index.bookmark() == FIRST
        assert list(index.search("laksa", 10)) == [1, 0, 2]
        assert list(index.search("laksa", 2)) == [1, 0]
        assert set(index.search("spicy noodles pizza", 10**12)) == {0, 2}
        assert index.search("laksa", 0) == {}

    def test_words_match_however_they_are_written(self, index):
        expected = {
            "NOODLE": [2],
            "creme brulee": [3],
            "ｃａｆｅ": [3],
            "universities": [3],
            "chef": [2],
            "dont": [5],
            "don\u2019t": [5],
            "ill": [],
            "鸡饭": [4, 5],
            "汤": [5],
            "not": [2**53 + 1],
            "the and": [],
        }
        assert {text: list(index.search(text, 10)) for text in expected} == expected

    def test_query_syntax_is_only_text(self, index):
        for text in ("laksa :)", '"laksa', "-laksa", "laksa AND x", "{!lucene}laksa\\", "laksa^x"):
            assert index.search(text, 10) == index.search("laksa", 10), text
        for text in ("", " ", "*:*", "id:bookmark", "_", "lak*", "\x00\ud800", "x" * 50_000):
            assert index.search(text, 10) == {}, text
        assert len(index.search("laksa " + " ".join(f"w{n}" for n in range(5000)), 10)) == 3

    def test_places_narrow_without_changing_scores(self, index):
        everywhere = index.search("laksa", 10)
        assert index.search("laksa", 1, {2, 3}) == pytest.approx({2: everywhere[2]})
        assert index.search("laksa", 10, range(5000)) == pytest.approx(everywhere)
        assert index.search("laksa", 10, []) == {}
        assert list(index.search("good", 10, [2**40])) == [2**53 + 1]

    def test_scores_are_the_same_on_every_backend(self, index):
        reference = EmbeddedIndex(None)
        reference.rebuild(REVIEWS, FIRST)
        for text in ("laksa", "spicy laksa laksa queue", "鸡饭 cafe"):
            assert index.search(text, 10) == pytest.approx(reference.search(text, 10), rel=1e-4)

    def test_an_update_can_be_replayed_and_other_clients_see_it(self, index, backend):
        other = backend.connect()
        for _ in range(2):
            index.update(iter([Row(1, 3, "prata"), Row(9, 1, "laksa")]), {0, 404}, SECOND)
            assert set(index.search("laksa", 10)) == {2, 9}
            assert list(index.search("prata", 10, [3])) == [1]
        assert other.bookmark() == SECOND
        assert set(other.search("laksa", 10)) == {2, 9}

    def test_an_update_from_another_epoch_is_refused(self, index):
        with pytest.raises(IndexUnavailable, match="rebuilt"):
            index.update([Row(9, 1, "prata")], [], AFRESH)
        assert (index.bookmark(), index.search("prata", 10)) == (FIRST, {})

    def test_searches_work_during_a_rebuild(self, index):
        def stream():
            for n in range(100, 2600):
                if n % 1000 == 0:
                    assert list(index.search("laksa", 10)) == [1, 0, 2]
                yield Row(n, 1, "prata")

        index.rebuild(stream(), AFRESH)
        assert index.bookmark() == AFRESH
        assert set(index.search("laksa prata", 5000)) == set(range(100, 2600))

    def test_an_interrupted_rebuild_never_looks_complete(self, index):
        def stream():
            yield from (Row(n, 1, "prata") for n in range(100, 1200))
            raise RuntimeError("the database went away")

        with pytest.raises(RuntimeError):
            index.rebuild(stream(), AFRESH)
        assert index.bookmark() in (FIRST, None)
        assert len(index.search("laksa", 10)) == 3
        index.rebuild([], AFRESH)
        assert (index.bookmark(), index.search("laksa prata", 10)) == (AFRESH, {})

    def test_searches_work_beside_updates(self, index):
        def write(n):
            index.update([Row(n, 1, "prata")], [], SECOND)
            assert n in index.search("prata", 100)

        with ThreadPoolExecutor(2) as pool:
            writes = [pool.submit(write, n) for n in range(100, 112)]
            while not all(future.done() for future in writes):
                assert index.bookmark() in (FIRST, SECOND)
                assert set(index.search("laksa", 10)) == {0, 1, 2}
        for future in writes:
            future.result()

    def test_a_rebuild_erases_dropped_words(self, index, backend):
        index.rebuild([*REVIEWS, Row(8, 1, SECRET)], FIRST)
        backend.connect().update([Row(9, 1, f"laksa {SECRET}")], [], SECOND)
        # Term dictionaries are compressed, so a search of their bytes would prove nothing.
        dictionaries = {file for file in backend.files() if file.suffix in (".term", ".tim")}
        assert dictionaries or not list(backend.files())
        index.rebuild(REVIEWS, AFRESH)
        assert dictionaries.isdisjoint(backend.files())
        assert not [file for file in backend.files() if SECRET.encode() in file.read_bytes()]
        assert set(index.search("laksa", 10)) == {0, 1, 2}

    def test_any_changes_leave_what_a_dictionary_would(self, backend):
        index = backend.index
        ids = st.integers(0, 5)
        texts = st.lists(st.sampled_from(["rice", "Eggs", "鸡饭"]) | st.text(), max_size=4)
        rows = st.builds(Row, ids, st.integers(1, 2), texts.map(" ".join))
        index.rebuild([], FIRST)
        model = {}

        @settings(max_examples=30, derandomize=True, deadline=None, database=None)
        @given(st.lists(rows, max_size=4), st.sets(ids), texts.map(" ".join))
        def check(entries, removed, query):
            index.update(entries, removed, SECOND)
            for id_ in removed:
                model.pop(id_, None)
            model.update({entry.id: entry for entry in entries})
            for text in (query, *(entry.text for entry in entries)):
                terms = set(query_terms(text))
                matching = {id_ for id_, row in model.items() if terms & set(query_terms(row.text))}
                found = index.search(text, 10)
                assert set(found) == matching
                assert list(found.values()) == sorted(found.values(), reverse=True)

        check()


def test_queries_are_capped():
    assert len(query_terms(" ".join(f"w{n}" for n in range(500)))) == MAX_QUERY_TERMS


def test_the_protocol_imports_no_backend():
    code = "import sys, retrieval.keyword; assert not {'pysolr', 'tantivy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def spoil(pattern):
    def damage(folder):
        for file in folder.glob(pattern):
            file.unlink()
            file.write_bytes(b"junk")

    return damage


def flip_a_bit(folder):
    [file] = folder.glob("*.fieldnorm")
    content = file.read_bytes()
    file.unlink()
    file.write_bytes(bytes([content[0] ^ 1]) + content[1:])


class TestEmbedded:
    @pytest.fixture
    def folder(self, tmp_path):
        EmbeddedIndex(tmp_path / "index").rebuild(REVIEWS, FIRST)
        return tmp_path / "index"

    @pytest.mark.parametrize(
        "damage", [shutil.rmtree, spoil("meta.json"), spoil("*.idx"), spoil("*"), flip_a_bit]
    )
    def test_a_damaged_folder_asks_for_a_rebuild(self, folder, damage):
        index = EmbeddedIndex(folder)
        damage(folder)
        assert index.bookmark() is None
        assert EmbeddedIndex(folder).bookmark() is None
        with pytest.raises(IndexUnavailable):
            index.update([Row(9, 1, "prata")], [], SECOND)
        index.rebuild(REVIEWS, SECOND)
        assert (index.bookmark(), list(index.search("laksa", 10))) == (SECOND, [1, 0, 2])
        assert len(list(folder.glob("*.idx"))) == 1

    def test_a_folder_that_cannot_be_made_is_unavailable(self, tmp_path):
        (tmp_path / "file").touch()
        with pytest.raises(IndexUnavailable):
            EmbeddedIndex(tmp_path / "file" / "index").rebuild(REVIEWS, FIRST)

    def test_processes_take_turns_and_leave_no_files_behind(self, folder):
        code = """
import sys, pathlib, types
from retrieval.index import Bookmark
from retrieval.keyword.embedded import EmbeddedIndex
index = EmbeddedIndex(pathlib.Path(sys.argv[1]))
for n in range(int(sys.argv[2]), int(sys.argv[2]) + 25):
    index.update([types.SimpleNamespace(id=n, place_id=1, text="prata")], [], Bookmark("one", 2))
"""
        index = EmbeddedIndex(folder)
        command, root = [sys.executable, "-c", code, folder], Path(__file__).parents[2]
        writers = [subprocess.Popen([*command, first], cwd=root) for first in ("100", "200")]
        while any(writer.poll() is None for writer in writers):
            assert index.bookmark() in (FIRST, SECOND)
            time.sleep(0.005)
        assert [writer.wait() for writer in writers] == [0, 0]
        assert index.bookmark() == SECOND
        assert len(index.search("prata", 100)) == 50
        assert len(list(folder.glob("*.idx"))) <= 8


@pytest.fixture
def impostor():
    """An HTTP server that gives every request the same answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.authorization = self.headers["Authorization"]
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    with HTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def causes(index):
    """The message with which each operation fails."""
    for operation in (
        index.bookmark,
        lambda: index.search("laksa", 10),
        lambda: index.update(REVIEWS, [], SECOND),
        lambda: index.rebuild(REVIEWS, FIRST),
    ):
        with pytest.raises(IndexUnavailable) as failure:
            operation()
        assert "\n" not in str(failure.value)
        yield str(failure.value)


class TestSolr:
    @pytest.mark.parametrize("mode", ["solr", "solr_cloud"])
    def test_a_vanished_collection_is_made_again(self, request, mode):
        server = request.getfixturevalue(mode)
        url = server.collection_url()
        index, name = SolrIndex(url), url.rpartition("/")[2]
        index.rebuild(REVIEWS, FIRST)
        drop = f"collections?action=DELETE&name={name}"
        if not server.cloud:
            drop = f"cores?action=UNLOAD&core={name}&deleteInstanceDir=true"
        requests.get(f"{server.url}/admin/{drop}", timeout=60).raise_for_status()
        with pytest.raises(IndexUnavailable):
            index.search("laksa", 10)
        with pytest.raises(IndexUnavailable):
            index.update([Row(9, 1, "prata")], [], SECOND)
        assert index.bookmark() is None
        index.rebuild(REVIEWS, SECOND)
        assert list(index.search("laksa", 10)) == [1, 0, 2]

    def test_it_works_again_after_a_restart(self, solr):
        index = SolrIndex(solr.collection_url())
        index.rebuild(REVIEWS, FIRST)
        index.update([Row(9, 1, "prata")], [], SECOND)
        solr.stop()
        try:
            assert all("refused" in cause for cause in causes(index))
        finally:
            solr.start()
        # Solr answers before it has loaded every core.
        loading = retry_if_exception_type(IndexUnavailable)
        patiently = Retrying(retry=loading, wait=wait_fixed(0.2), stop=stop_after_delay(120))
        assert (patiently(index.bookmark), list(index.search("prata", 10))) == (SECOND, [9])

    def test_what_is_not_ours_is_left_alone(self, solr):
        def default_configset():
            files = sorted((solr.home / "configsets/_default").rglob("*.*"))
            return {file: file.read_bytes() for file in files}

        before, url = default_configset(), solr.collection_url()
        create = {"action": "CREATE", "name": url.rpartition("/")[2], "configSet": "_default"}
        requests.get(f"{solr.url}/admin/cores", create, timeout=60).raise_for_status()
        requests.post(f"{url}/update?commit=true", json=[{"id": "theirs"}], timeout=60)
        with pytest.raises(IndexUnavailable, match="another schema"):
            SolrIndex(url).rebuild(REVIEWS, FIRST)
        SolrIndex(solr.collection_url()).rebuild(REVIEWS, FIRST)
        assert requests.get(f"{url}/select?q=*:*", timeout=60).json()["response"]["numFound"] == 1
        assert default_configset() == before
        assert requests.get(f"{solr.url}/admin/cores", timeout=60).json()["initFailures"] == {}

    @pytest.mark.parametrize(
        ("status", "body", "cause"),
        [
            (401, b"<html>\nno</html>", "HTTP 401"),
            (500, b'{"error": {"msg": "disk\\nfull"}}', "disk full"),
            (200, b"<html>Sign in</html>", "not Solr's"),
            (200, b'{"response": ', "not Solr's"),
        ],
    )
    def test_a_bad_answer_is_one_line_with_no_password(self, impostor, caplog, status, body, cause):
        impostor.status, impostor.body = status, body
        caplog.set_level(logging.DEBUG)
        index = SolrIndex(f"http://bot:s3cret%2F@{HOST}:{impostor.server_port}/solr/reviews")
        for message in causes(index):
            assert cause in message
            assert "s3cret" not in message + caplog.text
        assert impostor.authorization == "Basic " + base64.b64encode(b"bot:s3cret/").decode()

    def test_a_silent_server_times_out(self, monkeypatch):
        monkeypatch.setattr(collection, "QUICK_SECONDS", 0.1)
        with socket.create_server((HOST, 0)) as silent:
            index = SolrIndex(f"http://{HOST}:{silent.getsockname()[1]}/solr/reviews")
            with pytest.raises(IndexUnavailable, match="timed out"):
                index.search("laksa", 10)

    @pytest.mark.parametrize(
        "url",
        [
            "{address}/solr/reviews",
            "http://bot:s3cret@{address}/solr",
            "http://bot:s3cret/x@{address}/solr/reviews",
            "http://bot:[s3cret]@{address}/solr/reviews",
        ],
    )
    def test_a_malformed_url_is_refused_without_showing_it(self, url):
        with pytest.raises(ValueError, match="must look like") as failure:
            SolrIndex(url.format(address=f"{HOST}:{free_port()}"))
        assert "s3cret" not in str(failure.value)
