"""The changelog holds each committed change once, in order, and the job stops at what the log cannot show."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from sources import CHUNK_ROWS, SNAPSHOT_ONLY, TABLE, global_settings, query, wait_for_changes


@pytest.fixture
def following(weir, source):
    """A query that has read the one row of t, so that whatever comes next is from the log."""
    source.execute(f"{TABLE}; INSERT INTO t VALUES (1, 'a')")
    job = weir.start_script(query(source))
    wait_for_changes(job, 1)
    return job


def logged_changes(job, source):
    """All changes since the snapshot, known to be all by a last one."""
    source.execute("INSERT INTO t (id, v) VALUES (-1, 'end')")
    wait_until(lambda: '"end"' in job.stdout[-100:], "the last change", watch=[job])
    return [f"{op} {' '.join(values)}" for op, values in job.changes()[1:-1]]


def test_each_statement_gives_its_kinds(following, source):
    source.execute("""
        UPDATE t SET v = 'b'; UPDATE t SET id = 2; REPLACE INTO t VALUES (2, 'c');
        CREATE TABLE other LIKE t; INSERT INTO other VALUES (9, 'x'); TRUNCATE other; DROP TABLE other;
        FLUSH BINARY LOGS; DELETE FROM t
    """)
    assert logged_changes(following, source) == ["-U 1 a", "+U 1 b", "-D 1 b", "+I 2 b", "-U 2 b", "+U 2 c", "-D 2 c"]


def test_rows_that_were_logged_and_then_undone_never_leave(following, source):
    source.execute("""
        CREATE TABLE audit (n INT) ENGINE = MyISAM;
        BEGIN; INSERT INTO t VALUES (2, 'kept'); SAVEPOINT s; INSERT INTO t VALUES (3, 'undone');
        INSERT INTO audit VALUES (1); ROLLBACK TO s; INSERT INTO t VALUES (4, 'kept'); COMMIT;
        BEGIN; INSERT INTO t VALUES (5, 'undone'); CREATE TEMPORARY TABLE scratch (n INT); ROLLBACK
    """)
    assert logged_changes(following, source) == ["+I 2 kept", "+I 4 kept"]


def test_a_transaction_too_large_for_memory_arrives_in_order(following, source):
    source.execute("INSERT INTO t SELECT seq, LPAD(seq, 20, '0') FROM seq_2_to_100000")
    assert logged_changes(following, source) == [f"+I {n} {n:020}" for n in range(2, 100_001)]


def test_alterations_that_move_no_column_are_followed(following, source):
    source.execute("""
        ALTER TABLE t ADD extra INT DEFAULT 3, ADD INDEX (v), COMMENT 'drop table t'; CREATE INDEX i ON t (extra);
        OPTIMIZE TABLE t; UPDATE t SET v = 'b'
    """)
    assert logged_changes(following, source) == ["-U 1 a", "+U 1 b"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("TRUNCATE t", "emptied, dropped or renamed"),
        ("/* tidy */ drop table if exists nothing, `t`", "emptied, dropped or renamed"),
        ("RENAME TABLE t TO old", "emptied, dropped or renamed"),
        ("ALTER TABLE t ADD w INT FIRST", "altered in a way that cannot be followed"),
        ("ALTER TABLE t MODIFY v INT", "altered in a way that cannot be followed"),
        ("SET binlog_format = STATEMENT; INSERT INTO t VALUES (2, 'secret')", "logged as a statement"),
        ("SET binlog_row_image = MINIMAL; UPDATE t SET v = '2'", "binlog_row_image was not FULL"),
        ("XA START 'x'; DELETE FROM t; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'", "two-phase XA"),
    ],
)
def test_what_the_log_cannot_show_stops_the_job(following, source, statement, cause):
    source.execute(f"UPDATE t SET v = '1'; {statement}")
    following.check(1)
    assert f"cannot follow table `{source.name}`.`t` at binlog." in following.stderr
    assert cause in following.stderr
    assert "start the job anew" in following.stderr
    assert "secret" not in following.stderr


def test_a_commit_that_is_logged_but_not_yet_visible_is_not_lost(weir, mariadb, source):
    """Semi-synchronous replication holds a commit between the two. SHOW MASTER STATUS would already count it."""
    source.execute(f"{TABLE}; INSERT INTO t VALUES (1, 'a')")
    hold = {"rpl_semi_sync_master_wait_point": "AFTER_SYNC", "rpl_semi_sync_master_timeout": 600_000}
    with ThreadPoolExecutor() as pool, global_settings(mariadb, **hold):
        with global_settings(mariadb, rpl_semi_sync_master_enabled=1):
            pool.submit(source.execute, "INSERT INTO t VALUES (2, 'held')")
            waiting = "information_schema.processlist WHERE state LIKE 'Waiting for semi-sync%'"
            wait_until(lambda: source.count(waiting), "the commit to be held")
            job = weir.start_script(query(source))
            assert wait_for_changes(job, 1)[0] == ("+I", ["1", "a"])
        assert logged_changes(job, source) == ["+I 2 held"]


# The key's columns at the source, as declared, and as values made from the number n.
KEYS = {
    "integer": ("k INT", "k INT", "n"),
    "sparse": ("k BIGINT UNSIGNED", "k DECIMAL(20, 0)", "18446744073709551615 - n * n * n * n"),
    "text": ("k VARCHAR(40) COLLATE utf8mb4_unicode_ci", "k STRING", "CONCAT(ELT(n % 4 + 1, 'a', 'B', 'Ä', '_'), n)"),
    "binary": ("k BINARY(16)", "k BYTES", "UNHEX(MD5(n))"),
    "composite": (
        "k DATE, l DECIMAL(9, 2)",
        "k DATE, l DECIMAL(9, 2)",
        "'2024-01-01' + INTERVAL n % 3 DAY, n / 4 - 99",
    ),
}


@pytest.mark.parametrize("kind", KEYS)
def test_the_changelog_is_exact_across_the_hand_over(weir, source, kind):
    """Each row comes once, and each retraction takes back just what was there, while all chunks are being changed."""
    stored, declared, values = KEYS[kind]
    names = "k, l" if kind == "composite" else "k"
    source.execute(f"""
        CREATE TABLE t ({stored}, m INT, v INT, PRIMARY KEY ({names}), UNIQUE (m));
        CREATE TABLE all_keys ({stored}, m INT PRIMARY KEY);
        INSERT INTO all_keys SELECT {values}, n FROM (SELECT CAST(seq AS SIGNED) n FROM seq_1_to_3000) s;
        INSERT INTO t SELECT *, 0 FROM all_keys WHERE m % 3
    """)
    moved = ", ".join(f"t.{name} = a.{name}" for name in [*names.split(", "), "m"])
    statements = [
        "INSERT IGNORE INTO t SELECT *, 0 FROM all_keys WHERE m = {0}",
        "UPDATE t SET v = v + 1 WHERE m BETWEEN {0} AND {0} + 5",
        f"UPDATE IGNORE t, all_keys a SET {moved} WHERE t.m = {{0}} AND a.m = {{1}}",
        "DELETE FROM t WHERE m = {0}",
    ]
    columns = f"{declared}, m INT, v INT, PRIMARY KEY ({names}) NOT ENFORCED"
    job = weir.start_script(query(source, columns, {CHUNK_ROWS: 20}), "-p", "4", "--taskmanagers", "2")
    chance = random.Random(kind)
    with source.session() as writer:
        while job.running and '"-U"' not in job.stdout:
            for _ in range(20):
                writer.execute(chance.choice(statements).format(chance.randint(1, 3000), chance.randint(1, 3000)))
    expected = sorted(source.query("SELECT m, v FROM t"))

    def shown():
        return sorted((int(m), int(v)) for *_, m, v in job.rows())

    wait_until(lambda: shown() == expected, "all changes", watch=[job], explain=lambda: set(shown()) ^ set(expected))


@pytest.mark.parametrize("rows", [0, 1, 100, 101])
def test_a_snapshot_alone_ends(weir, source, rows):
    source.execute(f"{TABLE}; INSERT INTO t SELECT seq, 'a' FROM seq_1_to_200 WHERE seq <= {rows}")
    job = weir.run(query(source, options={**SNAPSHOT_ONLY, CHUNK_ROWS: 10}), "-p", "3")
    assert sorted(int(key) for key, _ in job.rows()) == list(range(1, rows + 1))


def test_latest_offset_reads_no_snapshot(weir, source):
    source.execute(f"{TABLE}; INSERT INTO t VALUES (1, 'old'), (2, '0')")
    job = weir.start_script(query(source, options={"scan.startup.mode": "latest-offset"}))
    wait_until(lambda: source.execute("UPDATE t SET v = v + 1 WHERE id = 2") or job.changes(), "a change", watch=[job])
    assert {(op, key) for op, (key, _) in wait_for_changes(job, 2)} == {("-U", "2"), ("+U", "2")}
