"""Which Label Studio a workspace uses."""

from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit

from toxcurate.workspace import Workspace
from toxcurate.workspace.credentials import STUDIO_CONNECTION


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)  # a legacy token, or a personal access token
    public_url: str  # what annotators open
    own: bool  # started by `annotate serve` here, so it reads clips from the workspace

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.url).hostname in ("127.0.0.1", "localhost", "::1")


def saved_connection(workspace: Workspace) -> Connection | None:
    saved = workspace.credentials.get(STUDIO_CONNECTION)
    return Connection(**saved) if saved else None


def save_connection(workspace: Workspace, connection: Connection) -> None:
    workspace.credentials.set(STUDIO_CONNECTION, asdict(connection))
