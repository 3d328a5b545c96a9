"""A source that cannot be captured gives one error, with its remedy, before any row is read."""

import re

import pytest

from harness import MariaDB, free_port
from sinks import fill
from sources import (
    ID_AND_TEXT,
    SNAPSHOT_ONLY,
    TABLE,
    all_changes,
    follow_one_row,
    global_settings,
    query,
    wait_for_changes,
)


def assert_refused(weir, script, cause, remedy, status=1):
    job = weir.run(script, status=status)
    assert len(re.findall(r"^(?:job.sql:\d+:\d+: )?error: ", job.stderr, re.MULTILINE)) == 1
    assert len(job.stderr.split("\nhint: ")) == 2
    error, _, hint = job.stderr.partition("\nhint: ")
    assert cause in error
    assert remedy in hint
    assert job.stdout == ""
    return job


@pytest.mark.parametrize(
    ("options", "cause", "remedy"),
    [
        ({"password": "hunter2"}, "Access denied for user 'weir'", "user name and password"),
        ({"database-name": "nowhere"}, "cannot find a database that matches 'nowhere'", "'database-name'"),
        ({"table-name": "tabel"}, "cannot find a table that matches 'tabel'", "Did you mean 'table'?"),
        ({"table-name": "t("}, "cannot find a table that matches 't('", "'table-name'"),
        ({"table-name": "t' OR '1' = '1"}, "cannot find a table", "'table-name'"),
        ({"table-name": "heap"}, "has no primary key", "Add a primary key"),
        ({"table-name": "isam"}, "MyISAM offers no consistent snapshot", "ENGINE = InnoDB"),
        ({"table-name": "shown"}, "whose type is VIEW", "ordinary table"),
        ({"jdbc.properties.useSSL": "true"}, "does not support TLS", "Turn TLS on"),
    ],
)
def test_options_that_the_server_refutes(weir, source, options, cause, remedy):
    source.execute(f"""
        {TABLE}; CREATE TABLE `table` LIKE t; CREATE TABLE heap (id INT, v TEXT); CREATE VIEW shown AS SELECT * FROM t;
        CREATE TABLE isam (id INT PRIMARY KEY, v TEXT) ENGINE = MyISAM
    """)
    assert "hunter2" not in assert_refused(weir, query(source, options=options), cause, remedy).stderr


def test_an_unreachable_server(weir, source):
    port = free_port()
    assert_refused(weir, query(source, options={"port": port}), f"127.0.0.1:{port}", "Check the host and port")


@pytest.mark.parametrize(
    ("options", "cause", "remedy"),
    [
        ({"hostnme": "db"}, "unknown option 'hostnme' for connector 'mysql-cdc'", "Did you mean 'hostname'?"),
        ({"username": None}, "'username'", "'username'"),
        ({"server-id": "9-5"}, "option 'server-id'", "5400-5404"),
        ({"scan.startup.mode": "timestamp"}, "needs a place to start from", "timestamp-millis"),
        ({"scan.startup.mode": "specific-offset"}, "needs a place to start from", "gtid-set"),
        ({"debezium.column.mask.with.3.chars": "v"}, "debezium.column.mask", "Remove it"),
        ({"debezium.snapshot.mode": "schema_only_recovery"}, "debezium.snapshot.mode", "Remove it"),
        ({"scan.zero-date.substitute": "0000-00-00"}, "scan.zero-date.substitute", "Write a date"),
        ({"server-time-zone": "Mars/Olympus"}, "Mars/Olympus", "Asia/"),
    ],
)
def test_options_that_are_wrong_in_themselves(weir, source, options, cause, remedy):
    assert assert_refused(weir, query(source, options=options), cause, remedy, status=2).stderr.startswith("job.sql:")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ("m STRING METADATA FROM 'tablename'", "Did you mean 'table_name'?"),
        ("op_ts INT METADATA VIRTUAL", "metadata column 'op_ts' must be of type TIMESTAMP_LTZ(3)"),
        ("table_name STRING METADATA, PRIMARY KEY (table_name) NOT ENFORCED", "cannot be part of the primary key"),
    ],
)
def test_metadata_that_is_not_on_offer(weir, source, column, cause):
    assert cause in weir.run(query(source, f"id INT, {column}"), status=2).stderr


@pytest.mark.parametrize(
    ("columns", "cause", "remedy"),
    [
        ("id INT, nmae STRING", 'has no column "nmae"', 'Did you mean "name"?'),
        ("id INT, name DATE", "as DATE: its type is text", "matching type"),
        ("id INT, place INT", "its type is point", "matching type"),
        ("id INT, name STRING, PRIMARY KEY (name) NOT ENFORCED", "is not unique", "Declare the source's primary key"),
        ("id FLOAT, PRIMARY KEY (id) NOT ENFORCED", "is not unique as FLOAT", "rounds nothing away"),
    ],
)
def test_columns_that_do_not_fit(weir, source, columns, cause, remedy):
    source.execute("CREATE TABLE t (id INT PRIMARY KEY, name TEXT, place POINT)")
    assert_refused(weir, query(source, columns), cause, remedy)


@pytest.mark.servers
@pytest.mark.parametrize(
    ("granted", "cause", "remedy"),
    [
        ("REPLICATION SLAVE, REPLICATION CLIENT", "cannot find a database", "SELECT privilege"),
        ("INSERT, REPLICATION SLAVE, REPLICATION CLIENT", "SELECT command denied", "GRANT SELECT ON"),
        ("SELECT, REPLICATION CLIENT", "cannot read the binlog", "GRANT REPLICATION SLAVE"),
        ("SELECT, REPLICATION SLAVE", "Access denied", "GRANT REPLICATION CLIENT"),
    ],
)
def test_a_missing_privilege(weir, source, granted, cause, remedy):
    source.execute(f"{TABLE}; DROP USER IF EXISTS lesser; CREATE USER lesser IDENTIFIED BY 'weir'")
    source.execute(f"GRANT {granted} ON *.* TO lesser")
    assert_refused(weir, query(source, options={"username": "lesser"}), cause, remedy)


@pytest.mark.parametrize(
    ("setting", "value", "wanted"),
    [("binlog_format", "MIXED", "ROW"), ("binlog_format", "STATEMENT", "ROW"), ("binlog_row_image", "MINIMAL", "FULL")],
)
def test_a_log_without_whole_rows(weir, mariadb, source, setting, value, wanted):
    source.execute(TABLE)
    with global_settings(mariadb, **{setting: value}):
        assert_refused(weir, query(source), f"its {setting} is not {wanted}", f"Set {setting} = {wanted}")


@pytest.mark.parametrize(
    ("option", "cause", "remedy"),
    [("--skip-log-bin", "its binlog is off", "log_bin"), ("--binlog-ignore-db=db1", "leaves out", "binlog_ignore_db")],
)
def test_a_server_that_does_not_log_the_table(weir, option, cause, remedy):
    with MariaDB(option) as server:
        source = server.create_database()
        source.execute(TABLE)
        assert_refused(weir, query(source), cause, remedy)


@pytest.mark.servers("mysql-8", "mysql-9")
def test_caching_sha2_password(weir, source):
    """The server forgets the password's hash at each flush."""
    source.execute(f"{TABLE}; INSERT INTO t VALUES (1, 'a')")
    for mode in ["DISABLED", "PREFERRED", "REQUIRED"]:
        source.execute("FLUSH PRIVILEGES")
        with global_settings(source.server, require_secure_transport=int(mode == "REQUIRED")):
            job = follow_one_row(weir, source, query(source, options={"jdbc.properties.sslMode": mode}))
            assert all_changes(job, source) == ["+I 1 a"]
            job.kill()
        source.execute("DELETE FROM t WHERE id < 0")
    with global_settings(source.server, require_secure_transport=1):
        assert_refused(weir, query(source), "insecure transport", "sslMode")


@pytest.mark.servers("mysql-5")
def test_tls_that_is_too_old_is_explained(weir, new_server):
    with new_server() as server:
        server.restart_with_tls()
        source = server.create_database()
        source.execute(TABLE)
        demanding = query(source, options={"jdbc.properties.useSSL": "true"})
        assert_refused(weir, demanding, "TLS/SSL error", "sslMode to DISABLED")
        weir.run(query(source, options=SNAPSHOT_ONLY))


@pytest.mark.servers("mariadb", "mysql-8", "mysql-9")
def test_tls(weir, new_server):
    with new_server() as server:
        certificate = server.restart_with_tls()
        source = server.create_database()
        source.execute(f"ALTER USER weir REQUIRE SSL; {TABLE}; INSERT INTO t VALUES (1, 'a')")
        untrusted = query(source, options={"jdbc.properties.sslMode": "VERIFY_IDENTITY"})
        assert_refused(weir, untrusted, "certificate", "serverSslCert")
        job = weir.start_script(query(source, options={"jdbc.properties.serverSslCert": certificate}))
        wait_for_changes(job, 1)
        fill(source, "t", 4999, "n + 1, 'b'")
        assert wait_for_changes(job, 5000)[-1] == ("+I", ["5000", "b"])


def test_names_stay_text(weir, source):
    source.execute("CREATE TABLE `a``b 'c$` (`select` INT PRIMARY KEY, `名 字` TEXT)")
    source.execute("INSERT INTO `a``b 'c$` VALUES (1, 'x')")
    job = weir.start_script(query(source, "`select` INT, `名 字` STRING", {"table-name": "a`b 'c$"}))
    wait_for_changes(job, 1)
    source.execute("DELETE FROM `a``b 'c$`")
    assert wait_for_changes(job, 2) == [("+I", ["1", "x"]), ("-D", ["1", "x"])]


@pytest.mark.servers("mariadb", "mysql-5", "mysql-8")
def test_what_is_ignored_or_missed_brings_a_warning(weir, source):
    source.execute("""
        CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id INT PRIMARY KEY, v TEXT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
        INSERT INTO t VALUES (1, '')
    """)
    job = weir.start_script(query(source, ID_AND_TEXT, {"debezium.max.queue.size": "9"}))
    wait_for_changes(job, 1)
    assert "option 'debezium.max.queue.size' of table \"src\" is ignored" in job.stderr
    assert "foreign key with ON DELETE CASCADE" in job.stderr
    assert "CASCADE" not in weir.run(query(source, options=SNAPSHOT_ONLY)).stderr


@pytest.mark.servers("mysql-9")
def test_cascades_arrive_from_a_server_that_logs_them(weir, source):
    source.execute("""
        CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id INT PRIMARY KEY, v TEXT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
        INSERT INTO t VALUES (1, 'a')
    """)
    job = follow_one_row(weir, source)
    source.execute("DELETE FROM parent")
    assert wait_for_changes(job, 2)[1] == ("-D", ["1", "a"])
    assert "CASCADE" not in job.stderr
