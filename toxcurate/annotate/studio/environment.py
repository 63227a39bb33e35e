"""Label Studio's own Python environment. It pins libraries that toxcurate needs newer."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from toxcurate.errors import CurateError
from toxcurate.files import cache_folder, digest
from toxcurate.progress import say

# Exact, because `addon/` builds on this release's internals.
LABEL_STUDIO_VERSION = "1.23.2"
REQUIREMENTS = (f"label-studio=={LABEL_STUDIO_VERSION}", "waitress>=3,<4")
LAUNCHER = Path(__file__).parent / "addon" / "launch.py"
DATABASE_FILE = "label_studio.sqlite3"

_PRIVATE_SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "LOCAL_FILES_SERVING_ENABLED": "false",
    "DJANGO_DB": "sqlite",
    "DEBUG": "false",
    "LOG_LEVEL": "WARNING",
}
# Label Studio reads over a hundred unprefixed variables, HOST and DATABASE_NAME among them, so it inherits
# only what Python, the system and PostgreSQL's client need.
_INHERITED_PREFIXES = ("PATH", "HOME", "USER", "LANG", "LC_", "TMP", "TEMP", "LD_", "DYLD_", "PG", "SSL_")
_INHERITED_ON_WINDOWS = ("SYSTEMROOT", "WINDIR", "APPDATA", "LOCALAPPDATA")


def server_variables(data: Path) -> dict[str, str]:
    """The environment of a Label Studio that keeps its files in `data` and contacts no other host."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.upper().startswith(_INHERITED_PREFIXES + _INHERITED_ON_WINDOWS)
    }
    settings = _PRIVATE_SETTINGS | {"BASE_DATA_DIR": str(data)}
    return (
        inherited | {"PYTHONUTF8": "1"} | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
    )


def environment_folder() -> Path:
    return cache_folder() / f"label-studio-{LABEL_STUDIO_VERSION}-{digest(REQUIREMENTS, sys.base_prefix)[:8]}"


def empty_database() -> Path:
    """A database with every migration applied, to copy. It is made last, so it marks a whole install."""
    return environment_folder() / DATABASE_FILE


def server_python() -> Path:
    """The environment's interpreter, installing Label Studio on first use."""
    folder = environment_folder()
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not (empty_database().exists() and python.exists()):
            _install(folder, python)
    return python


def _install(folder: Path, python: Path) -> None:
    from uv import find_uv_bin

    say(f"Installing Label Studio {LABEL_STUDIO_VERSION} (750 MB) in {folder}. This happens once.")
    uv = find_uv_bin()
    _run([uv, "venv", "--allow-existing", "--python", sys.executable, folder], folder.parent)
    install: list[str | Path] = [uv, "pip", "install", "--python", python, *REQUIREMENTS]
    if sys.version_info >= (3, 14):
        # It pins a NumPy with no wheels for this Python, and a django-environ that cannot be imported in it.
        (folder / "overrides.txt").write_text("numpy>=2.3.3,<3\ndjango-environ>=0.12,<1\n", encoding="utf-8")
        install += ["--overrides", "overrides.txt"]
    _run(install, folder)
    say("Preparing its database.")
    with tempfile.TemporaryDirectory(dir=folder) as data:
        _run([python, LAUNCHER, "migrate"], folder, server_variables(Path(data)))
        Path(data, DATABASE_FILE).replace(empty_database())


def _run(command: list[str | Path], folder: Path, variables: dict[str, str] | None = None) -> None:
    # In `folder`, so that uv does not apply the settings of whatever project the user stands in.
    finished = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True
    )
    if finished.returncode:
        raise CurateError(
            f"Could not install Label Studio:\n{finished.stderr.decode(errors='replace')[-1500:].strip()}\n"
            "Check the network and the free disk space, and run the command again. "
            "Or use a server that you already have, with `curate annotate connect`."
        )
