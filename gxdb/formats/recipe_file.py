"""A recipe in TOML: `steps`, and any of the run's options."""

import tomllib
from typing import Any

from gxdb.errors import GxdbError
from gxdb.formats.text import FilePath, read_text


def read_recipe(path: FilePath) -> tuple[Any, dict[str, Any]]:
    try:
        options = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise GxdbError(f'{path} is not valid TOML: {error}. A recipe looks like: steps = ["log", "t"]') from None
    return options.pop("steps", ()), options
