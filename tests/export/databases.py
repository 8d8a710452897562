"""Real databases to run SQL in. Each server lives in a temporary folder, for as long as its block.

PostgreSQL, MariaDB and MySQL listen only on a socket in that folder, and Spark only on loopback.
"""

import math
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from datetime import date, datetime
from datetime import time as time_of_day
from functools import partial
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import pyarrow
import pytest
from attrs import frozen

import treealg as ta

CHOSEN = os.environ.get("TREEALG_DATABASES", "").split()
NAMES = ["sqlite", "duckdb", "postgres", "mysql", "spark"]
KINDS = [bool, int, float, datetime, date, time_of_day, str]


@frozen
class Database:
    """`select(expressions, table, blind)` gives rows. Blind text ignores case or accents."""

    dialect: str | None
    select: Callable

    def values(self, expressions, table, blind=False):
        return list(map(list, zip(*self.select(", ".join(expressions), table, blind))))

    def __call__(self, model, table, *asked, blind=False):
        """For each class that is asked for, or None for the prediction, a value for each row."""
        expressions = [ta.to_sql(model, each, dialect=self.dialect) for each in asked or [None]]
        return self.values(expressions, table, blind)


def storable(run, table):
    """MySQL holds no infinity."""
    rows = zip(*table.values())
    rows = [r for r in rows if run.dialect != "mysql" or {math.inf, -math.inf}.isdisjoint(r)]
    return dict(zip(table, map(list, zip(*rows))))


def assert_agrees(run, model, table, proba=True, blind=False):
    table, classes = storable(run, table), model.schema.classes or ()
    labels, *shares = run(model, table, None, *classes[: 3 * proba], blind=blind)
    expected = ta.predict(model, table).tolist()
    assert labels == expected or (
        not classes and labels == pytest.approx(expected, rel=1e-12, abs=1e-12)
    )
    if shares:
        np.testing.assert_allclose(shares, ta.predict_proba(model, table).T[:3], atol=1e-12)


def _kind(cells):
    kinds = {next(k for k in KINDS if isinstance(c, k)) for c in cells if c is not None}
    return max(kinds, key=KINDS.index, default=float)


def _declared(table, quote, types):
    type_of = dict(zip(KINDS, types))
    names = [quote + name.replace(quote, quote * 2) + quote for name in table]
    columns = [f"{name} {type_of[_kind(cells)]}" for name, cells in zip(names, table.values())]
    return ", ".join(["place INT", *columns])


def _rows(table, convert=lambda cell: cell):
    return [(place, *map(convert, row)) for place, row in enumerate(zip(*table.values()))]


def _as_text(cell):
    return cell.isoformat() if isinstance(cell, date | time_of_day) else cell


def _in_sqlite(expressions, table, blind):
    types = [""] * 6 + ["COLLATE NOCASE" * blind]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t ({})".format(_declared(table, '"', types)))
        database.executemany(
            f"INSERT INTO t VALUES (?{', ?' * len(table)})", _rows(table, _as_text)
        )
        return database.execute(f"SELECT {expressions} FROM t").fetchall()


DUCK = duckdb.connect(config={"threads": 1})


def _in_duckdb(expressions, table, blind):
    types = ["BOOL", "BIGINT", "DOUBLE", "TIMESTAMP", "DATE", "TIME"]
    declared = _declared(table, '"', [*types, "TEXT" + " COLLATE NOCASE.NOACCENT" * blind])
    DUCK.execute(f"CREATE OR REPLACE TABLE t ({declared})")
    columns = [range(len(next(iter(table.values())))), *table.values()]
    DUCK.from_arrow(pyarrow.table({f"c{i}": c for i, c in enumerate(columns)})).insert_into("t")
    return DUCK.execute(f"SELECT {expressions} FROM t ORDER BY place").fetchall()


in_sqlite, in_duckdb = Database(None, _in_sqlite), Database(None, _in_duckdb)
EMBEDDED = {
    "sqlite": Database("sqlite", _in_sqlite),
    "duckdb": Database("duckdb", _in_duckdb),
    "common-sqlite": in_sqlite,
    "common-duckdb": in_duckdb,
}


def _program(name):
    """Debian keeps the servers off the PATH."""
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
    ]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is not installed. docs/sql.md says where to get it."
    return found


@contextmanager
def _serving(command, connect, **how):
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, **how)
        try:
            for _ in range(600):
                try:
                    connection = connect()
                    break
                except Exception:  # Each driver has its own errors for a server that is not up yet.
                    if server.poll() is not None:
                        log.seek(0)
                        raise RuntimeError(log.read()) from None
                    time.sleep(0.2)
            else:
                raise TimeoutError(f"{command[0]} did not start.")
            with closing(connection):
                yield connection
        finally:
            server.terminate()
            server.wait()


@contextmanager
def postgres():
    import pg8000.native

    def select(expressions, table, blind):
        types = ["BOOL", "BIGINT", "FLOAT", "TIMESTAMP", "DATE", "TIME"]
        declared = _declared(table, '"', [*types, "TEXT" + " COLLATE blind" * blind])
        connection.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({declared})")
        for row in _rows(table):
            cells = {f"c{i}": cell for i, cell in enumerate(row)}
            connection.run(f"INSERT INTO t VALUES ({', '.join(f':{c}' for c in cells)})", **cells)
        return connection.run(f"SELECT {expressions} FROM t ORDER BY place")

    with tempfile.TemporaryDirectory() as folder:
        how = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL does not run as root.
            how["user"] = "nobody"
            shutil.chown(folder, "nobody")
        settings = ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"]
        subprocess.run(
            [_program("initdb"), *settings, "-N"], check=True, capture_output=True, **how
        )
        command = [_program("postgres"), "-D", "data", "-F", "-h", "", "-k", folder, "-p", "5432"]
        socket = f"{folder}/.s.PGSQL.5432"
        connect = partial(pg8000.native.Connection, "test", database="postgres", unix_sock=socket)
        with _serving(command, connect, **how) as connection:
            connection.run(
                "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', "
                "deterministic = false)"
            )
            yield Database("postgres", select)


@contextmanager
def mysql(program="mysqld"):
    import pymysql

    def select(expressions, table, blind):
        types = ["BOOL", "BIGINT", "DOUBLE", "DATETIME(6)", "DATE", "TIME(6)"]
        text = f"TEXT COLLATE utf8mb4_{'general_ci' if blind else 'bin'}"
        cursor.execute("DROP TABLE IF EXISTS t")
        cursor.execute(f"CREATE TABLE t ({_declared(table, '`', [*types, text])}) ENGINE = MyISAM")
        rows = _rows(table, lambda c: None if isinstance(c, float) and math.isnan(c) else c)
        cursor.executemany(f"INSERT INTO t VALUES (%s{', %s' * len(table)})", rows)
        cursor.execute(f"SELECT {expressions} FROM t ORDER BY place")
        return cursor.fetchall()

    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(data := f"{folder}/data")
        command = [_program(program), "--no-defaults", f"--datadir={data}", f"--tmpdir={folder}"]
        command += ["--user=root"] * (os.geteuid() == 0)
        if program == "mysqld":
            subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        command += ["--mysqlx=OFF" if program == "mysqld" else "--skip-grant-tables"]
        command += ["--skip-networking", f"--socket={folder}/socket", f"--pid-file={folder}/pid"]
        connect = partial(pymysql.connect, unix_socket=f"{folder}/socket", user="root")
        with _serving(command, connect) as connection, connection.cursor() as cursor:
            cursor.execute("CREATE DATABASE test")
            cursor.execute("USE test")
            yield Database("mysql", select)


@contextmanager
def spark():
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    def select(expressions, table, blind):
        types = ["BOOLEAN", "BIGINT", "DOUBLE", "TIMESTAMP_NTZ", "DATE", "STRING"]
        declared = _declared(table, "`", [*types, "STRING" + " COLLATE UNICODE_CI_AI" * blind])
        readers = {float: float, time_of_day: _as_text}
        typed = {
            name: [c if c is None else readers.get(kind, lambda c: c)(c) for c in cells]
            for (name, cells), kind in zip(table.items(), map(_kind, table.values()))
        }
        session.createDataFrame(_rows(typed), declared).createOrReplaceTempView("t")
        return session.sql(f"SELECT {expressions} FROM t").collect()

    local = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, local):
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": folder,
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        java = session.sparkContext._gateway.proc
        try:
            yield Database("spark", select)
        finally:
            session.stop()
            java.stdin.close()
            java.wait()
            SparkContext._gateway = SparkContext._jvm = None  # So that it can be started again.


SERVERS = {
    "postgres": postgres,
    "mariadb": partial(mysql, "mariadbd"),
    "mysql": mysql,
    "spark": spark,
}


@contextmanager
def started(name):
    if name in EMBEDDED:
        yield EMBEDDED[name]
    else:
        with SERVERS[name]() as database:
            yield database
