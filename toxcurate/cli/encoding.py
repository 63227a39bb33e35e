"""Speaking UTF-8 whatever the locale says."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path


def use_utf8() -> None:
    """Under a locale such as C or Latin-1, this starts the program again in Python's UTF-8 mode.

    Python settles how it reads arguments and file names as it starts. On macOS and Windows, that is as UTF-8.
    """
    if sys.getfilesystemencoding() != "utf-8":
        with suppress(UnicodeDecodeError):  # these names really are in the locale's encoding
            for name in map(os.fsencode, (str(Path.cwd()), *sys.orig_argv)):
                name.decode()
            arguments = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
            os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
