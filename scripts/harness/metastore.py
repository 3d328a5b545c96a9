"""A throw-away Hive metastore on Derby, from the jars that `install_java` in scripts/lib/setup.sh fetches."""

import contextlib
import shutil
import tempfile
from pathlib import Path
from typing import Self

from .hdfs import write_site
from .process import HOST, Process, free_port
from .waiting import wait_until
from .weir import ROOT

# Spark comes with the whole of Hive 2.3's metastore.
_JARS = {2: "spark", 3: "metastore-3", 4: "metastore-4"}
_OPENED = ["java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar"]
JAVA = [
    "java",
    "-XX:-UsePerfData",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    *(f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in _OPENED),
]


class Metastore:
    """Runs inside a `with` block. `conf_dir` has the hive-site.xml for its clients."""

    process: Process

    def __init__(self, version: int = 3) -> None:
        self.version, self.port = version, free_port()
        self.uri = f"thrift://{HOST}:{self.port}"
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as undo:
            self.directory = Path(tempfile.mkdtemp(prefix="weir-metastore-"))
            undo.callback(shutil.rmtree, self.directory)
            self.warehouse = self.directory / "warehouse"
            self.conf_dir = self.directory / "client"
            write_site(self.conf_dir / "hive-site.xml", {"hive.metastore.uris": self.uri})
            write_site(self.directory / "server/hive-site.xml", self._settings())
            self._launch()
            undo.callback(self.kill)
            self._wait()
            self._cleanup = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def kill(self) -> None:
        self.process.kill()

    def start(self) -> None:
        """Again, with the same address and contents."""
        self._launch()
        self._wait()

    def _settings(self) -> dict[str, str]:
        settings = {
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{self.directory}/derby;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": f"file:{self.warehouse}",
            "hive.metastore.try.direct.sql": "false",
            "hive.hmshandler.retry.attempts": "1",
        }
        # Its defaults are classes of Hive's query engine.
        standalone = {
            "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
        }
        return settings if self.version == 2 else settings | standalone

    def _launch(self) -> None:
        path = f"{self.directory}/server:{ROOT}/build-servers/{_JARS[self.version]}/*"
        source = Path(__file__).with_name("LoopbackMetastore.java")
        arguments = [str(self.version), HOST, str(self.port)]
        self.process = Process(
            [*JAVA, "-Xmx384m", "-cp", path, source, *arguments], self.directory, env={"LC_ALL": "C.UTF-8"}
        )

    def _wait(self) -> None:
        wait_until(lambda: "listening" in self.process.stdout, "the metastore", timeout=240, watch=[self.process])
