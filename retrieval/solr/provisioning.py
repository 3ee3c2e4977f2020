"""Creates a collection, or a standalone core, with the configuration in `config/`."""

import io
import json
import uuid
import zipfile
from contextlib import suppress
from importlib.resources import files
from typing import Any

from retrieval.index import IndexUnavailable
from retrieval.solr.nodes import CollectionMissing, Nodes, Refused

CONFIGSET = "foodhunter-1"  # a changed schema needs a new name, as collections share it
SCHEMA_NAME = "foodhunter"
REPLICAS = 2  # at most, and one a node
READ_SECONDS = 5
CREATE_SECONDS = 60


def ensure_collection(nodes: Nodes) -> None:
    """Create the collection if it is missing, and refuse one that is someone else's."""
    try:
        schema = _get(nodes, f"{nodes.collection}/schema/name")
    except CollectionMissing:
        is_cloud = _get(nodes, "admin/info/system").get("mode") == "solrcloud"
        (_create_collection if is_cloud else _create_core)(nodes)
        return
    if schema.get("name") != SCHEMA_NAME:
        cause = "the collection has another schema; name a new one and it will be created"
        raise IndexUnavailable(nodes.describe(cause))


def _create_collection(nodes: Nodes) -> None:
    _upload_configset(nodes)
    live = _get(nodes, "admin/collections?action=CLUSTERSTATUS")["cluster"]["live_nodes"]
    # One shard, because each shard would score by its own word counts.
    layout = {"numShards": 1, "replicationFactor": min(len(live), REPLICAS)}
    config = {"collection.configName": CONFIGSET}
    _admin(nodes, "collections", action="CREATE", name=nodes.collection, **layout, **config)


def _create_core(nodes: Nodes) -> None:
    if nodes.several:  # each would get some of the writes
        raise IndexUnavailable(nodes.describe("it is standalone, and several URLs need SolrCloud"))
    try:
        _upload_configset(nodes)
    except Refused:
        _make_configset_folder(nodes)
        _upload_configset(nodes)
    _admin(nodes, "cores", action="CREATE", name=nodes.collection, configSet=CONFIGSET)


def _upload_configset(nodes: Nodes) -> None:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as configset:
        for file in (files("retrieval.solr") / "config").iterdir():
            configset.writestr(file.name, file.read_bytes())
    nodes.put(
        f"../api/configsets/{CONFIGSET}",
        data=archive.getvalue(),
        headers={"Content-Type": "application/octet-stream"},
        timeout=CREATE_SECONDS,
    )


def _make_configset_folder(nodes: Nodes) -> None:
    """Standalone Solr uploads only into a folder that exists, and has no call to make one.

    Creating a core makes its folder first, and leaves it when it finds no configuration.
    """
    name = f"foodhunter-setup-{uuid.uuid4().hex}"
    with suppress(Refused):
        _admin(nodes, "cores", action="CREATE", name=name, instanceDir=f"configsets/{CONFIGSET}")
    with suppress(Refused):
        _admin(nodes, "cores", action="UNLOAD", core=name)  # clears the failure from its status


def _admin(nodes: Nodes, handler: str, **params: str | int) -> None:
    nodes.get(f"admin/{handler}", params=params, timeout=CREATE_SECONDS)


def _get(nodes: Nodes, path: str) -> Any:
    return json.loads(nodes.get(path, timeout=READ_SECONDS).text)
