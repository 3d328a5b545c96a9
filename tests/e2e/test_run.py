"""`weir run`: its output, its exit status, signals, and resuming a script."""

import os
import pty
import re
import signal
import subprocess

import pytest

from generated import DISCARD, ENDLESS, OFTEN, PRINT, numbers
from harness import wait_until
from harness.process import is_alive
from sinks import sink

VALUES = (
    """SELECT * FROM (VALUES (1, CAST('a,"b"' AS STRING), 50.5), (22, '', NULL), (NULL, '水', 0.25)) t (id, s, p)"""
)


def test_json_output(weir):
    job = weir.run(
        "SET 'pipeline.name' = 'x'; SELECT 1 AS id, CAST(50.5 AS DECIMAL(12, 2)) AS price, CAST(NULL AS DATE)"
    )
    assert job.stdout == (
        '{"columns":[{"name":"id","type":"INT"},{"name":"price","type":"DECIMAL(12, 2)"},'
        '{"name":"EXPR$2","type":"DATE"}]}\n{"op":"+I","values":["1","50.50",null]}\n'
    )


def test_csv_output_tells_null_from_empty(weir):
    assert weir.call("run", "-", "--output=csv", stdin=VALUES).stdout == 'id,s,p\n1,"a,""b""",50.50\n22,"",\n,水,0.25\n'


def test_table_output(weir):
    assert weir.call("run", "-", stdin=VALUES).stdout.splitlines() == [
        "+--------+-------+--------+",
        "|     id | s     |      p |",
        "+--------+-------+--------+",
        '|      1 | a,"b" |  50.50 |',
        "|     22 |       | <NULL> |",
        "| <NULL> | 水    |   0.25 |",
        "+--------+-------+--------+",
        "3 rows",
    ]


def test_a_table_stays_aligned_when_rows_come_in_many_batches(weir):
    *lines, count = weir.call("run", "-", stdin=numbers(120, rate=300) + "SELECT * FROM numbers").stdout.splitlines()
    assert count == "120 rows"
    assert set(map(len, lines)) == {len("| 120 |")}


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("SELECT * FROM numbers LIMIT 0", 0),
        ("SELECT * FROM numbers WHERE n % 2 = 0 LIMIT 4100", 4100),
        ("SELECT * FROM numbers FETCH FIRST 20000 ROWS ONLY", 9000),
        ("SELECT n + 1 FROM (SELECT * FROM numbers LIMIT 7) WHERE n > 0 LIMIT 9", 7),
    ],
)
def test_limit_counts_the_rows_of_all_readers(weir, query, count):
    rows = weir.run(numbers(9000) + query, "-p", "3").rows()
    assert len(rows) == len({n for (n,) in rows}) == count


def test_a_script_saved_on_windows(weir):
    assert weir.run("\ufeff-- a note\r\n\r\nselect 1\r\n  AS one;\r\n").rows() == [["1"]]


def test_an_error_shows_its_place_and_nothing_runs(weir):
    job = weir.run(PRINT + "INSERT INTO screen VALUES (1);\n" + numbers(3) + "SELECT nn FROM numbers;", status=2)
    place, line, marks, hint = job.stderr.splitlines()
    assert re.fullmatch(r"job.sql:12:8: error: .*'nn'.*", place)
    assert (line, marks) == ("   12 | SELECT nn FROM numbers;", "      |        ^~")
    assert hint == "hint: Did you mean 'n'?"
    assert job.stdout == ""


def test_a_job_that_fails_gives_status_1_and_ends_the_script(weir):
    job = weir.run(
        numbers(5) + PRINT + DISCARD + "INSERT INTO nowhere SELECT 1 / (n - 3) FROM numbers; SELECT 1", status=1
    )
    assert "zero" in job.stderr
    assert job.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu"], "Did you mean 'run'?"),
        (["run"], "needs a SCRIPT"),
        (["run", "absent.sql"], "absent.sql"),
        (["run", "-", "--stat-dir", "x"], "Did you mean --state-dir?"),
        (["run", "-", "-p", "0"], "from 1 to 128"),
        (["run", "-", "--output", "xml"], "table, json or csv"),
        (["run", "-", "-D", "heartbeat.timeout=soon"], "heartbeat.timeout"),
        (["run", "-", "--plugin-dir", "x"], "cannot read the plugin folder x"),
        (["run", "-", "--key-file", "x"], "cannot read x"),
        (["run", "-", "--defaults", "x"], "cannot read x"),
        (["rescale", "job"], "needs JOB N"),
        (["rescale", "job", "0"], "from 1 to 128"),
        (["resume", "job", "-D", "restart-strategy=none"], "Give the job's SCRIPT too"),
        (["jobmanager", "--state-url", "db"], "postgresql://"),
        (["jobmanager", "--state-url", "postgresql://db/a", "--state-dir", "x"], "Remove one"),
        (["list", "-m", "no port"], "HOST:PORT"),
        (["jobmanager", "--listen", "0.0.0.0:0"], "--insecure"),
    ],
)
def test_a_wrong_command_line_gives_status_2(weir, arguments, message):
    assert message in weir.call(*arguments, status=2).stderr


@pytest.mark.parametrize("command", ["run", "submit", "list", "status", "cancel", "jobmanager", "taskmanager"])
def test_help(weir, command):
    assert f"\n  {command} " in weir.call("--help").stdout
    assert weir.call(command, "--help").stdout.startswith(f"Usage: weir {command}")


def test_variables_come_from_the_environment(weir):
    script = "CREATE TABLE t (n INT) WITH ('connector' = 'print', 'print-identifier' = '${WHO} $${WHO}');"
    script += "INSERT INTO t VALUES (1)"
    assert weir.run(script, env={"WHO": "it's"}).stdout == "it's ${WHO}> +I[1]\n"
    assert "WHO" in weir.run(script, status=2).stderr.splitlines()[0]


def test_later_sources_of_a_setting_win(weir):
    (weir.directory / "weir.yaml").write_bytes(b"\xef\xbb\xbftable:\r\n  local-time-zone: '+01:00'\r\n\r\n")
    (weir.directory / "init.sql").write_text("SET 'table.local-time-zone' = '+03:00'")
    script = "CREATE TABLE t (at TIMESTAMP_LTZ(0)) WITH ('connector' = 'print');"
    script += "INSERT INTO t VALUES (CAST('2024-01-01 12:00:00' AS TIMESTAMP_LTZ(0)))"
    arguments = ["--config", "weir.yaml", "-D", "table.local-time-zone=+02:00", "-i", "init.sql"]
    for count, hour in [(2, "11"), (4, "10"), (6, "09")]:
        assert f"T{hour}:00" in weir.run(script, *arguments[:count]).stdout


def test_settings_that_do_nothing_say_so(weir):
    stderr = weir.run("SET 'state.backend' = 'rocksdb'; SET 'paralelism.default' = '2'; SELECT 1").stderr
    assert "note: setting 'state.backend' has no meaning" in stderr
    assert "warning: unknown setting 'paralelism.default' is ignored. Did you mean 'parallelism.default'?" in stderr


def test_bounded_inserts_finish_in_order_while_unbounded_ones_go_on(weir):
    script = ENDLESS + PRINT + numbers(3, rate=20, name="few") + "INSERT INTO screen SELECT * FROM few;"
    job = weir.start_script(script + "INSERT INTO screen VALUES (4)")
    wait_until(lambda: job.stderr.count(" finished: ") == 2, "both bounded jobs", watch=[job])
    assert job.stdout.split() == ["+I[1]", "+I[2]", "+I[3]", "+I[4]"]
    assert job.stderr.count("a restart of this command begins anew") == 1
    assert job.stop(signal.SIGINT) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_at_a_checkpoint_and_the_same_command_goes_on(weir, number):
    script = (
        PRINT
        + "INSERT INTO screen VALUES (0);"
        + numbers(3000, rate="${RATE}")
        + "INSERT INTO screen SELECT * FROM numbers"
    )
    first = weir.start_script(script, "--state-dir", "state", env={"RATE": "20"})
    wait_until(lambda: "+I[1]" in first.stdout, "the second INSERT", watch=[first])
    os.killpg(first.pid, number)  # as a terminal or a supervisor does
    first.check(0)
    second = weir.run(script, "--state-dir", "state", env={"RATE": "1000000"})
    assert (first.stdout + second.stdout).split() == [f"+I[{n}]" for n in range(3001)]
    anew = weir.start_script(script, "--state-dir", "state", env={"RATE": "20"})
    wait_until(lambda: anew.stdout.startswith("+I[0]"), "a finished script to start anew", watch=[anew])


def test_a_second_signal_ends_a_job_that_cannot_reach_a_checkpoint(weir, target):
    target.execute("CREATE TABLE t (n bigint PRIMARY KEY)")
    with target.session() as rival:
        rival.execute("BEGIN; INSERT INTO t VALUES (1)")
        job = weir.start_script(numbers(9) + sink(target, "n BIGINT") + "INSERT INTO sink SELECT * FROM numbers")
        wait_until(lambda: "is waiting for table" in job.stderr, "the writer to wait", watch=[job])
        job.send(signal.SIGINT)
        wait_until(lambda: "a second signal cancels" in job.stderr, "the first signal to be taken", watch=[job])
        assert job.stop(signal.SIGINT) == 1


def test_state_that_the_script_has_no_place_for_is_refused(weir):
    job = weir.start_script(OFTEN + ENDLESS, "--state-dir", "state")
    wait_until(lambda: list(weir.directory.glob("state/jobs/*/checkpoint-*")), "a checkpoint", watch=[job])
    assert "in use by another Weir process" in weir.run(ENDLESS, "--state-dir", "state", status=1).stderr
    assert job.stop() == 0
    renamed = ENDLESS.replace("numbers", "figures")
    assert "source:numbers" in weir.run(renamed, "--state-dir", "state", status=1).stderr


def test_taskmanagers_are_replaced_and_do_not_outlive_the_run(weir):
    job = weir.start_script(ENDLESS, "--taskmanagers", "2", "-p", "2")
    wait_until(lambda: " started: " in job.stderr, "the job", watch=[job])
    victim, _ = job.taskmanager_pids()
    os.kill(victim, signal.SIGKILL)
    wait_until(lambda: "runs again" in job.stderr, "the restart", watch=[job])
    survivors = job.taskmanager_pids()
    assert len(survivors) == 2
    job.send(signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, survivors)), "the TaskManagers to end")


def test_a_reader_that_has_had_enough_ends_the_query(weir):
    script = weir.script(numbers() + "SELECT * FROM numbers")
    command = ["bash", "-o", "pipefail", "-c", '"$0" run "$1" --output csv | head -n 3', weir.binary, script]
    lines = subprocess.run(command, cwd=weir.directory, capture_output=True, timeout=60, check=True).stdout.split()
    assert (lines[0], len(lines)) == (b"op,n", 3)


def test_a_terminal_shows_live_progress(weir):
    script = weir.script(OFTEN + ENDLESS)
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    shown = bytearray()

    def has_live_line():
        shown.extend(terminal.read(4096) or b"")
        return re.search(rb"\r[^\n]*RUNNING: [\d,]+ rows, [\d,]+/s, checkpoint \d+ was", shown)

    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as far_end:
        job = subprocess.Popen([weir.binary, "run", script], cwd=weir.directory, stderr=far_end)
        try:
            wait_until(has_live_line, "a live line", explain=lambda: shown)
        finally:
            job.kill()
            job.wait()
