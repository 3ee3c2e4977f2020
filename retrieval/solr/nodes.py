"""HTTP to whichever of a Solr's nodes answers."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from retrieval.index import IndexUnavailable

CONNECT_SECONDS = 2
URL_HELP = (
    "A Solr URL must look like http://localhost:8983/solr/reviews, "
    "with any password percent-encoded"
)


class Refused(IndexUnavailable):
    """Solr answered with an error."""


class CollectionMissing(Refused):
    """Solr answered 404."""


class _Node(NamedTuple):
    root: str  # has no password, so no message has
    collection: str
    auth: HTTPBasicAuth | None


class Nodes(requests.Session):
    """Takes paths from Solr's root, and keeps to one node until it fails."""

    def __init__(self, urls: str, suffix: str = "") -> None:
        """Take one collection's URL on each node, with commas between."""
        super().__init__()
        self._nodes = [_parse(url.strip()) for url in urls.split(",")]
        if len({node.collection for node in self._nodes}) > 1:
            raise ValueError("Every Solr URL must name the same collection")
        self.collection, self.several = self._nodes[0].collection + suffix, len(self._nodes) > 1
        self._preferred = self._nodes[0]

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        options["timeout"] = CONNECT_SECONDS, options["timeout"]
        failures: list[IndexUnavailable] = []
        for node in sorted(self._nodes, key=lambda node: node is not self._preferred):
            try:
                options["auth"] = node.auth
                response = super().request(method, urljoin(node.root, url), **options)
            except requests.RequestException as error:
                failures.append(IndexUnavailable(self.describe(_root_cause(error), node)))
                continue
            if response.status_code == HTTPStatus.OK:
                self._preferred = node
                return response
            missing = response.status_code == HTTPStatus.NOT_FOUND
            kind = CollectionMissing if missing else Refused
            failures.append(kind(self.describe(_reason(response), node)))
        # What a live node said tells more than another's silence.
        raise max(failures, key=lambda failure: isinstance(failure, Refused))

    @contextmanager
    def expecting_json(self) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError:
            raise IndexUnavailable(self.describe("the answer is not Solr's")) from None

    def describe(self, cause: object, node: _Node | None = None) -> str:
        url = (node or self._preferred).root + self.collection
        return f"Solr at {url}: {' '.join(str(cause).split())[:300]}"


def _parse(url: str) -> _Node:
    try:
        parts = urlsplit(url)
    except ValueError:  # its own message can quote the password
        raise ValueError(URL_HELP) from None
    context, _, collection = parts.path.rstrip("/").rpartition("/")
    # An "@" in the path is the end of a password with a "/" in it: never show that URL.
    if parts.scheme not in ("http", "https") or not context or "@" in parts.path:
        raise ValueError(URL_HELP)
    auth = None
    if parts.username:
        auth = HTTPBasicAuth(
            unquote(parts.username).encode(), unquote(parts.password or "").encode()
        )
    return _Node(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{context}/", collection, auth)


def _root_cause(error: BaseException) -> BaseException:
    while deeper := error.__cause__ or error.__context__:
        if isinstance(error, TimeoutError) or getattr(error, "errno", None):
            break
        error = deeper
    return error


def _reason(response: requests.Response) -> str:
    try:
        reason = response.json()["error"]["msg"]
    except (ValueError, KeyError, TypeError):
        reason = response.reason
    return f"HTTP {response.status_code}, {reason}"
