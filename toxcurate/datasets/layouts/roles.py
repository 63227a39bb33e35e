"""The roles that a table's columns can have under a recipe, and the headings that its layout declares."""

from collections.abc import Mapping
from dataclasses import replace

from toxcurate.datasets.layouts.options import answers_in
from toxcurate.errors import CurateError
from toxcurate.options import ImportOptions
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import USUAL_HEADINGS, Role, usual_role
from toxcurate.tables.roles import Need, named_headings
from toxcurate.tables.votes import AnswerColumns, Shape

LAYOUT_FIELD = {"file": "name", "id": "published_id"}  # of the roles that a layout calls otherwise
CONTENT = ("text", "roman", "file", "video_id", "url", "video", "audio")  # what says which item a row is
_OF_ANY_ROW = (
    *("text", "roman", "id", "published_id", "split", "corpus"),
    *("video_id", "url", "video", "site", "recording", "channel", "speaker"),
)
_OF_CLIPS = ("file", "audio", "start", "end")
ROLE_NAMES = (*_OF_ANY_ROW, *_OF_CLIPS, "annotator", "raters", "task", "correction", "rationale")


def field_roles(recipe: Recipe | None, named: Mapping[str, str]) -> list[Role]:
    """The roles other than answers. Without a recipe, they are those of clips, which include a text's."""
    are_comments = recipe is not None and recipe.unit == "comment"
    roles = []
    for name in _OF_ANY_ROW if are_comments else (*_OF_ANY_ROW, *_OF_CLIPS):
        option = f"--{name} " if name in ("text", "id") else ""
        role = usual_role(name, named, option, declared_headings(recipe, name))
        if name == "speaker" and are_comments:
            role = replace(role, usual=(*role.usual, *USUAL_HEADINGS["author"]))
        roles.append(role)
    return roles


def declared_headings(recipe: Recipe | None, role: str) -> list[str]:
    """The layout's headings for a role, a task or a feature, best first."""
    if recipe is None or role == "published_id":
        return []
    fields = [LAYOUT_FIELD.get(role, role), *(["roman"] if role == "text" else [])]
    columns = [column for field in fields for column in recipe.layout.columns if column.field == field]
    plain = [name for c in columns if not c.one_hot for name in (c.heading, *c.other_headings)]
    one_hot = [name for c in columns if c.one_hot for name in (c.heading, *c.other_headings)]
    return [*plain, *([role] if role in recipe.allowed_answers else []), *one_hot]


def answer_roles(
    recipe: Recipe, options: ImportOptions, *, may_be_absent: bool
) -> list[tuple[AnswerColumns, Role]]:
    """The votes and then the label of each task and feature. `may_be_absent` is about the user's columns."""
    named = answers_in(recipe, options)
    votes = {task: (each, each.as_role(may_be_absent=True)) for task, each in _layout_votes(recipe).items()}
    labels: dict[str, tuple[AnswerColumns, Role]] = {}
    for each in named:
        (labels if each.shape == "label" else votes)[each.task] = (
            each,
            each.as_role(may_be_absent=may_be_absent),
        )
    is_only_answer = len(recipe.tasks) == 1 and not votes
    for name in recipe.allowed_answers:
        label = AnswerColumns(name, "label", ())
        usual = USUAL_HEADINGS["label"] if is_only_answer and name in recipe.task_names else ()
        headings = named_headings(name, options.named)
        role = Role(label.role, headings, declared_headings(recipe, name), usual, f"--label {name}=")
        labels.setdefault(name, (label, role))
    of_votes = {heading for each, _ in votes.values() for heading in each.headings}
    if twice := of_votes.intersection(heading for each, _ in labels.values() for heading in each.headings):
        raise CurateError(f"{min(twice)!r} holds votes, by the recipe or an option. Leave it out of --label.")
    return [*votes.values(), *labels.values()]


def voter_roles(answers: list[AnswerColumns], named: Mapping[str, str]) -> list[Role]:
    """Who gave a row's answers, where a row can be one person's; and how many people a share is of."""
    shapes = {each.shape for each in answers}
    if "shares" in shapes:
        return [usual_role("raters", named)]
    return [] if "votes" in shapes else [usual_role("annotator", named)]


def kept_roles(options: ImportOptions, *, may_be_absent: bool) -> dict[str, Role]:
    """The role of each column of `--keep`, by the name that it is stored under."""
    return {
        name: Role(f"kept as {name}", named=[heading], may_be_absent=may_be_absent, shares_column=True)
        for name, heading in options.kept.items()
    }


def needed_content(recipe: Recipe) -> list[Need]:
    """An id will do, since it may name an item that is here."""
    if recipe.unit == "comment":
        return [("text", "id", "published_id")]
    return ["video_id", "start"] if recipe.layout.lists else [(*CONTENT, "id", "published_id")]


def _layout_votes(recipe: Recipe) -> dict[str, AnswerColumns]:
    found = {}
    for task, columns in recipe.layout.votes.items():
        shape: Shape = "votes" if columns.raters else "counts" if columns.counts else "shares"
        found[task] = AnswerColumns(task, shape, columns.headings)
    return found
