"""Real databases to run the SQL on. Servers listen on a socket in a new folder, and on no port."""

import datetime
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from tests.ray_fixtures import wait_until

DIALECTS = ["sqlite", "duckdb", "postgres", "mysql"]


class Database:
    def __init__(self, dialect, connection, error):
        self.dialect, self.error = dialect, error
        self._cursor = connection.cursor()

    def evaluate(self, expression, table, declared=None):
        """The expression's value for each row. `declared` replaces every column's type."""
        quote = "`" if self.dialect == "mysql" else '"'
        columns = [
            f"{quote}{field.name.replace(quote, quote * 2)}{quote} "
            f"{self._type(field.type) if declared is None else declared}"
            for field in table.schema
        ]
        self._cursor.execute("DROP TABLE IF EXISTS t")
        self._cursor.execute(f"CREATE TABLE t (n INTEGER, {', '.join(columns)})")
        marks = ["?" if self.dialect in ("sqlite", "duckdb") else "%s"] * (len(columns) + 1)
        rows = [[n, *map(self._stored, row.values())] for n, row in enumerate(table.to_pylist())]
        values = ", ".join([f"({', '.join(marks)})"] * len(rows))
        self._cursor.execute(f"INSERT INTO t VALUES {values}", [it for row in rows for it in row])
        self._cursor.execute(f"SELECT {expression} FROM t ORDER BY n")
        return [label for (label,) in self._cursor.fetchall()]

    def _type(self, kind):
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        if pa.types.is_timestamp(kind) and self.dialect == "mysql":
            return "TIMESTAMP(6) NULL" if kind.tz else "DATETIME(6)"
        if pa.types.is_timestamp(kind):
            return "TIMESTAMPTZ" if kind.tz else "TIMESTAMP"
        if pa.types.is_decimal(kind):
            return f"DECIMAL({kind.precision}, {kind.scale})"
        if pa.types.is_time(kind):
            return "TIME(6)" if self.dialect == "mysql" else "TIME"
        names = {"bool": "BOOLEAN", "int64": "BIGINT", "double": "DOUBLE PRECISION"}
        return "DATE" if pa.types.is_date(kind) else names.get(str(kind), "TEXT")

    def _stored(self, cell):
        if self.dialect == "sqlite" and isinstance(cell, Decimal | datetime.date | datetime.time):
            return str(cell)
        if self.dialect == "mysql" and isinstance(cell, float):  # it has no NaN and no infinity
            return None if cell != cell else max(min(cell, 1.7e308), -1.7e308)
        if self.dialect == "mysql" and getattr(cell, "tzinfo", None):
            return cell.astimezone(datetime.timezone(datetime.timedelta(hours=-5)))
        return cell


@contextmanager
def opened(dialect):
    connect = {"sqlite": _sqlite, "duckdb": _duckdb, "postgres": _postgres, "mysql": _mariadb}
    with connect[dialect]() as (connection, error), closing(connection):
        yield Database(dialect, connection, error)


@contextmanager
def _sqlite():
    yield sqlite3.connect(":memory:"), sqlite3.Error


@contextmanager
def _duckdb():
    import duckdb

    offline = {"autoinstall_known_extensions": False, "enable_external_access": False}
    yield duckdb.connect(config=offline), duckdb.Error


@contextmanager
def _postgres():
    import psycopg

    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    initdb, postgres = (_program(name, folders) for name in ("initdb", "postgres"))

    def commands(folder):
        settings = ["-c", "listen_addresses=", "-c", "fsync=off", "-c", "timezone=America/Lima"]
        return (
            [initdb, "-D", f"{folder}/data", "-U", "test", "-E", "UTF8", "--no-locale", "-N"],
            [postgres, "-D", f"{folder}/data", "-k", folder, *settings],
        )

    def connect(folder):
        return psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True)

    with _server(commands, connect, psycopg.Error) as connection:
        yield connection, psycopg.Error


@contextmanager
def _mariadb():
    import pymysql

    folders = ["/usr/sbin", os.environ["PATH"]]
    install, mariadbd = (_program(name, folders) for name in ("mariadb-install-db", "mariadbd"))

    def commands(folder):
        own = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        local = ["--skip-networking", "--skip-grant-tables", f"--socket={folder}/socket"]
        settings = ["--default-time-zone=-05:00"]
        return [install, *own, "--skip-name-resolve"], [mariadbd, *own, *local, *settings]

    def connect(folder):
        return pymysql.connect(unix_socket=f"{folder}/socket", database="test", autocommit=True)

    with _server(commands, connect, pymysql.Error) as connection:
        connection.cursor().execute("ALTER DATABASE test CHARACTER SET utf8mb4")
        yield connection, pymysql.Error


def _program(name, folders):
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"needs {name}")


@contextmanager
def _server(commands, connect, error):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # neither server runs as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        prepare, start = commands(folder)
        subprocess.run(prepare, check=True, **options)
        connections = []

        def is_up():
            with suppress(error):
                connections.append(connect(folder))
            return connections

        with subprocess.Popen(start, **options) as server:
            try:
                wait_until(is_up)
                yield connections[0]
            finally:
                server.terminate()
