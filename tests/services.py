"""Real Solr, PostgreSQL and spaCy pipelines for the tests, from conda-forge. Servers use loopback.

A pytest plugin. `python -m tests.services solr` also runs a Solr by itself, for benchmarks.
"""

import argparse
import asyncio
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs
import psycopg
import pytest
import requests
from filelock import FileLock

HOST = "127.0.0.1"
IS_ROOT = os.geteuid() == 0
QUICK_JAVA = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"
START_SECONDS = 180
STOP_SECONDS = 30
ZOOKEEPER_OFFSET = 1000  # SolrCloud's own ZooKeeper listens this far above Solr


def installed(package, version, alone=False):
    """The folder that holds a conda-forge package, which is fetched on first use."""
    # PostgreSQL refuses to run as root, and no other user can read root's own cache.
    cache_path = platformdirs.site_cache_path if IS_ROOT else platformdirs.user_cache_path
    cache = cache_path("foodhunter-tests", ensure_exists=True)
    prefix = cache / f"{package}-{version}"
    with FileLock(cache / f"{package}.lock"):
        if not (prefix / "complete").exists():
            asyncio.run(_install(f"{package} {version}.*", prefix, alone))
            (prefix / "complete").touch()
    return prefix


async def _install(spec, prefix, alone):
    import rattler  # only a first run needs it

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=machine)
    if alone:  # rattler needs a Python to lay out a Python package, but none of its other needs
        records = [
            r
            for r in records
            if spec.lower().startswith(f"{r.name.normalized} ") or r.name.normalized == "python"
        ]
    await rattler.install(records, prefix, show_progress=False)


def free_port(and_above=0):
    """A free port, with another one free `and_above` it if asked."""
    while True:
        with socket.socket() as first, socket.socket() as second:
            first.bind((HOST, 0))
            port = first.getsockname()[1]
            with suppress(OSError, OverflowError):
                second.bind((HOST, port + and_above if and_above else 0))
                return port


class Server:
    """One child process with a temporary folder. Both last for a `with` block."""

    stop_signal = signal.SIGTERM

    def __init__(self, port):
        self.port = port
        self.folder = Path(tempfile.mkdtemp(prefix="foodhunter-")).resolve()
        self._process = None

    def __enter__(self):
        try:
            self._prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        """Start on the same port and data as before, and wait until the server answers."""
        if self._process is not None:
            return
        log = self.folder / "console.log"
        with log.open("w") as output:
            self._process = self._launch(
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()}")
            time.sleep(0.1)

    def kill(self):
        self.stop(signal.SIGKILL)

    def stop(self, how=None):
        process, self._process = self._process, None
        if process is not None:
            process.send_signal(how or self.stop_signal)
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


class ZooKeeper(Server):
    """Apart from the Solr nodes, so that any of them can be killed. Solr's jars include it."""

    def __init__(self):
        self._prefix = installed("apache-solr", "10")
        super().__init__(free_port())

    def _prepare(self):
        settings = {"dataDir": self.folder, "clientPortAddress": HOST, "clientPort": self.port}
        settings |= {"admin.enableServer": "false", "maxSessionTimeout": 15_000}
        (self.folder / "zoo.cfg").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))

    def _launch(self, **streams):
        server = self._prefix / "libexec/apache-solr/server"
        jars = f"{server}/solr-webapp/webapp/WEB-INF/lib/*:{server}/lib/ext/*"
        command = [self._prefix / "lib/jvm/bin/java", "-Xmx128m", *QUICK_JAVA.split(), "-cp", jars]
        command += ["org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg"]
        return subprocess.Popen(command, **streams)

    def _is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Solr(Server):
    def __init__(self, cloud=False, benchmark=False, zookeeper=None):
        self._prefix = installed("apache-solr", "10")
        super().__init__(free_port(and_above=ZOOKEEPER_OFFSET))
        self.cloud = cloud
        self.home = self.folder / "home"
        self.url = f"http://{HOST}:{self.port}/solr"
        self._benchmark, self._zookeeper = benchmark, zookeeper

    def collection_url(self):
        """The URL of a collection that does not exist yet."""
        return f"{self.url}/reviews_{uuid.uuid4().hex}"

    def _prepare(self):
        shutil.copytree(self._prefix / "libexec/apache-solr/server/solr", self.home)

    def _launch(self, **streams):
        environment = {
            "PATH": os.environ["PATH"],
            "SOLR_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "SOLR_HOST_BIND": HOST,
            "SOLR_HOST_ADVERTISE": HOST,
            "SOLR_ZOOKEEPER_EMBEDDED_HOST": HOST,
            "SOLR_LOGS_DIR": str(self.folder / "logs"),
            "SOLR_PID_DIR": str(self.folder),
            "TMPDIR": str(self.folder),
            "SOLR_OPTS": "-DSTOP.PORT=-1",  # a signal stops it, so it needs no second port
            "SOLR_HEAP": "1g",
        }
        if not self._benchmark:  # favour a quick start over speed later
            environment |= {"SOLR_HEAP": "256m", "GC_TUNE": QUICK_JAVA}
        if self._zookeeper:
            environment["ZK_HOST"] = f"{HOST}:{self._zookeeper.port}"
        # In the foreground the script becomes the Java process. --force lets root run it.
        command = [self._prefix / "bin/solr", "start", "--foreground", "--force"]
        command += ["--port", str(self.port), "--solr-home", self.home]
        command += [] if self.cloud else ["--user-managed"]
        return subprocess.Popen(command, env=environment, **streams)

    def _is_ready(self):
        try:
            status = requests.get(f"{self.url}/admin/info/system", timeout=5).status_code
        except requests.RequestException:
            return False
        return status in (200, 401)


class Cluster(NamedTuple):
    """The nodes of one SolrCloud."""

    nodes: list[Solr]

    def urls(self, collection):
        return ",".join(f"{node.url}/{collection}" for node in self.nodes)

    def leader(self, collection):
        """The node that takes the collection's writes, and so the worst one to lose."""
        status = f"{self.nodes[0].url}/admin/collections?action=CLUSTERSTATUS"
        state = requests.get(status, timeout=60).json()["cluster"]["collections"][collection]
        [url] = [
            r["base_url"] for r in state["shards"]["shard1"]["replicas"].values() if r.get("leader")
        ]
        return next(node for node in self.nodes if node.url == url)


@contextmanager
def two_solr_nodes(benchmark=False):
    with (
        ZooKeeper() as zookeeper,
        Solr(True, benchmark, zookeeper) as first,
        Solr(True, benchmark, zookeeper) as second,
    ):
        yield Cluster([first, second])


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for clients to leave

    def __init__(self):
        self._bin = installed("postgresql", "18") / "bin"
        super().__init__(free_port())
        self._data = self.folder / "data"
        self._account = {"user": "nobody"} if IS_ROOT else {}
        # A password, because whoever else uses this machine can reach loopback too.
        self._password = uuid.uuid4().hex
        self._address = f"postgres:{self._password}@{HOST}:{self.port}"

    def new_database(self):
        """The SQLAlchemy URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://{self._address}/{name}"

    def _prepare(self):
        password_file = self.folder / "password"
        password_file.write_text(self._password)
        if IS_ROOT:
            shutil.chown(self.folder, **self._account)
            shutil.chown(password_file, **self._account)
        command = [self._bin / "initdb", "--pgdata", self._data, "--username=postgres"]
        command += ["--auth=scram-sha-256", "--pwfile", password_file]
        command += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        command += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        subprocess.run(
            command, cwd=self.folder, stdout=subprocess.DEVNULL, check=True, **self._account
        )

    def _launch(self, **streams):
        command = [self._bin / "postgres", "-D", self._data, f"--port={self.port}"]
        command += [f"--listen_addresses={HOST}", "--unix_socket_directories=", "--fsync=off"]
        return subprocess.Popen(command, **streams, **self._account)

    def _is_ready(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def _connect(self):
        return psycopg.connect(f"postgresql://{self._address}/postgres", autocommit=True)


@pytest.fixture(scope="session")
def solr():
    with Solr() as server:
        yield server


@pytest.fixture(scope="session")
def solr_cloud():
    with Solr(cloud=True) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def spacy_pipeline():
    def folder(name):
        prefix = installed(f"spacy-model-{name}", "3.8", alone=True)
        return str(next(prefix.glob(f"lib/python*/site-packages/{name}/{name}-*")))

    return folder


def main():
    parser = argparse.ArgumentParser(description="Run a temporary Solr until interrupted.")
    parser.add_argument("service", choices=["solr", "solr-cloud"])
    cloud = parser.parse_args().service == "solr-cloud"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Solr(cloud, benchmark=True) as server:
        print(server.url, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
