"""examples/kafka-to-hive as it stands, from a real broker into a real metastore, with Spark as the judge."""

import contextlib
import os
import signal

import pytest
from confluent_kafka import KafkaException

from harness import Cluster, create_table, wait_until
from harness.weir import ROOT
from lake import HIVE, Lake, use_catalog

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/kafka-to-hive"
ARGUMENTS = [str(EXAMPLE / "kafka-to-hive.sql"), "--defaults", str(EXAMPLE / "sql-client-defaults.yaml"), "-p", "2"]
TOPIC = "erp.INVENTORY.PARTS"
PLANTS = ["上海", "a/b", "Ulm", None]


class Scenario:
    def __init__(self, weir, kafka, start, env):
        self.weir, self.kafka, self.start, self.env = weir, kafka, start, env
        self.sent = []

    def send(self):
        """Rows as Debezium's unwrap transform leaves them, and the tombstone of a delete."""
        numbers = range(len(self.sent), len(self.sent) + 500)
        rows = [{"ID": n, "NAME": f'part "{n}"', "PLANT": PLANTS[n % 4], "MASS": f"{n}.50"} for n in numbers]
        for partition in range(3):
            self.kafka.send(TOPIC, [*rows[partition::3], None], key='{"ID":0}', partition=partition)
        self.sent += [[str(row["ID"]), row["NAME"], row["PLANT"], row["MASS"]] for row in rows]

    def is_in(self, query):
        """Fails at once for a row that is there twice, or is wrong."""
        complete = True
        for table in ("parts_log", "parts_by_plant"):
            rows = sorted(query(f"SELECT id, name, plant, mass FROM ods.{table}"), key=lambda row: int(row[0]))
            assert len({row[0] for row in rows}) == len(rows)
            assert rows == [self.sent[int(row[0])] for row in rows]
            complete &= len(rows) == len(self.sent)
        return complete

    def arrive(self, *watch):
        def query(sql):
            return self.weir.run(self.start + sql, env=self.env).rows()

        wait_until(lambda: self.is_in(query), f"{len(self.sent)} rows", watch=watch)


@pytest.fixture(params=["local", "hdfs"])
def scenario(request, weir, kafka, metastore):
    def has_made_topic():
        with contextlib.suppress(KafkaException):  # while the last one is being deleted
            return kafka.create_topic(TOPIC, partitions=3)

    env = {"KAFKA_PORT": str(kafka.port), "HIVE_CONF_DIR": str(metastore.conf_dir)}
    location = ""
    if request.param == "hdfs":
        hdfs = request.getfixturevalue("hdfs")
        env |= hdfs.env
        location = f"LOCATION '{hdfs.new_folder()}/ods.db'"
    start = use_catalog(metastore.conf_dir)
    weir.run(start + HIVE + f"DROP DATABASE IF EXISTS ods CASCADE; CREATE DATABASE ods {location}")
    wait_until(has_made_topic, "the topic")
    yield Scenario(weir, kafka, start, env)
    kafka.delete_topic(TOPIC)


def test_a_script_that_is_killed_and_resumed(weir, scenario, spark):
    def start():
        return weir.start("run", *ARGUMENTS, "--state-dir", "state", env=scenario.env)

    scenario.send()
    job = start()
    wait_until(
        lambda: "parts_by_plant" in weir.run(scenario.start + "USE ods; SHOW TABLES").stdout, "the tables", watch=[job]
    )
    scenario.arrive(job)
    scenario.send()
    os.kill(job.taskmanager_pids()[0], signal.SIGKILL)
    scenario.arrive(job)
    scenario.send()
    job.kill()
    scenario.send()
    job = start()
    scenario.arrive(job)
    assert job.stop() == 0
    assert scenario.is_in(spark.query)
    assert len(spark.query("SHOW PARTITIONS ods.parts_by_plant")) == len(PLANTS)


def test_a_cluster_that_loses_its_processes(weir, scenario, spark):
    cluster = Cluster(weir, "-D", "heartbeat.timeout=3s", "-D", "heartbeat.interval=300ms")
    scenario.send()
    jobs = cluster.call("submit", *ARGUMENTS, "--detach", env=scenario.env).stdout.split()
    scenario.arrive()
    scenario.send()
    cluster.taskmanagers[0].kill()
    cluster.add_taskmanager()
    for job in jobs:
        cluster.wait_for_checkpoint(job)
    scenario.send()
    cluster.jobmanager.kill()
    cluster.start_jobmanager()
    scenario.send()
    scenario.arrive()
    for job in jobs:
        cluster.call("stop", job)
    assert scenario.is_in(spark.query)


def test_envelopes_keep_their_timestamps_and_decimals(weir, kafka, metastore, spark):
    """Debezium gives Oracle's DATE as milliseconds, and here a NUMBER as text."""
    lake, topic = Lake(weir, metastore), kafka.create_topic()
    row = {"ID": 1, "MASS": "-12345678901234567890.12345", "MADE": 1710037800123}
    source = {"connector": "oracle", "schema": "INVENTORY", "table": "PARTS", "scn": "2868546"}
    changes = [("c", None, row), ("u", row, row | {"MASS": "0.00001", "MADE": -1}), ("d", row, None)]
    kafka.send(topic, [*({"op": op, "before": a, "after": b, "source": source} for op, a, b in changes), None])
    image = "ROW<ID INT, MASS DECIMAL(25, 5), MADE BIGINT>"
    table = create_table(
        "s", f"op STRING, `after` {image}", kafka.options(topic), {"scan.bounded.mode": "latest-offset"}
    )
    lake.run(
        table
        + HIVE
        + "CREATE TABLE t (mass decimal(25,5), made timestamp) PARTITIONED BY (op string) STORED AS parquet;"
        "INSERT INTO t SELECT s.`after`.MASS, CAST(TO_TIMESTAMP_LTZ(s.`after`.MADE, 3) AS timestamp), op FROM s"
    )
    assert spark.query(f"SELECT * FROM {lake.name}.t ORDER BY op") == [
        [row["MASS"], "2024-03-10 02:30:00.123", "c"],
        [None, None, "d"],
        ["0.00001", "1969-12-31 23:59:59.999", "u"],
    ]
