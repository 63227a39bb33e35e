"""The addresses added to Label Studio, and the endpoints that the guard keeps for the curator."""

import hashlib
import json
import shutil
from pathlib import Path

import pages
from core.urls import urlpatterns as stock_patterns
from django.conf import settings
from django.db import connection, connections, transaction
from django.db.models import Max, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.static import serve
from organizations.models import Organization
from projects.models import Project
from tasks.models import Annotation, Task
from users.models import User


def hello(request: HttpRequest) -> HttpResponse:
    """Tells a client that this server has these additions, and whose clips it reads."""
    return JsonResponse({"workspace": str(settings.WORKSPACE_ROOT)})


@transaction.atomic
def save_account(request: HttpRequest) -> HttpResponse:
    """Makes an account or sets its password, which the stock API cannot do."""
    wanted = json.loads(request.body)
    organization = Organization.objects.first()
    user, created = User.objects.get_or_create(
        email=wanted["email"],
        defaults={
            "username": wanted["email"].partition("@")[0],
            "active_organization": organization,
            "allow_newsletters": False,
        },
    )
    if created:
        organization.add_user(user)
    # Setting a password ends the account's sessions, so the same one is left alone.
    if created or not user.check_password(wanted["password"]):
        user.set_password(wanted["password"])
        user.save()
    return JsonResponse({"id": user.pk})


def set_access(request: HttpRequest, user: int) -> HttpResponse:
    """Shuts a person out, open sessions included, or lets them in again."""
    User.objects.filter(pk=user).update(is_active=json.loads(request.body)["admitted"])
    return JsonResponse({})


@transaction.atomic
def import_tasks(request: HttpRequest, project: int) -> HttpResponse:
    """The stock import for plain tasks, without its model object and compiled SQL for each one."""
    tasks, database = json.loads(request.body), connections["default"]
    parent = Project.objects.select_for_update().get(pk=project)
    last = parent.tasks.aggregate(last=Max("inner_id", default=0))["last"]
    blank, data = Task(project=parent), Task._meta.get_field("data")
    shared = {
        field.column: field.get_db_prep_save(field.pre_save(blank, add=True), database)
        for field in Task._meta.concrete_fields
        if field.name not in ("id", "inner_id", "data")
    }
    columns = [database.ops.quote_name(column) for column in ("inner_id", "data", *shared)]
    slots = ", ".join(["%s"] * len(columns))
    database.cursor().executemany(
        f"INSERT INTO {Task._meta.db_table} ({', '.join(columns)}) VALUES ({slots})",
        [
            (number, data.get_db_prep_save(task["data"], database), *shared.values())
            for number, task in enumerate(tasks, last + 1)
        ],
    )
    parent.summary.update_data_columns(tasks)
    ids = list(parent.tasks.filter(inner_id__gt=last).order_by("inner_id").values_list("pk", flat=True))
    return JsonResponse({"task_count": len(ids), "task_ids": ids})


@transaction.atomic
def update_tasks(request: HttpRequest, project: int) -> HttpResponse:
    """Gives tasks new data in one request, and replaces some controls' `entries` in their answers.

    An answer keeps its author and its time. One that was changed after `answered_at` is left alone.
    """
    for task in json.loads(request.body):
        Task.objects.filter(project=project, pk=task["id"]).update(data=task["data"])
        if "entries" not in task:
            continue
        pulled = Annotation.objects.filter(
            project=project, task=task["id"], updated_at__lte=task["answered_at"], was_cancelled=False
        )
        for answer, result in pulled.values_list("pk", "result"):
            others = [entry for entry in result if entry.get("from_name") not in task["controls"]]
            Annotation.objects.filter(pk=answer).update(result=others + task["entries"])
    return JsonResponse({})


def changed_answers(request: HttpRequest, project: int) -> HttpResponse:
    """The annotations written since `cursor`, and the next cursor.

    A cursor is the newest time seen and a digest of every version seen. Rows can commit out of
    time order; that, an edit or a deletion changes the digest, and everything is sent again.
    """
    annotations = Annotation.objects.filter(project=project).annotate(version=Cast("updated_at", TextField()))
    versions = list(annotations.order_by("pk").values_list("pk", "version"))

    def cursor_at(newest: str) -> str:
        seen = [version for version in versions if version[1] <= newest]
        return f"{newest}|{hashlib.sha256(repr(seen).encode()).hexdigest()}"

    cursor = request.GET.get("cursor", "")
    since = cursor.partition("|")[0]
    if cursor == cursor_at(since):
        annotations = annotations.filter(version__gt=since)
    # As text: read as JSON, a key such as 12e345 would become a number.
    of_task = {name: KeyTextTransform(name, "task__data") for name in ("key", "revisions")}
    rows = annotations.annotate(**of_task).values(
        *("key", "revisions", "result", "was_cancelled", "lead_time"),
        *("completed_by", "updated_by", "updated_at"),
    )
    return JsonResponse(
        {
            "cursor": cursor_at(max((version for _, version in versions), default="")),
            "annotations": [row | {"updated_at": row["updated_at"].isoformat()} for row in rows],
        }
    )


def erase_leftovers(request: HttpRequest) -> HttpResponse:
    """Removes what deleting tasks leaves on disk: uploaded files, exports and SQLite's log."""
    media = Path(settings.MEDIA_ROOT)
    keys = set(json.loads(request.body)["keys"])
    for upload in (media / settings.UPLOAD_DIR).glob("*/*"):
        if upload.stem.rpartition("-")[2] in keys:
            upload.unlink()
    for folder in (Path(settings.EXPORT_DIR), media / settings.DELAYED_EXPORT_DIR):
        shutil.rmtree(folder)
        folder.mkdir()
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return JsonResponse({})


urlpatterns = [
    path("", pages.start_page),
    path("toxcurate/feedback", pages.feedback_page),
    path("toxcurate/progress", pages.progress),
    path("toxcurate/clips/<path:name>", pages.clip),
    path(
        "toxcurate/static/<path:path>",
        never_cache(serve),
        {"document_root": Path(__file__).with_name("static")},
    ),
    path("toxcurate/hello/", hello),
    path("toxcurate/accounts/", save_account),
    path("toxcurate/accounts/<int:user>/", set_access),
    path("toxcurate/projects/<int:project>/answers/", changed_answers),
    path("toxcurate/projects/<int:project>/import/", import_tasks),
    path("toxcurate/projects/<int:project>/update/", update_tasks),
    path("toxcurate/erase/", erase_leftovers),
    *stock_patterns,
]
