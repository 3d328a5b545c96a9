"""Scripts and server settings for the tests of mysql-cdc."""

import contextlib

from harness import cdc_options, create_table, wait_until

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(20))"
ID_AND_TEXT = "id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED"
CHUNK_ROWS = "scan.incremental.snapshot.chunk.size"
SNAPSHOT_ONLY = {"scan.startup.mode": "snapshot"}


def query(source, columns=ID_AND_TEXT, options=None):
    """Shows the changes of the source's table t."""
    return create_table("src", columns, cdc_options(source, "t"), options or {}) + "SELECT * FROM src;\n"


def wait_for_changes(job, count):
    wait_until(lambda: len(job.changes()) >= count, f"{count} changes", watch=[job], explain=lambda: job.stdout[-2000:])
    return job.changes()


@contextlib.contextmanager
def global_settings(server, **settings):
    """The tests that share a server run one after the other, so one may change it for a while."""
    before = {name: server.admin.value(f"SELECT @@global.{name}") for name in settings}
    try:
        for name, value in settings.items():
            server.admin.execute(f"SET GLOBAL {name} = %s", [value])
        yield
    finally:
        for name, value in before.items():
            server.admin.execute(f"SET GLOBAL {name} = %s", [value])
