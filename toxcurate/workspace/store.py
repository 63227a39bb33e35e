"""The workspace: a folder with a recipe, one SQLite database, and media."""

import hmac
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from toxcurate.errors import CurateError
from toxcurate.files import write_text
from toxcurate.progress import say
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import load_recipe, parse_recipe, read_recipe_text
from toxcurate.workspace import database
from toxcurate.workspace.credentials import Credentials
from toxcurate.workspace.failures import explain
from toxcurate.workspace.ledger import Ledger

RECIPE_FILE = "curate.toml"
DATABASE_FILE = "curate.db"
CREDENTIALS_FILE = "credentials.json"
LEDGER_FOLDER = "ledger"
SOURCES_FOLDER, CLIPS_FOLDER = "media/sources", "media/clips"
_MADE_BY_WORK = (CREDENTIALS_FILE, LEDGER_FOLDER, SOURCES_FOLDER, CLIPS_FOLDER, "studio")


class Workspace:
    """Opens an existing workspace. `Workspace.create` makes one."""

    def __init__(self, root: str | Path = ".") -> None:
        self.root = Path(root).expanduser().resolve()
        if not (self.root / RECIPE_FILE).is_file():
            above = next((folder for folder in self.root.parents if (folder / RECIPE_FILE).is_file()), None)
            remedy = (
                f"It lies inside the workspace {above}: go there, or name it with -w."
                if above
                else "Name one with `curate -w DIR ...`, or make one with `curate init DIR --recipe toxcmm`."
            )
            raise CurateError(f"{self.root} is not a workspace: it has no {RECIPE_FILE}. {remedy}")
        self._refuse_a_lost_database()
        self.credentials = Credentials(self.root / CREDENTIALS_FILE)
        self._thread = threading.local()
        # Before the recipe: a newer release's has keys that would only be reported as unknown.
        self._connect()
        try:
            self.recipe: Recipe = load_recipe(self.root / RECIPE_FILE)
        except CurateError:
            self.close()
            raise

    def _refuse_a_lost_database(self) -> None:
        """A new, empty one would hide the loss. A recipe alone, as in a fresh checkout, is no loss."""
        path = self.root / DATABASE_FILE
        if not (path.is_file() and path.stat().st_size) and any(self.path(n).exists() for n in _MADE_BY_WORK):
            raise CurateError(
                f"{path} is missing or empty, though this workspace has been used. Restore it from a backup, "
                f"or start afresh with `curate init . --recipe {RECIPE_FILE}` in that folder."
            )

    @classmethod
    def create(cls, root: str | Path, recipe: str | Path, language: str | None = None) -> Self:
        """`recipe` is a built-in recipe's name or a TOML file. Repeating the same call changes nothing."""
        import tomlkit

        root = Path(root).expanduser()
        text = read_recipe_text(recipe)
        wanted = parse_recipe(text, str(recipe))
        if language:
            document = tomlkit.parse(text)
            document["language"] = language
            text = tomlkit.dumps(document)
            wanted = parse_recipe(text, f"{recipe} with language {language!r}")
        if root.is_file():
            raise CurateError(f"{root} is a file. Name a folder for the workspace.")
        if not (root / RECIPE_FILE).exists():
            # First, since the recipe marks a folder that needs neither again.
            if not (root / ".gitignore").exists():
                write_text(root / ".gitignore", f"{CREDENTIALS_FILE}\nstudio/\n")  # both hold logins
            write_text(root / RECIPE_FILE, text)
        elif load_recipe(root / RECIPE_FILE) != wanted:
            raise CurateError(
                f"{root} is already a workspace, with other settings. "
                f"Edit its {RECIPE_FILE}, or choose another folder."
            )
        database.connect(root / DATABASE_FILE).close()
        return cls(root)

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection. Rows can be indexed by column name."""
        if not hasattr(self._thread, "db"):
            self._connect()
        connection: sqlite3.Connection = self._thread.db
        return connection

    @property
    def ledger(self) -> Ledger:
        if not hasattr(self._thread, "db"):
            self._connect()
        ledger: Ledger = self._thread.ledger
        return ledger

    def _connect(self) -> None:
        """Opens this thread's connection, and brings the database and the ledger into step."""
        self._thread.db = db = database.connect(self.root / DATABASE_FILE)
        try:
            self._thread.ledger = Ledger(self.root / LEDGER_FOLDER, db)
            if self.ledger.has_unread_files():
                from toxcurate.workspace.takedowns import replay_ledger  # It imports this module.

                replay_ledger(self)
        except BaseException:
            vars(self._thread).pop("db").close()
            raise
        try:
            self.ledger.fill()
        except (OSError, sqlite3.OperationalError) as error:  # The database is whole, and can still be read.
            say(f"Warning: {LEDGER_FOLDER}/ could not be brought up to date. {explain(error)}")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and may be nested. When the outermost one ends, the ledger has its lasting rows."""
        with database.transaction(self.db) as db:
            yield db
        if not db.in_transaction:
            self.ledger.copy_new_rows()

    def close(self) -> None:
        if connection := vars(self._thread).pop("db", None):
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def path(self, stored: str) -> Path:
        """The file behind a path as the database stores it."""
        return self.root / stored

    def relative(self, path: Path) -> str:
        """A path inside the workspace, as the database stores it."""
        return path.relative_to(self.root).as_posix()

    def get_meta(self, key: str) -> str | None:
        return database.get_meta(self.db, key)

    def set_meta(self, key: str, value: str | None) -> None:
        """None deletes the key."""
        database.set_meta(self.db, key, value)

    def pseudonym(self, name: str) -> str:
        """A stand-in for a name that is stable here, and cannot be linked to it without the credentials."""
        return self.secret_key(name).hex()[:16]

    def secret_key(self, purpose: str) -> bytes:
        """32 bytes that follow from the credentials alone, so a restored database has the same."""
        return hmac.digest(self._pseudonym_key, purpose.encode(), "sha256")

    @cached_property
    def _pseudonym_key(self) -> bytes:
        return bytes.fromhex(self.credentials.get_or_create("pseudonym_key", secrets.token_hex))

    @contextmanager
    def exclusive(self, activity: str, *, wait: bool = False) -> Iterator[None]:
        """Keeps other commands from the same activity. Re-entrant, and freed if the process dies.

        `wait` suits an activity that is soon over: this command then takes its turn, and is not refused.
        """
        from filelock import FileLock, Timeout

        (self.root / ".locks").mkdir(exist_ok=True)
        lock = FileLock(self.root / ".locks" / activity, is_singleton=True)
        try:
            held = lock.acquire(timeout=database.BUSY_SECONDS if wait else 0)
        except Timeout:
            raise CurateError(
                f"Another command is running `{activity}` in this workspace. Wait for it to end, or stop it."
            ) from None
        with held:
            yield
