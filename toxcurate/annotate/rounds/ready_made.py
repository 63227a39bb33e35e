"""Having the recipe's ready-made classifier score the items that batches are chosen from."""

from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.pretrained_classifier import PretrainedClassifier
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.classifier_scores import save_scores, unscored_items
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.rounds import all_rounds

_ITEMS_PER_ROUND = 50_000  # so that the first batch of a huge pool does not wait for all of it
_ITEMS_AT_ONCE = 2000  # what a kill can lose


def scorer_key(recipe: Recipe) -> str | None:
    """Changes with whatever would change the scores. None where the recipe ranks without a classifier."""
    settings, wanted = recipe.annotation, [task.of_interest for task in recipe.tasks if task.of_interest]
    if settings.classifier is None or settings.selection != "ranked" or not wanted:
        return None
    return digest(settings.classifier, settings.classifier_labels or wanted)


def score_unsent(workspace: Workspace) -> None:
    """Call it outside a transaction: it can take minutes, and other commands must not wait for it."""
    if (scorer := scorer_key(workspace.recipe)) is None:
        return
    if not (
        unscored := unscored_items(workspace, scorer, _ITEMS_PER_ROUND * (1 + len(all_rounds(workspace))))
    ):
        return
    name = workspace.recipe.annotation.classifier or ""
    classifier = PretrainedClassifier(str(workspace.path(name)) if workspace.path(name).is_dir() else name)
    labels = _labels_of_interest(workspace.recipe, classifier)
    for start in range(0, len(unscored), _ITEMS_AT_ONCE):
        items = get_items(workspace, unscored[start : start + _ITEMS_AT_ONCE])
        scores = classifier.probability_of_any(
            classifier.predict_proba([item.text for item in items]), labels
        )
        save_scores(workspace, scorer, zip((item.id for item in items), scores.tolist(), strict=True))


def _labels_of_interest(recipe: Recipe, classifier: PretrainedClassifier) -> list[str]:
    """The recipe's choice, or those spelt like a class of interest, or all where several can hold at once."""
    labels = list(recipe.annotation.classifier_labels) or [
        label
        for label in classifier.labels
        if any(task.spellings().get(spelling_key(label)) in task.of_interest for task in recipe.tasks)
    ]
    if not labels and classifier.multi_label:
        return list(classifier.labels)
    if not labels or set(labels) - set(classifier.labels):
        raise CurateError(
            f"Say which labels of {classifier.name} to look for: set classifier_labels under [annotation] in "
            f"curate.toml to some of {', '.join(classifier.labels)}."
        )
    return labels
