"""A TaskManager that the JobManager has given up goes on running, and must write nothing."""

import pytest

from generated import numbers
from harness import Cluster, jdbc_options, wait_until
from harness.process import HOST
from harness.relay import Relay
from sinks import sessions, sink

pytestmark = pytest.mark.core

AUDITED_TABLE = """
CREATE TABLE t (n bigint PRIMARY KEY);
CREATE TABLE writes (position serial, attempt int);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO writes (attempt) VALUES (right(current_setting('application_name'), 10)::int); RETURN NULL; END $$;
CREATE TRIGGER audit BEFORE INSERT ON t EXECUTE FUNCTION audit()
"""


def script(target, url=None):
    target.execute(AUDITED_TABLE)
    declared = sink(target, "n BIGINT, PRIMARY KEY (n) NOT ENFORCED", options={"url": url} if url else {})
    return numbers(rate=1000) + declared + "INSERT INTO sink SELECT * FROM numbers"


@pytest.fixture
def cluster(weir):
    """A TaskManager that is cut off does not notice within the test."""
    return Cluster(weir, "-D", "heartbeat.timeout=10min", "-D", "heartbeat.interval=50ms", taskmanagers=0)


@pytest.fixture
def to_jobmanager(weir, cluster):
    """The way of the first TaskManager."""
    with Relay(cluster.port) as relay:
        zombie = weir.start("taskmanager", "-m", f"{HOST}:{relay.port}")
        wait_until(lambda: " joined " in zombie.stderr and len(relay.links) > 1, "it to join", watch=[zombie])
        yield relay


def replace_taskmanager(cluster, relay, job):
    for link in relay.links:
        link.hang_up_on_server()
    cluster.add_taskmanager()
    cluster.wait_for_state(job, "RUNNING", restarts=1)


def test_the_zombie(cluster, to_jobmanager, target):
    job = cluster.submit(script(target))
    wait_until(lambda: target.count("writes"), "the first attempt's rows")
    replace_taskmanager(cluster, to_jobmanager, job)
    wait_until(lambda: target.count("writes WHERE attempt = 2") > 20, "the second attempt's rows")
    attempts = target.query("SELECT attempt FROM writes ORDER BY position")
    assert attempts == sorted(attempts)


def test_a_zombie_that_connects_late(cluster, to_jobmanager, target):
    """Its successor has come and gone, so nothing in the target could turn it away."""
    with Relay(target.port) as to_target:
        url = jdbc_options(target, "t")["url"].replace(f":{target.port}/", f":{to_target.port}/")
        for link in to_jobmanager.links:
            link.flowing.clear()
        job = cluster.submit(script(target, url))
        wait_until(lambda: any(b"sink:sink" in link.from_server for link in to_jobmanager.links), "the deployment")
        hooks = len(to_target.links)
        to_target.new_links_flow = False
        for link in to_jobmanager.links:
            link.flowing.set()
        [late] = wait_until(lambda: to_target.links[hooks:], "the writer's call")
        to_target.new_links_flow = True
        wait_until(lambda: cluster.status(job)["rows_read"], "rows that wait for the writer")

        replace_taskmanager(cluster, to_jobmanager, job)
        wait_until(lambda: target.count("writes"), "the second attempt's rows")
        cluster.call("cancel", job)
        wait_until(lambda: not sessions(target), "its sessions to end")
        late.flowing.set()
        wait_until(lambda: sessions(target), "the zombie's session")

        def heartbeats():
            return sum(link.from_client.count(b"weir") for link in to_jobmanager.links)

        goal = heartbeats() + 30
        wait_until(lambda: heartbeats() > goal, "the zombie to have had its chance")
        assert target.query("SELECT DISTINCT attempt FROM writes") == [(2,)]
