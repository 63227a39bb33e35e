"""Keeps each annotator inside their own project. Label Studio Community has no roles.

A request that is not the curator's must match a rule below. It then reaches Label Studio with
only the parameters and body fields that the rule names, since several endpoints accept a second
project, task or author there, and filters can reach across tables.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect
from pages import labelling_page, own_projects
from rest_framework.authtoken.models import Token
from tasks.models import Annotation, AnnotationDraft, Task

PUBLIC = re.compile(
    r"/(user/login/?|health/?|favicon\.ico|sw\.js|sw-fallback\.js|(static|react-app|toxcurate/static)/.+)"
)
ANSWER_FIELDS = ("result", "lead_time", "draft_id", "was_cancelled", "was_postponed", "unique_id")
LABELLING_PAGE = re.compile(r"/projects/\d+/data/?")
CLIP = r"/(toxcurate/clips|data/upload)/.+"


@dataclass(frozen=True)
class Rule:
    """Something an annotator may do. Each named group and `project` must be their own."""

    methods: str
    path: str
    parameters: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    # Given in place of Label Studio's reply, where the page needs one but nothing from it.
    reply: object = None


RULES = (
    Rule("GET", r"/|/toxcurate/feedback|/logout|/api/current-user/whoami|/api/version"),
    Rule("GET", r"/projects/(?P<project>\d+)/data", ("labeling",)),
    Rule("GET", f"(?P<clip>{CLIP})"),
    Rule("GET", r"/toxcurate/progress", ("since",)),
    Rule("GET", r"/api/projects", ("ids",)),
    Rule("GET", r"/api/projects/(?P<project>\d+)(/label-stream-history|/next)?"),
    Rule("GET", r"/api/dm/(project|columns)", ("project",)),
    Rule("GET", r"/api/tasks", ("project", "page", "page_size")),
    Rule("GET", r"/api/tasks/(?P<task>\d+)"),
    Rule("POST", r"/api/dm/actions", ("project", "id")),
    Rule("GET POST", r"/api/tasks/(?P<task>\d+)/(annotations|drafts)", (), ANSWER_FIELDS),
    Rule(
        "POST",
        r"/api/tasks/(?P<task>\d+)/annotations/(?P<annotation>\d+)/drafts",
        (),
        ANSWER_FIELDS,
    ),
    Rule("GET PATCH", r"/api/annotations/(?P<annotation>\d+)", (), ANSWER_FIELDS),
    Rule("DELETE", r"/api/annotations/(?P<skip>\d+)"),
    Rule("GET PATCH DELETE", r"/api/drafts/(?P<draft>\d+)", (), ANSWER_FIELDS),
    Rule("GET", r"/api/(ml|users|dm/actions)", reply=[]),
    Rule("GET", r"/api/dm/views", reply=[{"id": 1, "data": {"title": "Queue"}}]),
    Rule("PATCH", r"/api/dm/views/1", reply={"id": 1}),
    Rule("GET", r"/api/label_links", reply={"results": []}),
    Rule("GET", r"/api/current-user/product-tour", reply={"state": "completed"}),
)


def owns(user, kind: str, name: str) -> bool:
    projects = own_projects(user)
    if kind == "clip":
        return Task.objects.filter(project__in=projects, data__player__icontains=f'{quote(name)}"').exists()
    records = {
        "project": projects,
        "task": Task.objects.filter(project__in=projects),
        "annotation": Annotation.objects.filter(project__in=projects),
        "skip": Annotation.objects.filter(project__in=projects, was_cancelled=True),
        "draft": AnnotationDraft.objects.filter(task__project__in=projects),
    }[kind]
    return bool(re.fullmatch("[0-9]{1,9}", name)) and records.filter(pk=name).exists()


def is_curator(request: HttpRequest) -> bool:
    scheme, _, key = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return scheme == "Token" and Token.objects.filter(key=key, user__is_superuser=True).exists()


def is_from_another_site(request: HttpRequest) -> bool:
    """Anything but a followed link. Label Studio checks no CSRF token, and its cookie goes to every port."""
    is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
    return request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and not is_link


def refusal(status: int, detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=status)


def permits(rule: Rule, named: dict[str, str], request: HttpRequest) -> bool:
    if "project" in rule.parameters:
        named["project"] = request.GET.get("project", "")
    if "id" in rule.parameters and request.GET.get("id") != "next_task":
        return False
    return all(owns(request.user, kind, name) for kind, name in named.items())


def strip(request: HttpRequest, rule: Rule) -> None:
    """Leave only what the rule names. Raises ValueError for a body that is no JSON object."""
    parameters = QueryDict(mutable=True)
    parameters.update({name: request.GET[name] for name in rule.parameters if name in request.GET})
    if "ids" in rule.parameters:
        own = own_projects(request.user).values_list("pk", flat=True)
        parameters["ids"] = ",".join(map(str, [0, *own]))  # An empty list would mean all.
    request.GET = parameters
    body = json.loads(request.body or "{}")
    if not isinstance(body, dict):
        raise ValueError("not an object")
    request._body = json.dumps({name: body[name] for name in rule.fields if name in body}).encode()
    request._read_started = True  # Makes Django REST framework parse _body, not the socket.
    request.META.update(
        QUERY_STRING=parameters.urlencode(),
        CONTENT_TYPE="application/json",
        CONTENT_LENGTH=str(len(request._body)),
    )


def conflict(request: HttpRequest, path: str, named: dict[str, str]) -> HttpResponse | None:
    """Refuses what would bury an answer: a second one from a stale page, or a skip."""
    if request.method == "POST" and path.endswith("/annotations"):
        if Annotation.objects.filter(task=named["task"]).exists():
            return refusal(409, "This item has been answered already.")
    elif (
        request.method == "PATCH" and "annotation" in named and json.loads(request.body).get("was_cancelled")
    ):
        return refusal(409, "A skip cannot replace an answer.")
    return None


def confine(request: HttpRequest, path: str) -> HttpResponse | None:
    """A reply that ends an annotator's request, or None to let it through."""
    is_data = path.startswith(("/api/", "/data/", "/toxcurate/")) and path != "/toxcurate/feedback"
    is_page = request.method == "GET" and not is_data
    if not request.user.is_authenticated:
        return redirect("/user/login/") if is_page else refusal(401, "Log in first.")
    if LABELLING_PAGE.fullmatch(path) and "labeling" not in request.GET:
        return redirect("/")
    for rule in RULES:
        match = re.fullmatch(rule.path, path)
        if match and request.method in rule.methods.split():
            if rule.reply is not None:
                return JsonResponse(rule.reply, safe=False)
            if not permits(rule, match.groupdict(), request):
                break
            try:
                strip(request, rule)
            except ValueError:
                return refusal(400, "The body must be a JSON object.")
            return conflict(request, path, match.groupdict())
    return redirect("/") if is_page else refusal(403, "Annotators can only label their own items.")


class Guard:
    """Django middleware. It comes last, so that the user is known."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path.startswith("/heidi-tips"):  # The stock view fetches a file from GitHub.
            return refusal(404, "Tips are switched off.")
        if is_from_another_site(request):
            return refusal(403, "This server answers only its own pages.")
        if is_curator(request):
            return self.get_response(request)
        request.META.pop("HTTP_AUTHORIZATION", None)
        if not PUBLIC.fullmatch(path):
            reply = confine(request, path.removesuffix("/") or "/")
            if reply is not None:
                return reply
        response = self.get_response(request)
        if LABELLING_PAGE.fullmatch(path) and response.status_code == 200:
            return labelling_page(request, response)
        return response
