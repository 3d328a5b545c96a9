"""Names, URLs, and what a job is told when its target is not as the script says."""

import socket
import struct

import pytest

from harness import PostgreSQL, free_port, wait_until
from sinks import BULK, ID_AND_TEXT, both_connectors, insert, rejection, sink

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text);"
ROW = insert("1, 'a'")


@both_connectors
@pytest.mark.parametrize(
    ("created", "named"),
    [
        ("notes", "NOTES"),
        ('"Notes"', "Notes"),
        ("s.notes", "S.Notes"),
        ("s.notes", "{database}.s.notes"),
        ('s."a.b ""c"" %s"', 's."a.b ""c"" %s"'),
        ('"水坝 it\'s; order"', "水坝 it's; order"),
    ],
)
def test_odd_names(weir, target, connector, created, named):
    target.execute(
        f'CREATE SCHEMA s; CREATE TABLE {created} ("select" int PRIMARY KEY, "a ""b"" ?" int, "名" int, '
        'folded int, "Folded" int, "Exact" int, t int, s int)'
    )
    columns = '`select` INT, `a "b" ?` INT, `名` INT, Folded INT, Exact INT, t INT, s INT'
    options = {"table-name": named.format(database=target.name)}
    declaration = sink(target, columns + ", PRIMARY KEY (`select`) NOT ENFORCED", connector, options)
    loaded = insert(*(f"{key}, 0, 0, 0, 0, 0, 0" for key in range(BULK)))
    weir.run(declaration + loaded + insert("1, 2, 3, 4, 5, 6, 7"))
    assert target.count(created) == BULK
    assert target.query(f'SELECT * FROM {created} WHERE "select" = 1') == [(1, 2, 3, 4, None, 5, 6, 7)]


def test_lower_case_wins_unless_the_name_is_quoted(weir, target):
    target.execute(TABLE + 'CREATE TABLE "T" (LIKE t INCLUDING ALL)')
    weir.run(sink(target, options={"table-name": "T"}) + ROW)
    weir.run(sink(target, options={"table-name": '"T"'}) + insert("2, 'b'"))
    assert (target.query("TABLE t"), target.query('TABLE "T"')) == ([(1, "a")], [(2, "b")])


@both_connectors
@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("SELECT 1", "table 't' does not exist"),
        ("CREATE TABLE t (id int PRIMARY KEY, w text)", 'has no column "v"'),
        ("CREATE TABLE t (id date PRIMARY KEY, v text)", "is date, which cannot take INT"),
        ("CREATE TABLE t (id int PRIMARY KEY, v name)", "is name, which cannot take STRING"),
        ("CREATE TABLE t (id int PRIMARY KEY, v text GENERATED ALWAYS AS ('x') STORED)", "GENERATED ALWAYS"),
        ("CREATE TABLE t (id int, v text, UNIQUE (id, v))", 'no unique index on the declared key ("id")'),
        ("CREATE TABLE t (id int, v text); CREATE UNIQUE INDEX ON t (id) WHERE id > 0", "no unique index"),
        (TABLE + "REVOKE UPDATE ON t FROM weir", 'user "weir" lacks UPDATE on table "public"."t"'),
        (TABLE + "ALTER DATABASE {database} SET default_transaction_read_only = on", "is read-only"),
    ],
    ids=range(9),
)
def test_a_target_that_does_not_fit(weir, target, connector, setup, message):
    target.execute(setup.format(database=target.name))
    assert message in rejection(weir, sink(target, connector=connector) + ROW)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "jdbc:postgresql://127.0.0.1:{closed}/x?password=hunter2"}, "could not connect to 127.0.0.1:"),
        ({"password": "hunter2"}, "password authentication failed"),
        ({"url": "{url}?password=hunter2"}, "password authentication failed"),
        ({"url": "{url}x"}, "does not exist"),
        ({"url": "{url}?ssl=true"}, "server does not support SSL"),
        ({"url": "{url}?sslmode=require"}, "server does not support SSL"),
        ({"url": "{url}?sslmod=require&password=hunter2"}, "Did you mean 'sslmode'?"),
        ({"url": "{url}?targetServerType=secondary"}, "standby"),
        ({"url": "jdbc:oracle://127.0.0.1:{closed}/x?password=hunter2"}, "no dialect for oracle databases"),
        ({"url": "postgres://weir:hunter2@127.0.0.1:{closed}/x"}, "not a JDBC URL"),
        ({"password": None}, "only one of 'username' and 'password'"),
        ({"table-name": '"t'}, "not a table's name"),
    ],
    ids=range(12),
)
def test_bad_options(weir, target, options, message):
    target.execute(TABLE)
    url = f"jdbc:postgresql://127.0.0.1:{target.port}/{target.name}"
    options = {key: value and value.format(url=url, closed=free_port()) for key, value in options.items()}
    stderr = rejection(weir, sink(target, options=options) + ROW)
    assert message in stderr
    assert "hunter2" not in stderr


def test_a_url_as_people_paste_it(weir, target):
    target.execute("CREATE SCHEMA s; CREATE TABLE s.t (id int, v text, w text DEFAULT current_setting('work_mem'))")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), silent.getsockname()[1], target.port))
        options = {
            "url": f"jdbc:opengauss://{hosts}/{target.name}?currentSchema=s&user=weir&password=w%65ir"
            "&options=-c%20work_mem=7MB&connectTimeout=1&reWriteBatchedInserts=true&targetServerType=master",
            "username": None,
            "password": None,
            "driver": "org.opengauss.Driver",
            "sink.max-retries": 3,
            "lookup.cache": "PARTIAL",
        }
        weir.run(sink(target, "id INT, v STRING", options=options) + ROW)
    assert target.query("TABLE s.t") == [(1, "a", "7MB")]


def test_tls(weir):
    with PostgreSQL("--fsync=off") as server:
        certificate = server.make_certificate()
        server.admin.execute("ALTER SYSTEM SET ssl = on")
        server.admin.execute("SELECT pg_reload_conf()")
        wait_until(lambda: server.admin.value("SHOW ssl") == "on", "TLS to be on")
        target = server.create_database()
        target.execute(
            "CREATE FUNCTION tls() RETURNS bool RETURN (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid());"
            "CREATE TABLE t (id int PRIMARY KEY, v text, tls bool DEFAULT tls())"
        )

        def script(host):
            url = f"jdbc:postgresql://{host}:{server.port}/{target.name}?ssl=true&sslrootcert={certificate}"
            return sink(target, options={"url": url}) + ROW

        assert "does not match host name" in rejection(weir, script("localhost"))
        weir.run(script("127.0.0.1"))
        assert target.query("TABLE t") == [(1, "a", True)]


@pytest.mark.parametrize("request_code", [10, 11, 13])
def test_an_opengauss_login_is_explained_and_not_repeated(weir, target, request_code):
    """The stand-in asks for the password as openGauss does when it keeps only a SHA-256 or SM3 form of it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        options = {"url": f"jdbc:opengauss://{address},{address}/x?sslmode=disable"}
        job = weir.start_script(sink(target, ID_AND_TEXT, "gbase8c", options) + ROW)
        listener.settimeout(60)
        with listener.accept()[0] as connection:
            connection.recv(4096)
            body = struct.pack("!II", request_code, 2) + b"0" * 72
            connection.sendall(b"R" + struct.pack("!I", len(body) + 4) + body)
            assert job.wait() != 0
        assert "password_encryption_type = 1" in job.stderr
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


RECORD_STATEMENTS = """
    CREATE TABLE statements (verb text);
    CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO statements VALUES (split_part(current_query(), ' ', 1)); RETURN NULL;
    END $$;
    CREATE TRIGGER record AFTER INSERT ON t EXECUTE FUNCTION record();
"""


def report_opengauss_mode(target, mode):
    """Puts a view before the catalog's, so that the server has the setting by which openGauss is known."""
    target.execute(f"""
        CREATE VIEW public.pg_settings AS SELECT name, setting FROM pg_catalog.pg_settings
            UNION ALL SELECT 'sql_compatibility', '{mode}';
        ALTER DATABASE {target.name} SET search_path = public, pg_catalog
    """)


@pytest.mark.parametrize(
    ("connector", "mode", "upsert"), [("jdbc", None, "INSERT"), ("jdbc", "PG", "MERGE"), ("gbase8c", None, "MERGE")]
)
def test_the_server_decides_the_dialect_and_the_rows_the_path(weir, target, connector, mode, upsert):
    target.execute(TABLE + RECORD_STATEMENTS)
    if mode:
        report_opengauss_mode(target, mode)
    old, new = (insert(*(f"{key}, '{value}'" for key in range(BULK))) for value in ("old", "new"))
    options = {"url": f"jdbc:gaussdb://127.0.0.1:{target.port}/{target.name}"}
    weir.run(sink(target, connector=connector, options=options) + old + new)
    assert target.query("TABLE statements") == [("COPY",), (upsert,)]
    assert target.count("t WHERE v = 'new'") == BULK


def test_text_is_not_cast_to_integers_in_the_mysql_mode(weir, target):
    target.execute("CREATE TABLE t (id int PRIMARY KEY, v int)")
    report_opengauss_mode(target, "B")
    assert "cannot take STRING" in rejection(weir, sink(target) + ROW)


@both_connectors
@pytest.mark.parametrize(
    "setup",
    [
        "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id); CREATE TABLE p PARTITION OF t DEFAULT",
        "CREATE TABLE t (serial serial PRIMARY KEY, v text, id int, UNIQUE (id) INCLUDE (v))",
        TABLE + "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (true)",
    ],
    ids=["partitioned", "surrogate-key", "row-security"],
)
def test_kinds_of_table(weir, target, connector, setup):
    target.execute(setup)
    weir.run(sink(target, connector=connector) + insert(*(f"{key}, 'old'" for key in range(BULK))) + ROW)
    assert target.query("SELECT v, count(*) FROM t GROUP BY v ORDER BY v") == [("a", 1), ("old", BULK - 1)]


@both_connectors
def test_a_table_without_a_key_takes_appends(weir, target, connector):
    target.execute("CREATE TABLE t (id int, v text); REVOKE SELECT, UPDATE, DELETE ON t FROM weir")
    weir.run(sink(target, "id INT, v STRING", connector) + insert(*["1, 'a'"] * BULK) + ROW)
    target.execute("GRANT SELECT ON t TO weir")
    assert target.count("t WHERE id = 1 AND v = 'a'") == BULK + 1
