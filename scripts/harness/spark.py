"""Apache Spark as an independent reader and writer of Hive tables, on the jars that `install_java spark` fetches."""

import contextlib
import json
import shutil
import socket
import tempfile
from pathlib import Path
from typing import Self

from .metastore import JAVA, Metastore
from .process import HOST, Process, free_port
from .waiting import wait_until
from .weir import ROOT, Values


class Spark:
    """Runs inside a `with` block. It cannot speak to a metastore of version 4."""

    process: Process

    def __init__(self, metastore: Metastore, zone: str = "UTC") -> None:
        self._metastore, self._zone, self._port = metastore, zone, free_port()
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        settings = {
            "master": "local[1]",
            "app.name": "weir",
            "ui.enabled": "false",
            "driver.host": HOST,
            "driver.bindAddress": HOST,
            "hadoop.hive.metastore.uris": self._metastore.uri,
            "hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
            "sql.warehouse.dir": f"file:{self._metastore.warehouse}",
            "sql.shuffle.partitions": "1",
            "sql.codegen.wholeStage": "false",
            "sql.hive.filesourcePartitionFileCacheSize": "0",
            "sql.hive.metastorePartitionPruning": "false",
        }
        with contextlib.ExitStack() as undo:
            directory = Path(tempfile.mkdtemp(prefix="weir-spark-"))
            undo.callback(shutil.rmtree, directory)
            settings["hadoop.hive.exec.scratchdir"] = f"{directory}/scratch"
            command = [*JAVA, "-Xmx700m", f"-Djava.io.tmpdir={directory}", "-cp", f"{ROOT}/build-servers/spark/*"]
            command += [f"-Dspark.{key}={value}" for key, value in settings.items()]
            command += [str(Path(__file__).with_name("SparkQueries.java")), HOST, str(self._port)]
            self.process = Process(
                command, directory, env={"TZ": self._zone, "SPARK_LOCAL_IP": HOST, "LC_ALL": "C.UTF-8"}
            )
            undo.callback(self.process.kill)
            wait_until(lambda: "listening" in self.process.stdout, "Spark", timeout=240, watch=[self.process])
            self._cleanup = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def query(self, sql: str) -> list[Values]:
        """Any one statement. Each value is cast to text."""
        with socket.create_connection((HOST, self._port), timeout=240) as connection:
            connection.sendall(sql.encode())
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as reply:
                answer = json.loads(reply.read() or json.dumps({"error": self.process.describe()}))
        if "error" in answer:
            raise AssertionError(f"Spark failed at {sql}: {answer['error']}")
        return list(answer["rows"])

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.query(statement)
