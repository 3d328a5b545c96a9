"""A throw-away MariaDB or MySQL with a binlog in ROW format, and otherwise its built-in settings."""

import contextlib
import functools
import os
import pwd
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from .database import PASSWORD, USER, Database, Server
from .waiting import wait_until

# Over the socket, MariaDB knows its administrator by the name of the system's user.
_ADMIN = pwd.getpwuid(os.geteuid()).pw_name


class MariaDB(Server):
    dialect = "mysql"
    admin_database = "mysql"
    _admin_user = _ADMIN
    _show_log_end = "SHOW MASTER STATUS"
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

    def log_end(self) -> tuple[str, int]:
        [(file, position, *_)] = self.admin.query(self._show_log_end)
        return file, position

    def gtids(self) -> str:
        return str(self.admin.value("SELECT @@gtid_binlog_pos"))

    def purge_log(self) -> None:
        """Begins a new file and deletes the others, which the server puts off while it or a reader needs them."""
        self.admin.execute("FLUSH BINARY LOGS")
        purge = f"PURGE BINARY LOGS TO '{self.log_end()[0]}'"

        def purged() -> bool:
            self.admin.execute(purge)
            return len(self.admin.query("SHOW BINARY LOGS")) == 1

        wait_until(purged, "the old binlog files to go")

    def replicate(self, primary: "MariaDB") -> None:
        """From the primary's present. This server needs --log-slave-updates and a --server-id of its own."""
        self.admin.execute(f"""
            RESET MASTER; SET GLOBAL gtid_slave_pos = '{primary.gtids()}';
            CHANGE MASTER TO MASTER_HOST = '{primary.host}', MASTER_PORT = {primary.port}, MASTER_USER = '{USER}',
                MASTER_PASSWORD = '{PASSWORD}', MASTER_USE_GTID = slave_pos;
            START SLAVE
        """)

    def stop_replicating(self) -> None:
        self.admin.execute("STOP SLAVE; RESET SLAVE ALL")

    def client_command(self, database: Database) -> list[str]:
        options = [f"--socket={self.directory}/socket", f"--user={self._admin_user}", "--default-character-set=utf8mb4"]
        return ["mariadb", "--no-defaults", *options, f"--database={database.name}"]

    def drop_database(self, database: Database) -> None:
        sessions = self.admin.query("SELECT id FROM information_schema.processlist WHERE db = %s", [database.name])
        for session in sessions:
            with contextlib.suppress(pymysql.OperationalError):  # it may have ended meanwhile
                self.admin.execute("KILL %s", session)
        self.admin.execute(f"SET lock_wait_timeout = 60; DROP DATABASE IF EXISTS `{database.name}`")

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


@functools.cache
def mysql_version(program: Path) -> tuple[int, int]:
    banner = subprocess.run([program, "--version"], check=True, capture_output=True, text=True).stdout
    [(major, minor)] = re.findall(r"Ver (\d+)\.(\d+)", banner)
    return int(major), int(minor)


class MySQL(MariaDB):
    """Oracle's, which Debian does not have: 5.7, or 8.4 and later."""

    GTIDS = ("--gtid-mode=ON", "--enforce-gtid-consistency=ON")
    _admin_user = "root"

    def __init__(self, program: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        super().__init__(*options, env=env)
        self.program = program.resolve()
        self.is_old = mysql_version(program) < (8, 0)
        if not self.is_old:
            self._show_log_end = "SHOW BINARY LOG STATUS"

    def gtids(self) -> str:
        return str(self.admin.value("SELECT @@global.gtid_executed"))

    def replicate(self, primary: MariaDB) -> None:
        """Both servers also need the options in GTIDS."""
        place: dict[str, object] = {"AUTO_POSITION": 1}
        place |= {"HOST": f"'{primary.host}'", "PORT": primary.port, "USER": f"'{USER}'", "PASSWORD": f"'{PASSWORD}'"}
        word = "MASTER" if self.is_old else "SOURCE"
        settings = ", ".join(f"{word}_{name} = {value}" for name, value in place.items())
        self.admin.execute("RESET MASTER" if self.is_old else "RESET BINARY LOGS AND GTIDS")
        self.admin.execute("SET GLOBAL gtid_purged = %s", [primary.gtids()])
        self.admin.execute(
            f"CHANGE MASTER TO {settings}; START SLAVE"
            if self.is_old
            else f"CHANGE REPLICATION SOURCE TO {settings}, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA"
        )

    def stop_replicating(self) -> None:
        self.admin.execute("STOP {0}; RESET {0} ALL".format("SLAVE" if self.is_old else "REPLICA"))

    def _paths(self) -> list[str]:
        home = self.program.parents[1]
        own = [f"--lc-messages-dir={home}/share/mysql", f"--plugin-dir={home}/lib/plugin"]
        return [*super()._paths(), *(own if self.is_old else [])]

    def _install_command(self) -> list[str]:
        return [str(self.program), *self._paths(), "--initialize-insecure"]

    def _server_command(self) -> list[str]:
        return [str(self.program), *super()._server_command()[1:], "--loose-mysqlx=OFF"]
