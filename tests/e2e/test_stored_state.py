"""State folders that releases wrote still open, and one that cannot be trusted is refused and left alone."""

import resource
import shutil

import pytest

from catalogs import use_catalog
from folders import put, stored
from generated import ENDLESS, OFTEN, PRINT, ids, numbers, printed
from harness import Cluster, StandbyCluster, jdbc_options, wait_until, wait_until_equal
from harness.weir import ROOT
from sinks import sink
from syncing import prepare, wait_for_log_phase

# Each folder in tests/fixtures, and the last number that its suspended job had printed.
FIXTURES = {"state-1": 24, "state-2": 22, "state-3": 22}
# The same of the job in savepoint-1.weir and state-url-1.sql.
LAST_BEFORE_SAVEPOINT = 28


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


def test_a_stored_script_goes_on_within_its_file_and_leaves_its_catalog_alone(weir, my):
    fixture = ROOT / "tests/fixtures/script-state-1"
    weir.run(use_catalog(my) + "CREATE TABLE old (n INT)")
    shutil.copytree(fixture / "state", weir.directory / "state")
    (weir.directory / "in").mkdir()
    for name, start in [("a", 1), ("b", 2_000_001)]:
        (weir.directory / "in" / name).write_text("".join(f"{n}\n" for n in range(start, start + 2_000_000)))
    job = weir.call("run", fixture / "job.sql", "--state-dir", "state", env={"URL": jdbc_options(my, "")["url"]})
    assert printed([job]) == list(range(75_000, 4_000_001, 1000))
    assert my.query("SELECT table_name FROM metadata_table WHERE table_name = 'old'") == [("old",)]


def test_stored_files_are_committed_and_not_read_again(weir):
    shutil.copytree(ROOT / "tests/fixtures/files-state-1", weir.directory, dirs_exist_ok=True)
    put(weir.directory / "s/c", "6,3")
    job = weir.start("run", "job.sql", "--state-dir", "state", env={"DELAY": "1ms"})
    wait_until(lambda: len(list(weir.directory.glob("t/*/_SUCCESS"))) == 4, "all partitions", watch=[job])
    assert stored(weir.directory / "t") == [1, 2, 3, 4, 5, 6]


def test_a_stored_savepoint_goes_on(weir):
    script = numbers(200, kind="INT") + PRINT + "INSERT INTO screen SELECT * FROM numbers"
    job = weir.run(script, "-s", ROOT / "tests/fixtures/savepoint-1.weir")
    assert printed([job]) == list(range(LAST_BEFORE_SAVEPOINT + 1, 201))


def test_a_stored_state_database_goes_on(weir, target):
    target.execute((ROOT / "tests/fixtures/state-url-1.sql").read_text())
    cluster = StandbyCluster(weir, target)
    assert cluster.status("stopped")["stopped"]
    cluster.call("resume", "stopped")
    cluster.wait_for_state("stopped", "FINISHED")
    assert printed(cluster.taskmanagers) == list(range(LAST_BEFORE_SAVEPOINT + 1, 201))


DAMAGE = {
    "torn": lambda path: path.write_bytes(path.read_bytes()[:-8] + bytes([255] * 8)),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "empty": lambda path: path.write_bytes(b""),
    "missing": lambda path: path.unlink(),
}


def suspend(cluster, job):
    """Returns the job's checkpoints, oldest first."""
    for _ in range(3):
        cluster.wait_for_checkpoint(job)
    assert cluster.jobmanager.stop() == 0
    return sorted(cluster.state_dir.glob(f"jobs/{job}/checkpoint-*"), key=lambda path: int(path.name.split("-")[1]))


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_keyed_job_falls_back_on_the_checkpoint_before(cluster, source, target, damage):
    job = cluster.submit(OFTEN + prepare(source, target, 500))
    wait_for_log_phase(cluster, job)
    *_, before, last = suspend(cluster, job)
    DAMAGE[damage](last)
    source.execute("DELETE FROM orders WHERE id % 2")
    cluster.start_jobmanager()
    wait_until_equal(source, target, "orders", watch=[cluster.jobmanager])
    assert f"goes on from {before.name.replace('-', ' ')} instead" in cluster.jobmanager.stderr


def test_a_job_with_no_sound_checkpoint_does_not_start_from_nothing(cluster, source, target):
    job = cluster.submit(OFTEN + prepare(source, target, 500))
    for checkpoint in suspend(cluster, job):
        DAMAGE["truncated"](checkpoint)
    cluster.start_jobmanager()
    assert "it is damaged" in cluster.wait_for_state(job, "FAILED")["error"]
    assert "it is damaged" in cluster.call("resume", job, status=1).stderr


def test_an_appending_job_does_not_fall_back_but_goes_on_once_its_checkpoint_is_restored(cluster, target):
    target.execute("CREATE TABLE t (n int)")
    job = cluster.submit(
        OFTEN + ids(5000, rate=1000) + sink(target, "n INT") + "INSERT INTO sink SELECT * FROM numbers"
    )
    last = suspend(cluster, job)[-1]
    backup = last.read_bytes()
    DAMAGE["torn"](last)
    cluster.start_jobmanager()
    assert 'table "sink" could get rows twice' in cluster.wait_for_state(job, "FAILED")["error"]
    last.write_bytes(backup)
    cluster.call("resume", job)
    cluster.wait_for_state(job, "FINISHED")
    assert target.query("SELECT count(*), count(DISTINCT n) FROM t") == [(5000, 5000)]


def test_a_damaged_record_fails_its_own_job_alone(weir, cluster):
    damaged, sound = cluster.submit(ENDLESS), cluster.submit(ENDLESS)
    cluster.jobmanager.kill()
    DAMAGE["torn"](cluster.state_dir / "jobs" / damaged / "record")
    assert "it is damaged" in weir.run(ENDLESS, "--state-dir", cluster.state_dir, status=1).stderr
    cluster.start_jobmanager()
    assert "record: it is damaged" in cluster.status(damaged)["error"]
    cluster.wait_for_state(sound, "RUNNING")


def test_a_record_of_a_newer_weir_keeps_the_jobmanager_from_starting(weir):
    folder = install(weir, "state-1").state_dir
    record = min(folder.glob("jobs/*/record"))
    record.write_bytes(record.read_bytes().replace(b"weir job\1", b"weir job\2"))
    before = {path: path.read_bytes() for path in folder.glob("jobs/*/*")}
    assert (
        "a newer Weir wrote it"
        in weir.call("jobmanager", "--listen", "127.0.0.1:0", "--state-dir", folder, status=1).stderr
    )
    assert {path: path.read_bytes() for path in folder.glob("jobs/*/*")} == before


def test_a_full_disk_fails_checkpoints_and_leaves_the_stored_state(weir):
    """A limit on the size of files stands in. It lets a checkpoint through, and tears the record that would name it."""
    cluster = Cluster(weir, "-D", "log.level=error")
    job = cluster.submit(OFTEN + ENDLESS)
    cluster.wait_for_checkpoint(job)
    record = cluster.state_dir / "jobs" / job / "record"
    resource.prlimit(
        cluster.jobmanager.pid, resource.RLIMIT_FSIZE, (record.stat().st_size - 20, resource.RLIM_INFINITY)
    )
    wait_until(lambda: "File too large" in (cluster.status(job)["waiting"] or ""), "a checkpoint to fail")
    status = cluster.status(job)
    assert (status["state"], status["restarts"]) == ("RUNNING", 0)
    cluster.jobmanager.kill()
    cluster.start_jobmanager()
    assert cluster.wait_for_state(job, "RUNNING")["checkpoints"]["completed"] >= status["checkpoints"]["completed"]
    cluster.wait_for_checkpoint(job)


def test_two_jobmanagers_cannot_share_a_folder(weir, cluster):
    second = weir.call("jobmanager", "--listen", "127.0.0.1:0", "--state-dir", cluster.state_dir, status=1)
    assert "in use by another Weir process" in second.stderr


def test_ended_jobs_stay_listed_up_to_a_limit(weir):
    cluster = Cluster(weir, "-D", "jobstore.max-capacity=2")
    jobs = []
    for _ in range(3):
        jobs.append(cluster.submit(PRINT + "INSERT INTO screen VALUES (1)"))
        cluster.wait_for_state(jobs[-1], "FINISHED")
    assert cluster.jobmanager.stop() == 0
    assert sorted(path.name for path in cluster.state_dir.glob("jobs/*")) == sorted(jobs[1:])
    cluster.start_jobmanager()
    assert [job["id"] for job in cluster.jobs()] == jobs[1:]
