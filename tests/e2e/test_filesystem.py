"""The filesystem source. The conformance area `formats` has Flink's answers for CSV and JSON."""

import json

import pytest

from generated import PRINT, printed
from harness import create_table, wait_until

LINES = {"csv": ["1,水", '2,"a,""b"""'], "json": ['{"n": 1, "s": "水"}', '{"s": "a,\\"b\\"", "n": 2}']}


def files(weir, contents, kind="csv", columns="n INT, s STRING", options=None):
    for name, data in contents.items():
        path = weir.directory / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    return create_table("t", columns, {"connector": "filesystem", "path": "in", "format": kind}, options or {})


@pytest.mark.parametrize("kind", LINES)
@pytest.mark.parametrize("layout", ["{}\n{}", "\ufeff{}\r\n{}\r\n", "\n{}\r\n\r\n\n{}\n\n"])
def test_files_as_editors_save_them(weir, kind, layout):
    table = files(weir, {"a": layout.format(*LINES[kind]), "empty": ""}, kind)
    assert weir.run(table + "SELECT * FROM t").rows() == [["1", "水"], ["2", 'a,"b"']]


def test_folders_give_partitions_and_hidden_files_are_left_out(weir):
    contents = {"d=2024-03-15/p=a%2Fb/x": "1", "d=2024-03-16/p=__DEFAULT_PARTITION__/y": "2", "_SUCCESS": "?"}
    table = files(
        weir, contents | {".tmp/z": "?"}, columns="d DATE, n INT, p STRING, f STRING METADATA FROM 'file.name'"
    )
    job = weir.run(table.replace(" WITH", " PARTITIONED BY (d, p) WITH") + "SELECT * FROM t", "-p", "3")
    assert sorted(job.rows()) == [["2024-03-15", "1", "a/b", "x"], ["2024-03-16", "2", None, "y"]]


def test_records_longer_than_a_read_stay_whole(weir):
    value = "line\r\n水" * 200_000
    table = files(weir, {"a": f'1,"{value}"\n2,b\n'})
    assert weir.run(table + "SELECT * FROM t").rows() == [["1", value], ["2", "b"]]


@pytest.mark.parametrize(
    ("kind", "contents", "message"),
    [
        ("csv", {"a": '1,"x\ny"\nn,s\n'}, 'in/a:3 for table "t": field "n": '),
        ("csv", {"a": "3000000000,x"}, "is no value of type INT"),
        ("csv", {"a": "1;x"}, "the line has 1 field, but the table has 2"),
        ("csv", {"a": '1,"x\n2,y\n'}, "a quote is never closed"),
        ("csv", {"a": "1,水坝".encode("gbk")}, "not UTF-8"),
        ("csv", {"a": "1,x".encode("utf-16")}, "it is UTF-16"),
        ("csv", {"a.gz": "1,x"}, "compressed files are not supported"),
        ("json", {"a": '{"n": 1}\n{"n": 2'}, "in/a:2 "),
        ("json", {"a": '{"x": ' + "[" * 100_000}, "not one whole JSON object"),
        ("json", {}, "No such file or directory"),
    ],
)
def test_what_cannot_be_read_is_named(weir, kind, contents, message):
    job = weir.run(files(weir, contents, kind) + "SELECT * FROM t", status=1)
    assert message in job.stderr
    assert "hint: " in job.stderr


def test_a_bad_line_can_be_set_aside(weir):
    table = files(weir, {"a": "1,a\nx,b\n3,c\n"})
    job = weir.run("SET 'table.exec.dead-letter.path' = 'refused';" + table + "SELECT n FROM t")
    assert job.rows() == [["1"], ["3"]]
    assert json.loads((weir.directory / "refused").read_text())["key"].endswith("in/a:2")


def test_a_stopped_job_reads_each_line_once(weir):
    each = 1_000_000
    contents = {str(k): "".join(f"{n}\n" for n in range(k * each, (k + 1) * each)) for k in range(3)}
    script = files(weir, contents, columns="n BIGINT") + PRINT
    script += "INSERT INTO screen SELECT n FROM t WHERE MOD(n, 97) = 0 AND MD5(CAST(n AS STRING)) <> ''"
    first = weir.start_script(script, "--state-dir", "state")
    wait_until(lambda: first.stdout, "a row", watch=[first])
    assert first.stop() == 0
    runs = [first, weir.run(script, "--state-dir", "state", "-p", "2")] if "resumes it" in first.stderr else [first]
    assert printed(runs) == list(range(0, 3 * each, 97))
