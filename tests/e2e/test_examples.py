"""The scripts in examples/ do what they say."""

from harness import jdbc_options, wait_until_equal
from harness.weir import ROOT


def test_hello(weir):
    job = weir.call("run", ROOT / "examples/hello.sql", "--output", "csv")
    assert job.stdout.split() == ["n,square,quarter", "1,1,0.25", "3,9,0.75", "5,25,1.25", "7,49,1.75", "9,81,2.25"]


def test_mysql_to_postgres(weir, source, target):
    for database in (source, target):
        database.execute("CREATE TABLE notes (id INT PRIMARY KEY, name VARCHAR(100), memo TEXT)")
    source.execute("INSERT INTO notes VALUES (1, 'one', NULL), (2, 'two', '')")
    env = {
        "MYSQL_PORT": str(source.port),
        "MYSQL_DATABASE": source.name,
        "MYSQL_PASSWORD": "weir",
        "PG_URL": f"jdbc:postgresql://localhost:{target.port}/{target.name}",
        "PG_PASSWORD": "weir",
    }
    job = weir.start("run", ROOT / "examples/mysql-to-postgres.sql", "--state-dir", "state", env=env)
    wait_until_equal(source, target, "notes", watch=[job])
    source.execute("UPDATE notes SET id = 3, memo = 'moved' WHERE id = 1; DELETE FROM notes WHERE id = 2")
    wait_until_equal(source, target, "notes", watch=[job])
    assert job.stop() == 0


def test_overwrite(weir, source, target):
    for database in (source, target):
        database.execute("CREATE TABLE notes (id INT PRIMARY KEY, name VARCHAR(100), memo TEXT)")
    source.execute("INSERT INTO notes VALUES (1, 'one', NULL), (2, 'two', '')")
    target.execute("INSERT INTO notes VALUES (3, 'old', 'old')")
    urls = {"MYSQL_URL": jdbc_options(source, "")["url"], "PG_URL": jdbc_options(target, "")["url"]}
    weir.call("run", ROOT / "examples/overwrite.sql", env={**urls, "MYSQL_PASSWORD": "weir", "PG_PASSWORD": "weir"})
    assert target.query("TABLE notes") == [(2, "two", "")]
