"""A throw-away MariaDB or MySQL with a binlog in ROW format, and otherwise its built-in settings."""

import contextlib
import os
import pwd
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from .database import PASSWORD, USER, Database, Server

# Over the socket, MariaDB knows its administrator by the name of the system's user.
_ADMIN = pwd.getpwuid(os.geteuid()).pw_name


class MariaDB(Server):
    dialect = "mysql"
    admin_database = "mysql"
    _admin_user = _ADMIN
    _connection_error = pymysql.OperationalError

    def connect(self, database: Database) -> Any:
        return pymysql.connect(
            unix_socket=f"{self.directory}/socket",
            user=self._admin_user,
            database=database.name,
            charset="utf8mb4",
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
            init_command="SET time_zone = '+00:00'",
        )

    def create_writable_database(self) -> Database:
        database = self.create_database()
        self.admin.execute(f"GRANT INSERT, UPDATE, DELETE, CREATE, DROP ON `{database.name}`.* TO {USER}")
        return database

    def restart_with_tls(self) -> Path:
        """Returns the server's certificate."""
        certificate = self.make_certificate()
        self.stop()
        self.options += [f"--ssl-cert={certificate}", f"--ssl-key={certificate.with_suffix('.key')}"]
        self.start()
        return certificate

    def client_command(self, database: Database) -> list[str]:
        options = [f"--socket={self.directory}/socket", f"--user={self._admin_user}", "--default-character-set=utf8mb4"]
        return ["mariadb", "--no-defaults", *options, f"--database={database.name}"]

    def drop_database(self, database: Database) -> None:
        sessions = self.admin.query("SELECT id FROM information_schema.processlist WHERE db = %s", [database.name])
        for session in sessions:
            with contextlib.suppress(pymysql.OperationalError):  # it may have ended meanwhile
                self.admin.execute("KILL %s", session)
        self.admin.execute(f"DROP DATABASE IF EXISTS `{database.name}`")

    def _paths(self) -> list[str]:
        # Servers that share a tmpdir delete each other's temporary tables as they start.
        return ["--no-defaults", f"--datadir={self.directory}/data", f"--tmpdir={self.directory}"]

    def _install_command(self) -> list[str]:
        options = ["--skip-test-db", "--skip-name-resolve", f"--auth-root-socket-user={_ADMIN}"]
        return ["mariadb-install-db", *self._paths(), *options]

    def _server_command(self) -> list[str]:
        network = [f"--bind-address={self.host}", f"--port={self.port}", f"--socket={self.directory}/socket"]
        binlog = ["--server-id=1", "--log-bin=binlog", "--binlog-format=ROW"]
        return ["/usr/sbin/mariadbd", *self._paths(), *network, *binlog]

    def _create_account(self) -> None:
        self.admin.execute(f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'")
        self.admin.execute(f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {USER}")

    def _create_database_sql(self, name: str) -> str:
        return f"CREATE DATABASE `{name}` CHARACTER SET utf8mb4"


class MySQL(MariaDB):
    """Oracle's, which Debian does not have."""

    _admin_user = "root"

    def __init__(self, program: Path, *options: str) -> None:
        super().__init__(*options)
        self.program = str(program.resolve())

    def _install_command(self) -> list[str]:
        return [self.program, *self._paths(), "--initialize-insecure"]

    def _server_command(self) -> list[str]:
        return [self.program, *super()._server_command()[1:], "--mysqlx=OFF"]
