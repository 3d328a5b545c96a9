"""A standalone cluster, through `submit`, `list`, `status` and `cancel`."""

import contextlib
import os
import random
import re
import socket
import struct

import pytest

from generated import DISCARD, ENDLESS, OFTEN, PRINT, numbers
from harness import Cluster, free_port, wait_until
from harness.process import HOST
from peers import say

pytestmark = pytest.mark.core


def named(name, script=ENDLESS):
    return f"SET 'pipeline.name' = '{name}';\n{OFTEN}{script}"


def test_a_jobs_life(cluster):
    job = cluster.submit(named("first"), "-p", "4")
    assert re.fullmatch("[0-9a-f]{32}", job)
    cluster.wait_for_checkpoint(job)
    status = cluster.status(job)
    expected = {"id": job, "name": "first", "state": "RUNNING", "parallelism": 4, "restarts": 0, "error": None}
    assert {key: status[key] for key in expected} == expected
    assert (status["checkpoints"]["failed"], status["taskmanagers"]) == (0, 2)
    assert cluster.status("first")["id"] == cluster.status(job[:6])["id"] == job
    assert re.search(rf"{job} \| first +\| RUNNING", cluster.call("list").stdout)
    assert "Did you mean 'first'?" in cluster.call("status", "frist", status=2).stderr

    cluster.call("cancel", "first")
    assert [(each["id"], each["state"]) for each in cluster.jobs()] == [(job, "CANCELED")]
    cluster.wait_for_state(cluster.submit(ENDLESS, "-p", "4"), "RUNNING")


def test_detaching_prints_one_id_for_each_job(cluster):
    script = cluster.weir.script(ENDLESS + "INSERT INTO nowhere VALUES (1); INSERT INTO nowhere SELECT -n FROM numbers")
    printed = cluster.weir.call("submit", script, "-d", env={"WEIR_JOBMANAGER": cluster.address}).stdout
    assert printed == "".join(f"{job['id']}\n" for job in cluster.jobs())
    assert len(printed.split()) == 3


def test_a_job_waits_for_slots_and_says_so(weir):
    cluster = Cluster(weir, taskmanagers=1)
    client = weir.start("submit", weir.script(numbers(100) + "SELECT * FROM numbers"), "-m", cluster.address, "-p", "3")
    wait_until(
        lambda: "waiting for slots: needs 3, and 2 free" in client.stderr, "the client to say why", watch=[client]
    )
    [status] = cluster.jobs()
    assert (status["state"], "slots" in status["waiting"]) == ("CREATED", True)
    cluster.add_taskmanager()
    client.check(0)
    assert client.stdout.endswith("100 rows\n")


def test_a_taskmanager_waits_for_its_jobmanager(weir):
    cluster = Cluster(weir, taskmanagers=0)
    assert cluster.jobmanager.stop() == 0
    assert "could not reach a JobManager" in cluster.call("list", "-D", "client.timeout=200ms", status=1).stderr
    weir.start("taskmanager", "-m", f"{HOST}:{free_port()},{cluster.address}")
    cluster.start_jobmanager()
    cluster.wait_for_state(cluster.submit(ENDLESS), "RUNNING")


def test_rebalancing_across_processes_keeps_every_row(cluster):
    script = numbers(20_000).replace("WITH (", "WITH ('scan.parallelism' = '3',") + PRINT
    cluster.call("submit", cluster.weir.script(script + "INSERT INTO screen SELECT * FROM numbers"), "-p", "4")
    lines = [line.split("> ") for worker in cluster.taskmanagers for line in worker.stdout.splitlines()]
    assert {writer for writer, _ in lines} == {"1", "2", "3", "4"}
    assert sorted(int(row[3:-1]) for _, row in lines) == list(range(1, 20_001))


def test_a_failure_that_no_retry_cures_is_final_and_outlasts_the_jobmanager(cluster):
    job = cluster.submit(numbers(9) + DISCARD + "INSERT INTO nowhere SELECT 1 / (n - 3) FROM numbers")
    status = cluster.wait_for_state(job, "FAILED")
    assert (status["restarts"], "zero" in status["error"]) == (0, True)
    assert "it has ended as FAILED" in cluster.call("cancel", job, status=1).stderr
    cluster.jobmanager.kill()
    cluster.start_jobmanager()
    assert cluster.status(job)["error"] == status["error"]


def test_a_job_that_may_not_restart_fails_with_its_taskmanager(cluster):
    job = cluster.submit("SET 'restart-strategy' = 'none';" + ENDLESS, "-p", "4")
    cluster.wait_for_state(job, "RUNNING")
    cluster.taskmanagers[0].kill()
    assert "TaskManager" in cluster.wait_for_state(job, "FAILED")["error"]


def test_a_query_ends_with_its_client_and_does_not_restart(cluster):
    def start_query():
        script = cluster.weir.script(numbers(rate=100) + "SELECT * FROM numbers")
        client = cluster.weir.start("submit", script, "-m", cluster.address, "--output", "json", "-p", "4")
        wait_until(client.changes, "rows", watch=[client])
        return client, cluster.jobs()[-1]["id"]

    client, job = start_query()
    client.kill()
    cluster.wait_for_state(job, "CANCELED")
    client, job = start_query()
    cluster.taskmanagers[0].kill()
    client.check(1)
    assert cluster.status(job)["restarts"] == 0


def test_three_private_checkpoints_are_kept(cluster):
    job = cluster.submit(named("kept"))
    wait_until(lambda: cluster.status(job)["checkpoints"]["completed"] > 5, "some checkpoints")
    assert cluster.jobmanager.stop() == 0
    files = list((cluster.state_dir / "jobs" / job).iterdir())
    assert sorted(file.name.partition("-")[0] for file in files) == ["checkpoint"] * 3 + ["record"]
    assert {os.stat(file).st_mode & 0o777 for file in files} == {0o600}
    cluster.start_jobmanager()
    cluster.wait_for_state(job, "RUNNING")


GARBAGE = {
    "http": (socket.socket.sendall, b"GET / HTTP/1.1\r\nHost: weir\r\n\r\n" * 20),
    "noise": (socket.socket.sendall, random.Random(1).randbytes(100_000)),
    "no message": (say, b"\0\5hello"),
    "empty frames": (say, b"\1\0" * 5 + b"\0\0"),
    "a terabyte": (say, b"\2" + struct.pack(">Q", 1 << 40)),
}


@pytest.mark.parametrize("kind", GARBAGE)
def test_garbage_closes_its_connection_and_nothing_else(weir, kind):
    cluster = Cluster(weir, taskmanagers=1)
    data_port = free_port()
    cluster.add_taskmanager("--listen", f"{HOST}:{data_port}")
    job = cluster.submit(named("calm", ENDLESS.replace("WITH (", "WITH ('scan.parallelism' = '1',", 1)), "-p", "4")
    cluster.wait_for_state(job, "RUNNING")
    for port in (cluster.port, data_port):
        with socket.create_connection((HOST, port), timeout=60) as peer, contextlib.suppress(ConnectionError):
            send, garbage = GARBAGE[kind]
            send(peer, garbage)
            while peer.recv(4096):  # a time-out here fails the test
                pass
    cluster.wait_for_checkpoint(job)
    assert cluster.status(job)["restarts"] == 0
