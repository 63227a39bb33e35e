"""What an annotator is shown: the start page, feedback, progress, and our part of the form's page."""

import hashlib
import mimetypes
import re
from html import unescape
from pathlib import Path

from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils._os import safe_join
from django.utils.dateparse import parse_datetime
from projects.models import Project
from ranged_fileresponse import RangedFileResponse

_FEEDBACK = '<div class="toxcurate-feedback">'  # `projects.py` appends it to a project's instructions.
_FIRST_SCRIPT = '<script id="app-settings"'  # of those that start Label Studio's page
_LAST_READ = "toxcurate_last_read"  # in the session: digests of the guidelines and the feedback last shown


def own_projects(user):
    """`projects.py` ends a project's description with its owner's user id."""
    return Project.objects.filter(description__startswith="toxcurate:", description__endswith=f":{user.pk}")


def _own_project(request: HttpRequest) -> Project | None:
    # The request of a killed `annotate add` can still make a second project, which stays empty.
    return own_projects(request.user).alias(size=Count("tasks")).order_by("-size").first()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _reading(project: Project | None) -> tuple[str, str]:
    """The guidelines and the feedback, as HTML."""
    guidelines, start, rest = (project.expert_instruction if project else "").partition(_FEEDBACK)
    return guidelines, start + rest


def _version(project: Project) -> str:
    return _digest(project.label_config + project.expert_instruction)


def start_page(request: HttpRequest) -> HttpResponse:
    """The content warning and guidelines, shown before any clip can play."""
    project = _own_project(request)
    guidelines, feedback = _reading(project)
    before = request.session.get(_LAST_READ)
    request.session[_LAST_READ] = [_digest(guidelines), _digest(feedback)]
    facts = {"project": project, "guidelines": guidelines, "feedback": feedback}
    facts["changed"] = bool(before) and before[0] != _digest(guidelines)
    facts["waiting"] = project.tasks.filter(annotations__isnull=True).count() if project else 0
    return render(request, "start.html", facts)


def feedback_page(request: HttpRequest) -> HttpResponse:
    project = _own_project(request)
    feedback = re.sub("<(audio|video) ", r'<\1 controls preload="metadata" ', _reading(project)[1])
    return render(request, "feedback.html", {"project": project, "feedback": feedback})


def labelling_page(request: HttpRequest, stock_page: HttpResponse) -> HttpResponse:
    """Label Studio's page with ours added, or the start page if that has something new to read."""
    project = _own_project(request)
    if request.session.get(_LAST_READ) != list(map(_digest, _reading(project))):
        return redirect("/")
    facts = {"project": project, "version": _version(project), "notices": ("problem", "clip", "unsaved")}
    # `form.py` gives the form a class for each thing that its items have.
    facts |= dict.fromkeys(re.findall(r"toxcurate-(has_\w+)", project.label_config), True)
    page = stock_page.content.decode().replace("initial-scale=0.9", "initial-scale=1")
    stock_page.content = page.replace(
        _FIRST_SCRIPT, render_to_string("labelling.html", facts) + _FIRST_SCRIPT
    )
    return stock_page


def progress(request: HttpRequest) -> HttpResponse:
    """Counts for the newest batch and for the day that began at `since`, and the clips that come next."""
    project = _own_project(request)
    try:
        midnight = parse_datetime(request.GET.get("since", ""))
    except ValueError:
        midnight = None
    if not (project and midnight):
        return JsonResponse({"detail": "Give `since` as a date and time."}, status=400)
    waiting = project.tasks.filter(annotations__isnull=True).order_by("pk")
    newest = project.tasks.order_by("pk").values_list("data", flat=True).last() or {}
    in_batch = {"task__data__batch": newest["batch"]} if "batch" in newest else {}
    done, left = project.annotations.values("task").distinct(), waiting.count()
    players = " ".join(data.get("player", "") for data in waiting.values_list("data", flat=True)[:2])
    return JsonResponse(
        {
            "batch": {"done": done.filter(**in_batch).count(), "left": left + newest.get("later", 0)},
            "today": {"done": done.filter(created_at__gte=midnight).count(), "left": left},
            "clips": [unescape(url) for url in re.findall(' src="(.*?)"', players)],
            "version": _version(project),
        }
    )


def clip(request: HttpRequest, name: str) -> HttpResponse:
    """A clip from the workspace. The guard has checked that one of the person's tasks shows it."""
    file = Path(safe_join(settings.WORKSPACE_ROOT, name))
    kind = mimetypes.guess_type(name)[0] or ""
    if not (kind.startswith(("audio/", "video/")) and file.is_file()):
        raise Http404
    return RangedFileResponse(request, file.open("rb"), content_type=kind)
