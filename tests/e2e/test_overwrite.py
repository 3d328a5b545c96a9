"""INSERT OVERWRITE replaces all of a table's rows or none, and leaves nothing else behind."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pymysql
import pytest

from generated import ids
from harness import create_table, wait_until
from sinks import (
    QUICK_RECOVERY,
    end_sessions,
    fill,
    is_mysql,
    rejection,
    scan,
    sessions,
    sink,
    tables,
    waits_for_row,
)
from sources import ID_AND_TEXT, TABLE

OLD = (100, 100, "old", "old")
with_and_without_key = pytest.mark.parametrize("key", [", PRIMARY KEY (id)", ""], ids=["key", "no-key"])


def create(db, key=", PRIMARY KEY (id)"):
    db.execute(f"CREATE TABLE t (id INT NOT NULL, v VARCHAR(20){key})")
    fill(db, "t", 100, "n, 'old'")


def contents(db):
    return db.query("SELECT COUNT(*), COUNT(DISTINCT id), MIN(v), MAX(v) FROM t")[0]


def overwrite(db, count, value="'new'", key=", PRIMARY KEY (id)", rate=10_000_000):
    declared = sink(db, ID_AND_TEXT if key else "id INT, v STRING")
    settings = QUICK_RECOVERY + "SET 'execution.runtime-mode' = 'batch'; SET 'parallelism.default' = '4';"
    return settings + ids(count, rate) + declared + f"INSERT OVERWRITE sink SELECT n, {value} FROM numbers;"


def staged(db):
    try:
        return sum(db.count(name) for name in tables(db) if name.startswith("weir_stage_"))
    except (pymysql.ProgrammingError, psycopg2.errors.UndefinedTable):  # a new attempt has just dropped it
        return 0


@contextlib.contextmanager
def gate(db):
    """Inside the block, publishing stops half-way: the old rows are deleted, and some new ones are in."""
    db.execute("CREATE TABLE gate (passed INT); INSERT INTO gate VALUES (0)")
    body = "IF NEW.id = 50 THEN UPDATE gate SET passed = passed + 1; END IF"
    if is_mysql(db):
        db.execute(
            f"GRANT TRIGGER ON * TO weir; CREATE DEFINER = weir TRIGGER wait BEFORE INSERT ON t FOR EACH ROW {body}"
        )
    else:
        db.execute(f"CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; RETURN NEW; END$$")
        db.execute("CREATE TRIGGER wait BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE wait()")
    with db.session() as keeper:
        keeper.execute("BEGIN")
        keeper.execute("UPDATE gate SET passed = 1")
        yield


@contextlib.contextmanager
def polling(db):
    """Yields the set of all that a reader sees until the block ends."""
    seen, done = set(), threading.Event()

    def poll():
        while not done.wait(0.002):
            seen.add(contents(db))
        seen.add(contents(db))

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(poll)
        try:
            yield seen
        finally:
            done.set()
        reader.result()


@with_and_without_key
def test_a_reader_never_sees_a_mixture_whatever_is_killed(weir, db, key):
    create(db, key)
    script = overwrite(db, 12_000, key=key, rate=4000)

    def start():
        return weir.start_script(script, "--state-dir", "state", "--taskmanagers", "2")

    def wait_for_staged(count):
        wait_until(lambda: staged(db) >= count, f"{count} staged rows", watch=[job])

    def wait_for_publishing(after=()):
        wait_until(lambda: not set(after) & set(sessions(db)) and waits_for_row(db), "publishing", watch=[job])

    with polling(db) as seen:
        with gate(db):
            job = start()
            wait_until(lambda: len(tables(db)) > 2, "the staging table", watch=[job])
            job.kill()
            job = start()
            wait_for_staged(2000)
            os.kill(job.taskmanager_pids()[0], signal.SIGKILL)
            wait_for_staged(5000)
            end_sessions(db)
            wait_for_staged(8000)
            job.kill()
            job = start()
            wait_for_publishing()
            ended = sessions(db)
            end_sessions(db)
            wait_for_publishing(after=ended)
            job.kill()
            job = start()
            wait_until(lambda: "waiting for table" in job.stderr or len(sessions(db)) > 1, "the next try", watch=[job])
        job.check()
    assert seen == {OLD, (12_000, 12_000, "new", "new")}
    assert tables(db) == ["gate", "t"]


@pytest.mark.parametrize("stage", ["filling", "publishing"])
def test_cancelling_leaves_the_old_rows_and_no_litter(cluster, db, stage):
    create(db)
    with gate(db):
        job = cluster.submit(overwrite(db, 10**8, rate=1000) if stage == "filling" else overwrite(db, 100))
        wait_until(lambda: staged(db) if stage == "filling" else waits_for_row(db), stage)
        cluster.call("cancel", job)
        assert cluster.status(job)["state"] == "CANCELED"
    assert (contents(db), tables(db)) == (OLD, ["gate", "t"])


def test_a_signal_aborts_an_overwrite_that_cannot_be_resumed(weir, db):
    create(db)
    job = weir.start_script(overwrite(db, 10**8, rate=1000))
    wait_until(lambda: staged(db), "some rows", watch=[job])
    assert job.stop() == 1
    assert (contents(db), tables(db)) == (OLD, ["t"])


def test_the_next_overwrite_clears_up_after_one_that_was_killed(weir, db):
    create(db)
    job = weir.start_script(overwrite(db, 10**8, rate=1000))
    wait_until(lambda: staged(db), "some rows", watch=[job])
    job.kill()
    weir.run(overwrite(db, 5))
    assert (contents(db), tables(db)) == ((5, 5, "new", "new"), ["t"])


@pytest.mark.parametrize(
    ("setup", "value", "message"),
    [
        ("SELECT 1", "CAST(1 / (n - 400) AS STRING)", "zero"),
        ("SELECT 1", f"CASE WHEN n = 400 THEN '{'x' * 21}' ELSE 'new' END", "refuses the row with id=400"),
        ("ALTER TABLE t ADD CHECK (id < 400)", "'new'", "The table has its old rows"),
    ],
    ids=["query", "value", "constraint"],
)
def test_a_failure_leaves_the_old_rows_and_the_next_run_starts_anew(weir, db, setup, value, message):
    create(db)
    db.execute(setup)
    assert message in weir.run(overwrite(db, 500, value), "--state-dir", "state", status=1).stderr
    assert (contents(db), tables(db)) == (OLD, ["t"])
    weir.run(overwrite(db, 300), "--state-dir", "state")
    assert contents(db) == (300, 300, "new", "new")


@with_and_without_key
def test_a_table_is_overwritten_from_itself_and_then_with_nothing(weir, db, key):
    create(db, key)
    script = scan(db) + sink(db, ID_AND_TEXT if key else "id INT, v STRING")
    weir.run(script + "INSERT OVERWRITE sink SELECT id + 1, v || 'er' FROM src WHERE id > 40", "-p", "4")
    assert contents(db) == (60, 60, "older", "older")
    weir.run(script + "INSERT OVERWRITE sink SELECT * FROM src WHERE id < 0")
    assert (db.count("t"), tables(db)) == (0, ["t"])


def test_two_overwrites_at_once_do_not_mix(weir, db):
    create(db, key="")
    with polling(db) as seen:
        with gate(db):
            first = weir.start_script(overwrite(db, 700, "'first'", key=""))
            wait_until(lambda: waits_for_row(db), "the first to publish", watch=[first])
            second = weir.start_script(overwrite(db, 300, "'second'", key=""))
            wait_until(lambda: staged(db) == 1000 and len(sessions(db)) == 2, "the second to publish", watch=[second])
        first.check()
        second.check()
    assert seen - {(700, 700, "first", "first")} == {OLD, (300, 300, "second", "second")}


def test_what_hangs_on_the_table_stays(weir, db):
    db.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(20), own INT DEFAULT 7); CREATE UNIQUE INDEX by_v ON t (v)"
    )
    db.execute("CREATE VIEW seen AS SELECT * FROM t")
    db.execute("GRANT SELECT ON t TO " + ("weir" if is_mysql(db) else "PUBLIC"))
    grants = (
        f"information_schema.table_privileges WHERE table_name = 't' AND '{db.name}' IN (table_schema, table_catalog)"
    )
    before = db.count(grants)
    with gate(db):
        pass
    weir.run(overwrite(db, 60, "CAST(n AS STRING)"))
    assert (db.count("seen WHERE own = 7"), db.value("SELECT passed FROM gate"), db.count(grants)) == (60, 1, before)
    assert "by_v" in rejection(weir, overwrite(db, 60))


def test_rows_that_others_refer_to_may_come_back(weir, pg):
    create(pg)
    pg.execute("CREATE TABLE child (id int REFERENCES t); INSERT INTO child VALUES (9)")
    weir.run(overwrite(pg, 9))
    assert "child" in rejection(weir, overwrite(pg, 8))
    assert contents(pg) == (9, 9, "new", "new")


def test_what_cannot_be_overwritten(weir, db):
    create(db)
    endless = create_table("endless", "id INT, v STRING", {"connector": "datagen"})
    assert "never ends" in rejection(weir, sink(db) + endless + "INSERT OVERWRITE sink SELECT * FROM endless")
    db.execute("CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)")
    assert "another table" in rejection(weir, overwrite(db, 1))
    db.execute("DROP TABLE child")
    db.execute(
        "REVOKE CREATE ON * FROM weir" if is_mysql(db) else "REVOKE CREATE ON SCHEMA public FROM pg_database_owner"
    )
    assert "may not make a staging table" in rejection(weir, overwrite(db, 1))
    assert contents(db) == OLD


def test_a_table_without_transactions_is_not_overwritten(weir, my):
    my.execute(TABLE + " ENGINE = MyISAM")
    assert "no transactions" in rejection(weir, overwrite(my, 1))
