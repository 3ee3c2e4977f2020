"""The connection to a Solr collection, and creating that collection."""

import io
import json
import logging
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlsplit

import pysolr
import requests
from requests.auth import HTTPBasicAuth

from retrieval.index import IndexUnavailable

CONFIGSET = "foodhunter-1"  # a changed schema needs a new name, as collections share it
SCHEMA_NAME = "foodhunter"
CONNECT_SECONDS = 2
QUICK_SECONDS = 5
CREATE_SECONDS = 60
URL_HELP = (
    "A Solr URL must look like http://localhost:8983/solr/reviews, "
    "with any password percent-encoded"
)

# pysolr logs people's queries, and a traceback for each failure that we report in a line.
_silent_log = logging.getLogger(f"{__name__}.pysolr")
_silent_log.setLevel(logging.CRITICAL)


class Refused(IndexUnavailable):
    """Solr answered with an error."""


class CollectionMissing(Refused):
    """Solr answered 404."""


class SolrServer:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:  # its own message can quote the password
            raise ValueError(URL_HELP) from None
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        context, _, self._name = parts.path.rstrip("/").rpartition("/")
        # An "@" in the path is the end of a password with a "/" in it: never show that URL.
        if parts.scheme not in ("http", "https") or not context or "@" in parts.path:
            raise ValueError(URL_HELP)
        self._root = origin + context
        self._url = f"{self._root}/{self._name}"
        self._session = requests.Session()
        self._session.hooks["response"].append(self._raise_refusal)
        if parts.username:  # kept out of the URL, and so out of every message
            self._session.auth = HTTPBasicAuth(
                unquote(parts.username).encode(),
                unquote(parts.password or "").encode(),
            )

    def client(self, seconds: float) -> pysolr.Solr:
        """A client that waits this long for each answer. Use it inside `reporting_failure`."""
        client = pysolr.Solr(self._url, timeout=(CONNECT_SECONDS, seconds), session=self._session)
        client.log = _silent_log
        return client

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError:
            raise IndexUnavailable(self._describe("the answer is not Solr's")) from None
        except (pysolr.SolrError, requests.RequestException) as error:
            cause: BaseException = error
            while deeper := cause.__cause__ or cause.__context__:
                if isinstance(cause, TimeoutError) or getattr(cause, "errno", None):
                    break
                cause = deeper
            raise IndexUnavailable(self._describe(cause)) from None

    def ensure_collection(self) -> None:
        """Create the collection if it is missing, and refuse one that is someone else's."""
        try:
            schema = self._get(f"{self._name}/schema/name")
        except CollectionMissing:
            self._create_collection()
            return
        if schema.get("name") != SCHEMA_NAME:
            cause = "the collection has another schema; name a new one and it will be created"
            raise IndexUnavailable(self._describe(cause))

    def close(self) -> None:
        self._session.close()

    def _create_collection(self) -> None:
        if self._get("admin/info/system").get("mode") == "solrcloud":
            self._upload_configset()
            config = {"collection.configName": CONFIGSET}
            # One shard, because each shard would score by its own word counts.
            self._admin("collections", action="CREATE", name=self._name, numShards="1", **config)
            return
        try:
            self._upload_configset()
        except Refused:
            self._make_configset_folder()
            self._upload_configset()
        self._admin("cores", action="CREATE", name=self._name, configSet=CONFIGSET)

    def _upload_configset(self) -> None:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as configset:
            for file in (files("retrieval.keyword") / "solr_config").iterdir():
                configset.writestr(file.name, file.read_bytes())
        self._session.put(
            f"{self._root.rpartition('/')[0]}/api/configsets/{CONFIGSET}",
            data=archive.getvalue(),
            headers={"Content-Type": "application/octet-stream"},
            timeout=(CONNECT_SECONDS, CREATE_SECONDS),
        )

    def _make_configset_folder(self) -> None:
        """Standalone Solr uploads only into a folder that exists, and has no call to make one.

        Creating a core makes its folder first, and leaves it when it finds no configuration.
        """
        name = f"foodhunter-setup-{uuid.uuid4().hex}"
        with suppress(Refused):
            self._admin("cores", action="CREATE", name=name, instanceDir=f"configsets/{CONFIGSET}")
        with suppress(Refused):
            self._admin("cores", action="UNLOAD", core=name)  # clears the failure from its status

    def _admin(self, handler: str, **params: str) -> None:
        timeout = (CONNECT_SECONDS, CREATE_SECONDS)
        self._session.get(f"{self._root}/admin/{handler}", params=params, timeout=timeout)

    def _get(self, path: str) -> Any:
        timeout = (CONNECT_SECONDS, QUICK_SECONDS)
        return json.loads(self._session.get(f"{self._root}/{path}", timeout=timeout).text)

    def _raise_refusal(self, response: requests.Response, **_: object) -> None:
        if not response.ok:
            try:
                reason = response.json()["error"]["msg"]
            except (ValueError, KeyError, TypeError):
                reason = response.reason
            error = CollectionMissing if response.status_code == HTTPStatus.NOT_FOUND else Refused
            raise error(self._describe(f"HTTP {response.status_code}, {reason}"))

    def _describe(self, cause: object) -> str:
        return f"Solr at {self._url}: {' '.join(str(cause).split())[:300]}"
