"""Table declarations, for the databases and for Weir's scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .database import PASSWORD, USER, Database

Options = Mapping[str, object]


def _literal(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "'" + text.replace("'", "''") + "'"


def create_table(name: str, columns: str, *options: Options) -> str:
    """A CREATE TABLE for Weir, with one option a line. Later options replace earlier ones, and None removes one."""
    merged = {key: value for group in options for key, value in group.items()}
    lines = [f"  {_literal(key)} = {_literal(value)}" for key, value in merged.items() if value is not None]
    return f"CREATE TABLE {name} ({columns}) WITH (\n" + ",\n".join(lines) + "\n);\n"


def cdc_options(database: Database, table: str) -> Options:
    return {
        "connector": "mysql-cdc",
        "hostname": database.server.host,
        "port": database.port,
        "username": USER,
        "password": PASSWORD,
        "database-name": database.name,
        "table-name": table,
    }


def jdbc_options(database: Database, table: str) -> Options:
    return {
        "connector": "jdbc",
        "url": f"jdbc:{database.server.dialect}://{database.server.host}:{database.port}/{database.name}",
        "username": database.server.user,
        "password": database.server.password,
        "table-name": table,
    }


@dataclass(frozen=True)
class Column:
    """A column's type in Weir, and in each database where it is spelt otherwise."""

    name: str
    type: str
    mysql: str = ""
    postgresql: str = ""

    def type_in(self, dialect: str) -> str:
        return {"mysql": self.mysql, "postgresql": self.postgresql}[dialect] or self.type


@dataclass(frozen=True)
class Table:
    """A table that has one shape in the source, the script and the target."""

    name: str
    columns: Sequence[Column]
    key: str = "id"

    def create(self, *databases: Database) -> None:
        for database in databases:
            columns = ", ".join(f"{column.name} {column.type_in(database.server.dialect)}" for column in self.columns)
            database.execute(f"CREATE TABLE {self.name} ({columns}, PRIMARY KEY ({self.key}))")

    def declare(self, name: str, *options: Options) -> str:
        columns = "".join(f"\n  `{column.name}` {column.type}," for column in self.columns)
        return create_table(name, f"{columns}\n  PRIMARY KEY ({self.key}) NOT ENFORCED\n", *options)

    def copy_script(self, source: Database, target: Database, verb: str = "INTO") -> str:
        """Copies the table once, with the jdbc connector at both ends."""
        return (
            self.declare(f"{self.name}_source", jdbc_options(source, self.name))
            + self.declare(f"{self.name}_target", jdbc_options(target, self.name))
            + f"INSERT {verb} {self.name}_target SELECT * FROM {self.name}_source;\n"
        )

    def sync_script(
        self, source: Database, target: Database, *, cdc: Options | None = None, jdbc: Options | None = None
    ) -> str:
        """Copies the table and follows its changes. cdc and jdbc add to the options of the two ends."""
        return (
            self.declare(f"{self.name}_source", cdc_options(source, self.name), cdc or {})
            + self.declare(f"{self.name}_target", jdbc_options(target, self.name), jdbc or {})
            + f"INSERT INTO {self.name}_target SELECT * FROM {self.name}_source;\n"
        )
