"""Reading each answer against the form that it was given on, however the recipe has changed since."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any
from xml.etree.ElementTree import fromstring

from toxcurate.annotate.studio.archive import archived
from toxcurate.annotate.studio.client import Client
from toxcurate.annotate.studio.controls import STAMP
from toxcurate.annotate.studio.form import (
    AnnotationReader,
    Verdict,
    form_definition,
    stamp_of,
)
from toxcurate.annotate.studio.projects import Project
from toxcurate.annotate.studio.upgrading import recipe_behind
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio_forms as queries

_UNSTAMPED = ""


def _shown_stamp(project: Project) -> str:
    choice = fromstring(project.label_config).find(f".//Choices[@name='{STAMP}']/Choice")
    return _UNSTAMPED if choice is None else choice.attrib["value"]


class FormHistory:
    """The forms behind some annotations of one project. Those that the workspace lacks are fetched."""

    def __init__(
        self, workspace: Workspace, client: Client, project: Project, annotations: Iterable[Mapping[str, Any]]
    ) -> None:
        self.shown_stamp = _shown_stamp(project)
        if self.shown_stamp == _UNSTAMPED:  # An earlier release made it, and it is about to be replaced.
            queries.save_form(workspace, _UNSTAMPED, form_definition(recipe_behind(workspace, project)))
        stamps = {self.shown_stamp, *map(stamp_of, annotations)} - {_UNSTAMPED}
        if not stamps <= queries.form_definitions(workspace).keys():
            for record in archived(workspace, client):
                queries.save_form(workspace, record.stamp, record.form)
        self._definitions = queries.form_definitions(workspace)
        self._definitions.setdefault(self.shown_stamp, form_definition(workspace.recipe))
        self._form = cache(lambda stamp: Recipe.model_validate_json(self._definitions[stamp]))
        self._reader = cache(self._new_reader)

    @property
    def shown_form(self) -> Recipe:
        return self._form(self.shown_stamp)

    def read(
        self, annotation: Mapping[str, Any], shown_text: str, asked: tuple[str, ...] | None
    ) -> tuple[Verdict, str]:
        """The verdict, and the guidelines that the page was showing."""
        stamp = stamp_of(annotation)
        # A skip on a team's server may come without a stamp.
        if stamp not in self._definitions or not annotation["result"]:
            stamp = self.shown_stamp
        verdict = self._reader(stamp, stamp).read(annotation, shown_text, asked)
        if verdict.outcome == "invalid":
            # On a team's server, an answer that is changed on a newer form keeps its first stamp.
            changed = self._reader(self.shown_stamp, stamp).read(annotation, shown_text, asked)
            if changed.outcome != "invalid":
                verdict, stamp = changed, self.shown_stamp
        return verdict, self._form(stamp).guidelines

    def _new_reader(self, stamp: str, first_stamp: str) -> AnnotationReader:
        return AnnotationReader(self._form(stamp), retired=self._form(first_stamp).allowed_answers)
