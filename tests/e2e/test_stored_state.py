"""State folders that releases wrote still open, and one that cannot be trusted is refused and left alone."""

import shutil

import pytest

from harness import Cluster, jdbc_options
from harness.weir import ROOT

# Each folder in tests/fixtures, and the last number that its suspended job had printed.
FIXTURES = {"state-1": 24}


def install(weir, name):
    cluster = Cluster(weir, taskmanagers=0)
    assert cluster.jobmanager.stop() == 0
    shutil.copytree(ROOT / "tests/fixtures" / name, cluster.state_dir, dirs_exist_ok=True)
    return cluster


@pytest.mark.parametrize("name", FIXTURES)
def test_stored_jobs_are_listed_and_go_on(weir, name):
    cluster = install(weir, name)
    cluster.start_jobmanager()
    worker = cluster.add_taskmanager()
    cluster.wait_for_state("suspended", "FINISHED")
    assert worker.stdout.split() == [f"+I[n={n}]" for n in range(FIXTURES[name] + 2, 401, 2)]
    assert [job["state"] for job in cluster.jobs()] == ["CANCELED", "CANCELED", "FINISHED", "FAILED", "FINISHED"]
    assert "zero" in cluster.status("failed")["error"]


@pytest.mark.parametrize(("place", "byte", "message"), [(-1, 0x55, "is damaged"), (16, 99, "a newer Weir wrote it")])
def test_an_unreadable_checkpoint_fails_its_job_and_stays(weir, place, byte, message):
    cluster = install(weir, "state-1")
    [folder] = [path.parent for path in cluster.state_dir.glob("jobs/*/record") if b"suspended" in path.read_bytes()]
    [checkpoint] = folder.glob("checkpoint-*")
    contents = bytearray(checkpoint.read_bytes())
    contents[place] = byte
    checkpoint.write_bytes(contents)
    cluster.start_jobmanager()
    assert message in cluster.wait_for_state("suspended", "FAILED")["error"]
    assert checkpoint.read_bytes() == contents


@pytest.mark.parametrize(("name", "expected"), [("appends", range(3, 8003)), ("held", range(1, 9001))])
def test_stored_jdbc_jobs_go_on(weir, target, name, expected):
    fixture = ROOT / "tests/fixtures/jdbc-state-1" / name
    shutil.copytree(fixture / "state", weir.directory / "state")
    target.execute((fixture / "database.sql").read_text())
    job = weir.call("run", fixture / "job.sql", "--state-dir", "state", env={"URL": jdbc_options(target, "t")["url"]})
    assert "resumed" in job.stderr
    assert target.query("SELECT * FROM t ORDER BY id") == [(n, n) for n in expected]
