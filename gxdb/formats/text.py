"""Files to text."""

import os
from pathlib import Path

from charset_normalizer import from_bytes
from xopen import xopen

from gxdb.errors import GxdbError

FilePath = str | os.PathLike[str]

MAX_BYTES = 8 * 2**30
"""After decompression: a 60,000 x 15,000 matrix fits."""
PIECE = 2**26


def read_text(path: FilePath) -> str:
    """A file's text. It may be compressed (gzip, bzip2, xz or zstd), and in UTF-8, UTF-16 or Windows-1252."""
    # The smallest sample, so that the first encoding which fits every byte wins. Judged on how the text looks, valid
    # UTF-8 with a few symbols in it can lose to Windows-1252.
    match = from_bytes(_read_bytes(path), steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None or "\0" in (text := str(match)):
        raise GxdbError(
            f"{path} is not a text file in UTF-8, UTF-16 or Windows-1252. Save it as CSV or tab-separated text."
        )
    return text


def _read_bytes(path: FilePath) -> bytes:
    pieces: list[bytes] = []
    try:
        size = Path(path).stat().st_size
        with xopen(path, "rb", threads=0) as file:
            while size <= MAX_BYTES and (piece := file.read(max(size, PIECE))):
                if b"\0" * 8 in piece[:65536]:
                    return piece[:65536]  # no text has these, so the rest need not be unpacked
                pieces.append(piece)
                size = max(size, sum(map(len, pieces)))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise GxdbError(f"Can't open {path}: {error.strerror}. Check the path.") from None
    except Exception as error:  # each decompressor has error types of its own
        raise GxdbError(f"{path} is truncated or damaged ({error}). Copy or download it again.") from None
    if size > MAX_BYTES:
        raise GxdbError(
            f"{path} is over the limit of {MAX_BYTES // 2**30} GiB of text. Split it by samples, and use --append."
        )
    return b"".join(pieces)
