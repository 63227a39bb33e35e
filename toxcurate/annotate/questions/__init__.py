"""The kinds of question, a file each. A new kind subclasses `Question`, and is listed in `questions_of`."""

from toxcurate.annotate.questions.base import Question
from toxcurate.annotate.questions.choice import Choice, TickBox
from toxcurate.schemas.recipe import Recipe


def questions_of(recipe: Recipe) -> dict[str, Question]:
    """The questions that a label answers, which the transcript is not, by name and in the form's order."""
    questions: list[Question] = [*map(Choice, recipe.tasks), *map(TickBox, recipe.features)]
    return {question.name: question for question in questions}


def compared_questions(recipe: Recipe) -> list[Question]:
    """The questions on which people are compared with gold, and with each other."""
    return [
        question for question in questions_of(recipe).values() if question.is_required and question.is_asked
    ]
