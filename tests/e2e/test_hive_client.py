"""The Hive catalog's configuration and connection, and the dialect, with no real metastore."""

import contextlib
import socketserver
import threading

import pytest

from harness import free_port
from harness.hdfs import write_site
from harness.metastore import encode
from harness.process import HOST
from lake import HIVE, use_catalog

PARQUET = "org.apache.hadoop.hive.ql.io.parquet."


class Conversation(socketserver.BaseRequestHandler):
    def handle(self):
        while request := self.request.recv(1 << 16):
            end = 8 + int.from_bytes(request[4:8])
            self.server.requests.append(request)
            answer = self.server.answers.get(request[8:end].decode())
            if isinstance(answer, bytes):
                return self.request.sendall(answer)
            kind, body = (3, {1: "Invalid method name", 2: 1}) if answer is None else (2, answer)
            if answer != "silence":
                self.request.sendall(b"\x80\x01\x00" + bytes([kind]) + request[4 : end + 4] + encode(body)[1])


@contextlib.contextmanager
def pretend(**answers):
    """Answers each call with a struct, or with bytes and then hangs up. It knows no other."""
    with socketserver.ThreadingTCPServer((HOST, 0), Conversation) as server:
        server.daemon_threads, server.requests = True, []
        server.answers = {"set_ugi": {}, "get_database": {0: {1: "default"}}, **answers}
        server.uri = f"thrift://{HOST}:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def catalog(weir, uris, settings=None):
    write_site(weir.directory / "conf/hive-site.xml", {"hive.metastore.uris": uris, **(settings or {})})
    return use_catalog("conf")


def table(*types, parameters=None):
    storage = {
        1: [{1: f"c{n}", 2: kind} for n, kind in enumerate(types)],
        3: PARQUET + "MapredParquetInputFormat",
        4: PARQUET + "MapredParquetOutputFormat",
        7: {2: PARQUET + "serde.ParquetHiveSerDe"},
    }
    return {1: "t", 2: "default", 7: storage, 9: parameters or {"a": "b"}, 12: "MANAGED_TABLE", 99: "from the future"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hive.metastore.sasl.enabled": "true"}, "Kerberos"),
        ({"metastore.use.SSL": "TRUE"}, "with SSL"),
        ({"hive.metastore.thrift.framed.transport.enabled": "true"}, "framed transport"),
        ({"hive.metastore.thrift.compact.protocol.enabled": "true"}, "compact protocol"),
        ({"hive.metastore.client.transport.mode": "http"}, "over HTTP"),
        ({"metastore.catalog.default": "spark"}, "a catalog other than"),
        ({"hive.metastore.uris": ""}, "embedded metastore"),
        ({"hive.metastore.uris": "lake:9083"}, "thrift://HOST:PORT"),
        ({"hive.metastore.client.socket.timeout": "soon"}, "such as 600s"),
    ],
)
def test_what_cannot_be_spoken_to_is_refused_by_name(weir, settings, message):
    with pretend() as server:
        assert message in weir.run(catalog(weir, server.uri, settings), status=2).stderr
        assert not server.requests


def test_a_folder_without_the_file_is_named(weir):
    assert "nowhere/hive-site.xml" in weir.run(use_catalog("nowhere"), status=2).stderr


def test_the_first_metastore_that_answers_is_taken(weir):
    with pretend(set_ugi=b"") as rude, pretend(get_all_databases={0: ["b", "a"]}) as good:
        script = catalog(weir, f"thrift://{HOST}:{free_port()}, {rude.uri},\n{good.uri}/") + "SHOW DATABASES"
        assert weir.run(script, env={"HADOOP_USER_NAME": "ann"}).rows() == [["a"], ["b"]]
        assert b"set_ugi" in good.requests[0]
        assert encode("ann")[1] in good.requests[0]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"set_ugi": b""}, "wants Kerberos or SSL"),
        ({"set_ugi": b"HTTP/1.1 400 Bad Request\r\n\r\n"}, "is not a metastore's"),
        ({"get_database": b"\x80\x01\x00\x02\x7f\xff\xff\x00"}, "longer than 256 MiB"),
        ({"get_database": b"\x80\x01\x00\x02\x00\x00\x00\x09get"}, "it hung up"),
        ({"get_database": {}}, "is not a metastore's"),
        ({"get_database": "silence"}, "no answer from"),
        ({"get_database": {1: {1: "default"}}}, "has no database 'default'"),
        ({"get_database": {2: {1: "Permission denied: x\n\tat Some.java"}}}, "HADOOP_USER_NAME"),
    ],
)
def test_bad_answers_are_errors(weir, answers, message):
    with pretend(**answers) as server:
        job = weir.start_script(catalog(weir, server.uri, {"hive.metastore.client.socket.timeout": "1"}))
        assert job.wait() in (1, 2)
    assert message in job.stderr
    assert "Some.java" not in job.stderr


def test_a_metastore_before_2_3_is_asked_the_old_way(weir):
    types = ["decimal", "char(3)", "binary", "map<string,array<struct<a b:timestamp,c:decimal(38,2)>>>"]
    with pretend(get_table={0: table(*types)}) as server:
        described = weir.run(catalog(weir, server.uri) + "DESCRIBE t").rows()
    nested = "MAP<STRING, ARRAY<ROW<`a b` TIMESTAMP(9), `c` DECIMAL(38, 2)>>>"
    assert [row[1] for row in described] == ["DECIMAL(10, 0)", "CHAR(3)", "BYTES", nested]


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (table("uniontype<int,string>"), "of type uniontype<int,string>"),
        (table("timestamp with local time zone"), "of type timestamp with local"),
        (table("array<" * 5000 + "int" + ">" * 5000), "column 'c0'"),
        (table("int", parameters={"transactional": "true"}), "it is transactional"),
        (table("int", parameters={"storage_handler": "a.Handler"}), "stored by a.Handler"),
        (table("int", parameters={"spark.sql.sources.provider": "delta"}), "stores it as delta"),
        (table("int", parameters={"parquet.column.index.access": "true"}), "parquet.column.index.access"),
    ],
)
def test_tables_that_would_be_misread_are_refused(weir, stored, message):
    with pretend(get_table_req={0: {1: stored}}) as server:
        assert message in weir.run(catalog(weir, server.uri) + "SELECT * FROM t", status=2).stderr


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (HIVE + "CREATE TABLE t (a int) STORED AS orc", "STORED AS orc is not supported"),
        (HIVE + "CREATE TABLE t (a int) CLUSTERED BY (a) INTO 2 BUCKETS", "CLUSTERED BY"),
        (HIVE + "CREATE TABLE t (a int) TBLPROPERTIES ('transactional' = 'true')", "it is transactional"),
        (HIVE + "CREATE TABLE t (a int) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'", "OpenCSVSerde"),
        (HIVE + "CREATE TABLE t (a int) TBLPROPERTIES ('serialization.encoding' = 'GBK')", "serialization.encoding"),
        (HIVE + "CREATE TABLE t (a int) LOCATION 'here'", "is not absolute"),
        (HIVE + "CREATE TABLE t (a int) PARTITIONED BY (A int)", "declared twice"),
        (HIVE + "CREATE TABLE t (a int) PARTITIONED BY (p array<int>)", "cannot be partitioned by 'p'"),
        (HIVE + "CREATE TABLE t (a int) WITH ('connector' = 'print')", "SET table.sql-dialect = default"),
        (HIVE + "DESCRIBE FORMATTED first; ALTER TABLE first ADD COLUMNS (b int)", "ADD COLUMNS is not supported"),
        (HIVE + "ALTER TABLE first SET LOCATION '/x'", "SET LOCATION is not supported"),
        (HIVE + "CREATE TABLE `a-b` (a int)", "cannot keep the name"),
        (HIVE + "CREATE TABLE t (a varchar(70000))", "Hive has no type for column 'a'"),
        ("CREATE TABLE t (a TIMESTAMP_LTZ(3)) WITH ('connector' = 'hive')", "Hive has no type for column 'a'"),
        ("CREATE TABLE t (a INT, A INT) WITH ('connector' = 'hive')", "two columns called 'A'"),
        ("CREATE TABLE t (a INT, b AS a + 1) WITH ('connector' = 'hive')", "computed"),
        ("CREATE TABLE t (a INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'hive')", "primary key"),
        ("CREATE TABLE t (p INT, a INT) PARTITIONED BY (p) WITH ('connector' = 'hive')", "partition keys last"),
        ("CREATE TABLE t (a INT) WITH ('connector' = 'hive', 'hive.storage.file-format' = 'orc')", "'orc' is not"),
        ("CREATE TEMPORARY TABLE t (a INT) WITH ('connector' = 'hive'); TABLE t", "not stored in a Hive catalog"),
    ],
)
def test_what_hive_cannot_keep_is_refused_before_anything_is_written(weir, statement, message):
    with pretend(get_table_req={2: {1: "no such table"}}) as server:
        job = weir.run(catalog(weir, server.uri) + "CREATE TABLE first (a INT);" + statement, status=2)
        assert not any(b"create_table" in request for request in server.requests)
    assert message in job.stderr
    assert "hint: " in job.stderr


def test_expressions_mean_what_they_do_in_hive(weir):
    query = r"""SELECT 7 / 2, CAST('x' AS int), "a\tb", 'it\'s', N, l[0] FROM v"""
    job = weir.run("CREATE VIEW v AS SELECT 1 AS n, ARRAY[5, 6] AS l;" + HIVE + query)
    assert job.rows() == [["3.5", None, "a\tb", "it's", "1", "5"]]
