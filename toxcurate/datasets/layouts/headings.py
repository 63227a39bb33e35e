"""The headings under which a table may hold each field and task of a recipe."""

from toxcurate.annotate.statistics.rating_columns import RATER_HEADINGS
from toxcurate.annotate.studio_exports import DATA_KEYS
from toxcurate.curate.scraping.comments import COMMENT_COLUMNS
from toxcurate.datasets.layouts.published_ids import ID_HEADINGS
from toxcurate.schemas.recipe import Recipe

# Headings that any table may use, beside those of its layout.
COMMON_HEADINGS = {
    "text": DATA_KEYS["text"],
    "roman": ("roman",),
    "name": ("file_name", "file", "path", "name", "id"),
    "corpus": ("corpus", "dataset"),
    "video_id": DATA_KEYS["video_id"],
    "url": ("url", "video_url", "youtube_url", "link", "video_link", "youtube_link", "webpage_url"),
    "recording": ("recording",),
    "channel": ("channel", "channel_id"),
    "speaker": DATA_KEYS["speaker"],
    "start": ("start", "start_time", "starting", "begin"),
    "end": ("end", "end_time", "ending"),
    "video": DATA_KEYS["video"],
    "audio": DATA_KEYS["audio"],
    "split": ("split",),
}
# Where the rows are known to be written texts, a vaguer heading will do.
TEXT_HEADINGS = (*COMMON_HEADINGS["text"], *COMMENT_COLUMNS["text"], "post")
LABEL_HEADINGS = ("label", "labels", "category", "class")
_NOT_OF_COMMENTS = ("name", "start", "end", "video", "audio", "url")


def all_headings(recipe: Recipe) -> dict[str, list[str]]:
    """By column, best first. A column that comes earlier has the first choice of a heading."""
    fields = {field: _headings(recipe, field, common) for field, common in COMMON_HEADINGS.items()}
    if recipe.unit == "comment":
        fields = {field: names for field, names in fields.items() if field not in _NOT_OF_COMMENTS}
        fields["text"] = text_headings(recipe)
        for field, theirs in (("speaker", "author"), ("video_id", "video")):
            fields[field] += [theirs, *COMMENT_COLUMNS[theirs]]
    # `item` is only compared with the workspace's own ids, and never stored.
    fields["item"] = ["item", "item_id", "id", *_headings(recipe, "published_id", ())]
    fields["annotator"] = [*RATER_HEADINGS]
    labels = label_headings(recipe)
    return labels | {field: names for field, names in fields.items() if field not in labels}


def label_headings(recipe: Recipe) -> dict[str, list[str]]:
    """The columns of votes, each under its own heading, and then the tasks and features."""
    votes = {heading: [heading] for columns in recipe.layout.votes.values() for heading in columns.headings}
    common = LABEL_HEADINGS if len(recipe.tasks) == 1 and not votes else ()
    return votes | {
        name: _headings(recipe, name, common if name in recipe.task_names else ())
        for name in recipe.allowed_answers
        if name not in votes
    }


def text_headings(recipe: Recipe) -> list[str]:
    return _headings(recipe, "text", TEXT_HEADINGS)


def id_headings(recipe: Recipe) -> list[str]:
    return _headings(recipe, "published_id", ID_HEADINGS)


def required_columns(recipe: Recipe, *, with_labels: bool) -> list[str | list[str]]:
    """As `read_table` takes them: something that says what each row is, and a label for some task."""
    labels = [name for name in label_headings(recipe) if name not in {box.name for box in recipe.features}]
    content: list[str | list[str]] = [["text", "roman", "name", "video_id", "url", "video", "audio", "item"]]
    if recipe.unit == "comment":
        content = [["text", "item"]]
    elif recipe.layout.lists:
        content = ["video_id", "start"]
    return [*content, labels] if with_labels else content


def _headings(recipe: Recipe, field: str, common: tuple[str, ...]) -> list[str]:
    """The layout's heading, the common ones, and a one-hot column as a last resort."""
    columns = [column for column in recipe.layout.columns if column.field == field]
    plain = [name for c in columns if not c.one_hot for name in (c.heading, *c.other_headings)]
    one_hot = [name for c in columns if c.one_hot for name in (c.heading, *c.other_headings)]
    return [*plain, *(() if field in common else (field,)), *common, *one_hot]
