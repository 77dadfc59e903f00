"""Living in somebody else's database."""

import shutil
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy
from helpers import ROOT, frames, noise

import gxdb

HOST = [
    "CREATE TABLE runs (id integer PRIMARY KEY, note text)",
    "INSERT INTO runs VALUES (1, 'the host''s')",
    "CREATE TABLE alembic_version (version_num text)",
    "INSERT INTO alembic_version VALUES ('abc')",
    "CREATE VIEW gx_mine AS SELECT * FROM runs",
]


@pytest.fixture
def host(place):
    place.execute(*([f"CREATE SCHEMA {place.schema}"] if place.schema else []), *HOST)
    return place


def objects(place):
    if place.schema:
        return {
            name
            for (name,) in place.execute(
                f"SELECT relname FROM pg_class WHERE relnamespace = '{place.schema}'::regnamespace"
            )
        }
    return {name for (name,) in place.execute("SELECT name FROM sqlite_master WHERE name NOT LIKE 'sqlite_autoindex%'")}


def test_init_and_drop_touch_nothing_of_the_hosts(host, cli):
    before = objects(host)
    refused = cli("demo")
    assert refused.status == 1 and "gxdb db init" in refused.err
    assert objects(host) == before

    assert [cli(*command).status for command in (["db", "init"], ["db", "init"], ["demo"], ["db", "upgrade"])] == [
        0
    ] * 4
    assert all(name.startswith(("gxdb_", "gx_")) for name in objects(host) - before)
    dropped = cli("db", "drop", "--yes")
    assert "1 experiment and 1 run" in dropped.err
    assert objects(host) == before
    assert host.execute("SELECT * FROM gx_mine, alembic_version") == [(1, "the host's", "abc")]
    assert host.schema or host.execute("PRAGMA journal_mode") == [("delete",)]


def test_init_refuses_to_take_a_hosts_name(host, cli):
    host.execute("CREATE VIEW gx_runs AS SELECT * FROM runs")
    before = objects(host)
    assert "'gx_runs'" in cli("db", "init").err
    assert objects(host) == before


def test_a_schema_of_gxdbs_own_comes_and_goes(postgres_place, cli):
    schema = f'Odd "{postgres_place.schema}; name'
    here = ["--db", postgres_place.url, "--schema", schema]
    assert cli("db", "init", *here).status == cli(*here, "demo").status == 0
    assert cli("sql", "SELECT count(*) AS n FROM gx_runs", "--json", *here).json == [{"n": 1}]
    assert postgres_place.schema in cli("list", "--db", postgres_place.url).err
    assert cli("db", "drop", "--yes", *here).status == 0
    assert postgres_place.execute(f"SELECT 1 FROM pg_namespace WHERE nspname = '{schema}'") == []


def test_drop_does_not_take_a_users_view_along(postgres_place):
    database = gxdb.Database(postgres_place.url, schema=postgres_place.schema)
    database.init()
    postgres_place.execute("CREATE VIEW latest AS SELECT max(run_id) FROM gx_runs")
    with database, pytest.raises(gxdb.GxdbError, match="view latest depends"):
        database.drop()
    assert postgres_place.execute("SELECT * FROM latest") == [(None,)]


def test_a_borrowed_engine_is_left_as_it_was(db, place):
    url = sqlalchemy.make_url(place.url).set(drivername="postgresql+psycopg" if place.schema else "sqlite")
    engine = sqlalchemy.create_engine(url, pool_size=1, max_overflow=0, isolation_level="AUTOCOMMIT")
    probe = "SHOW search_path" if place.schema else "PRAGMA foreign_keys"

    def state():
        with engine.connect() as connection:
            connection.exec_driver_sql("CREATE TEMPORARY TABLE IF NOT EXISTS can_write (x integer)")
            return connection.exec_driver_sql(probe).scalar()

    before = state()
    with gxdb.connect(engine, schema=place.schema) as borrowed:
        borrowed.import_data(*frames(*noise()), "e").run("t top:n=3 knn").delete()
        assert len(borrowed.sql("SELECT * FROM gx_samples")) == 30
    assert state() == before
    assert place.row_counts()["gxdb_predictions"] == 0  # the cascade ran
    engine.dispose()


def test_too_old_and_too_new_say_what_to_do(db, place, cli, tmp_path):
    """A copy of the package with one more revision plays the next release."""
    db.import_data(*frames(*noise()), "e").run("t top:n=3")
    shutil.copytree(ROOT / "gxdb", "next/gxdb")
    shutil.copytree(ROOT / "migrations", "next/gxdb/migrations")
    newest = max(path.name[1:5] for path in (ROOT / "migrations/versions").glob("r*.py"))
    Path("next/gxdb/migrations/versions/r9999_more.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{newest}'\n"
        "def upgrade(): op.execute('ALTER TABLE gxdb_runs ADD COLUMN more text')\n"
    )

    def next_release(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "gxdb", *arguments], cwd=tmp_path / "next", capture_output=True, text=True
        )

    refused = next_release("list")
    assert refused.returncode == 1 and "too old" in refused.stderr and "gxdb db upgrade" in refused.stderr
    assert "to 9999" in next_release("db", "upgrade").stderr
    assert "Selected features" in next_release("show", "1").stdout
    for command in (["list"], ["db", "upgrade"], ["db", "init"], ["db", "drop", "--yes"]):
        refused = cli(*command)
        assert refused.status == 1 and "too new" in refused.err and "Install a newer gxdb" in refused.err


def test_the_migrations_match_the_models(host):
    for command in (["upgrade", "head"], ["check"]):
        done = subprocess.run(
            [sys.executable, "-m", "alembic", "-c", ROOT / "alembic.ini", *command], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert host.execute("SELECT count(*) FROM gx_runs") == [(0,)]


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://lab:hunter2@127.0.0.1:{port}/lab",
        "postgres://lab@127.0.0.1:{port}/lab?password=hunter2",
        "postgresql://lab:x@hunter2@127.0.0.1:{port}/lab",
        "postgresql:/lab:hunter2@127.0.0.1:{port}/lab",
        "postgresql://lab:hunter2/lab",
        "mysql://lab:hunter2@127.0.0.1:{port}/lab",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_an_unreachable_database_never_shows_its_password(cli, form):
    with socket.socket() as closed:  # bound and not listening, so the port is ours and refuses
        closed.bind(("127.0.0.1", 0))
        outcome = cli("demo", "--db", form.format(port=closed.getsockname()[1]))
    assert outcome.status == 1 and outcome.err.count("\n") == 1
    assert "hunter2" not in outcome.out + outcome.err
    assert not list(Path().iterdir())


def test_only_import_and_demo_create_a_file(cli):
    for command in (["list"], ["run", "e"], ["show", "1"], ["sql", "SELECT 1"], ["db", "upgrade"], ["db", "drop"]):
        assert "There is no database" in cli(*command).err
    assert not list(Path().iterdir())
    assert cli("demo").status == 0
    assert sqlite3.connect("gxdb.sqlite").execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_file_that_is_no_database_is_left_alone(cli):
    Path("notes.txt").write_text("not a database\n" * 50)
    assert "not a database" in cli("demo", "--db", "notes.txt").err
    assert Path("notes.txt").read_text() == "not a database\n" * 50


def test_writers_at_the_same_time_all_succeed(db, place):
    matrix, sheet = frames(*noise(32, 300))
    db.import_data(matrix.iloc[:, :8], sheet[:8], "shared")

    def work(number):
        with gxdb.connect(place.url, schema=place.schema) as database:
            database.import_data(matrix.iloc[:, : 8 * number + 8], sheet[: 8 * number + 8], "shared", append=True)
            return database.import_data(matrix[::-1], sheet, f"own{number}").run("t top:n=5 knn").id

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(4)))) == 4
    assert db.experiment("shared").values.to_numpy().tolist() == matrix.to_numpy().tolist()
