"""The takedowns that `forget` has yet to finish. Apart from it, so that `status` starts quickly."""

from toxcurate.workspace import Workspace

# In the meta table, followed by a source's id: what is left to do outside the database. It holds no content.
UNFINISHED = "unfinished_forget "


def unfinished_takedowns(workspace: Workspace) -> list[str]:
    """The sources whose `forget` was cut short, or could not reach Label Studio."""
    keys = workspace.db.execute("SELECT key FROM meta WHERE key GLOB ? ORDER BY key", (f"{UNFINISHED}*",))
    return [key.removeprefix(UNFINISHED) for (key,) in keys]
