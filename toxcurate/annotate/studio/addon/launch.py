"""Starts Label Studio with toxcurate's additions.

This folder runs in the server's own environment, which has Django and no toxcurate.
`server.py` passes everything in environment variables.
"""

import os
import socket
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

CURATOR_EMAIL = "curator@toxcurate.invalid"
THREADS = 8


def exit_with_parent() -> None:
    """The parent holds our stdin open, so it closes however the parent ends."""
    # Through a copy: on Windows, importing NumPy hangs while a thread waits on stdin itself.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def set_up_django() -> None:
    import django

    # Label Studio imports its own apps as top-level packages.
    sys.path.append(str(Path(find_spec("label_studio").origin).parent))
    os.environ["DJANGO_SETTINGS_MODULE"] = "server_settings"
    django.setup()


def migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


def ensure_curator() -> None:
    """The one account that the guard lets do anything. It has a token and no password."""
    from django.db import transaction
    from organizations.models import Organization
    from rest_framework.authtoken.models import Token
    from users.models import User

    with transaction.atomic():
        curator = User.objects.filter(email=CURATOR_EMAIL).first()
        if curator is None:
            curator = User(email=CURATOR_EMAIL, username="curator", is_superuser=True)
            curator.set_unusable_password()
            curator.save()
            curator.active_organization = Organization.create_organization(
                created_by=curator, title="toxcurate", legacy_api_tokens_enabled=True
            )
            curator.save()
        Token.objects.filter(user=curator).update(key=os.environ["TOXCURATE_TOKEN"])


def serve() -> None:
    # Bound first, so that a busy port fails at once and early requests wait in the queue.
    listener = socket.create_server(("127.0.0.1", int(os.environ["TOXCURATE_PORT"])))
    print(listener.getsockname()[1], flush=True)
    sys.stdout = sys.stderr
    set_up_django()
    migrate()
    ensure_curator()

    import waitress
    from django.core.handlers.wsgi import WSGIHandler

    waitress.serve(WSGIHandler(), sockets=[listener], threads=THREADS)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        exit_with_parent()
        serve()
    else:
        from django.db import connections

        set_up_django()
        migrate()
        connections.close_all()
