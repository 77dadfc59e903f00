"""Where a database is, and how to speak of it without giving its password away."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from gxdb.errors import GxdbError

DEFAULT_FILE = "gxdb.sqlite"
FORMS = "Use a file name, sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE."


def resolve(address: str | os.PathLike[str] | URL | None) -> URL:
    address = address or os.environ.get("GXDB_URL") or DEFAULT_FILE
    if isinstance(address, os.PathLike) or (
        isinstance(address, str) and not re.search(r"^\w{2,}:|password=|:.*@", address)
    ):
        address = URL.create("sqlite", database=os.fspath(address))
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        # The text is not repeated, as there is no telling which part of it is the password.
        raise GxdbError(f"Can't read the database URL. {FORMS}") from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        if "@" in f"{url.host}{url.database}":
            raise GxdbError("The database URL holds more than one @. Inside a password, write it as %40.")
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise GxdbError(f"gxdb runs on SQLite and PostgreSQL, not on {backend}. {FORMS}")
    if url.host or url.username or url.password:
        raise GxdbError("A SQLite URL has three slashes before a relative path, as in sqlite:///lab.sqlite.")
    file = sqlite_file(url)
    return url.set(drivername="sqlite", database=str(file.expanduser().absolute()) if file else url.database)


def sqlite_file(url: URL) -> Path | None:
    """The file's path, unless the database is on a server, in memory or named by a SQLite URI."""
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:") or "uri" in url.query:
        return None
    return Path(url.database or "")


def describe(url: URL) -> str:
    """Query parameters are left out, since they can hold secrets too."""
    plain = url.set(drivername=url.get_backend_name(), query={})
    return str(sqlite_file(url) or plain.render_as_string(hide_password=True))
