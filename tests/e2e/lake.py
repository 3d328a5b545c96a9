"""Scripts for the tests of Hive."""

import secrets

HIVE = "SET table.sql-dialect = hive;\n"


def use_catalog(conf_dir, database="default"):
    """Declares the catalog h, and goes to it."""
    options = f"'type' = 'hive', 'hive-conf-dir' = '{conf_dir}', 'default-database' = '{database}'"
    return f"CREATE CATALOG h WITH ({options}); USE CATALOG h;\n"


class Lake:
    """A new database in a metastore. Each script starts in it, and in a process of its own."""

    def __init__(self, weir, metastore):
        self.weir, self.name = weir, f"d{secrets.token_hex(4)}"
        weir.run(use_catalog(metastore.conf_dir) + f"CREATE DATABASE {self.name}")
        self.folder = metastore.warehouse / f"{self.name}.db"
        self.start = use_catalog(metastore.conf_dir, self.name)

    def run(self, sql, *arguments, **options):
        return self.weir.run(self.start + sql, *arguments, **options)

    def rows(self, sql):
        """In the order of their text."""
        return sorted(self.run(sql).rows(), key=str)

    def refusal(self, sql, status=2):
        job = self.run(sql, status=status)
        assert "hint: " in job.stderr
        return job.stderr

    def declaration(self, table):
        return self.rows(f"SHOW CREATE TABLE {table}")[0][0]
