"""Measuring how much a call asks of the database, in a way that does not depend on the machine."""


def database_steps(workspace, call):
    """The instructions that SQLite runs for `call(workspace)`."""
    steps = []
    workspace.db.set_progress_handler(lambda: steps.append(None), 1)
    try:
        call(workspace)
    finally:
        workspace.db.set_progress_handler(None, 1)
    return len(steps)
