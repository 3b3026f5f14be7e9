"""Run a query on a table `predictions` in DuckDB, SQLite or a throwaway PostgreSQL."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from tests.shared import unavailable

SQL_TYPES = {
    pa.float64(): "DOUBLE PRECISION",
    pa.float32(): "REAL",
    pa.int64(): "BIGINT",
    pa.bool_(): "BOOLEAN",
    pa.string(): "TEXT",
    pa.large_string(): "TEXT",
}


def _create(table):
    quoted = ('"' + name.replace('"', '""') + '"' for name in table.column_names)
    types = (SQL_TYPES.get(kind) or f"NUMERIC({kind.precision}, {kind.scale})" for kind in table.schema.types)
    return f"CREATE TEMPORARY TABLE predictions ({', '.join(map(' '.join, zip(quoted, types, strict=True)))})"


def _rows(table):
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _columns(cursor):
    names = [column[0] for column in cursor.description]
    assert len(set(names)) == len(names), names
    return dict(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))


def in_duckdb(query, table):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.from_arrow(table).create("predictions")
        return _columns(connection.execute(query))


def in_sqlite(query, table):
    """SQLite widens a float32, and stores NaN as NULL."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(_create(table))
        marks = ", ".join("?" * table.num_columns)
        connection.executemany(f"INSERT INTO predictions VALUES ({marks})", _rows(table))
        return _columns(connection.execute(query))


def _in_postgresql(connection, query, table):
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(_create(table))
        with cursor.copy("COPY predictions FROM STDIN") as copy:
            for row in _rows(table):
                copy.write_row(row)
        return _columns(cursor.execute(query))


@contextmanager
def postgresql():
    """Run a cluster in a temporary folder, on loopback only and with a password."""
    import psycopg

    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := shutil.which("initdb") or next(reversed(installed), None)):
        unavailable("PostgreSQL is not installed")
    programs, password = Path(initdb).resolve().parent, secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL, timeout=120)

        (Path(folder) / "password").write_text(password)
        login = "--username=tests", "--auth=scram-sha-256", "--pwfile=password"
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            address = {"host": "127.0.0.1", "port": port, "dbname": "postgres"}
            with psycopg.connect(**address, user="tests", password=password) as connection:
                yield partial(_in_postgresql, connection)
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
