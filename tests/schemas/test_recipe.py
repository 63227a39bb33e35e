from itertools import product
from pathlib import Path

import pytest
import tomlkit

from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import InvalidAnswers
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe, parse_recipe, read_recipe_text
from toxcurate.schemas.tasks import spelling_key

OWN_RECIPE = Path(__file__).parents[2] / "docs" / "examples" / "sarcasm.toml"


@pytest.mark.parametrize(
    ("name", "unit", "class_counts", "ratios"),
    [
        ("toxcmm", "utterance", [2, 3, 3], (80, 10, 10)),
        ("mmob", "window", [2, 2], (70, 10, 20)),
        ("detoxy", "utterance", [2], (70, 15, 15)),
        ("dravidian-sentiment", "comment", [5], (80, 10, 10)),
        ("dravidian-homophobia", "comment", [3], (80, 10, 10)),
    ],
)
def test_built_in_recipes_follow_their_papers(name, unit, class_counts, ratios):
    recipe = load_recipe(name)
    assert name in built_in_recipes()
    assert (recipe.unit, [len(task.classes) for task in recipe.tasks]) == (unit, class_counts)
    assert recipe.split.ratios == ratios
    assert recipe.cut.min_seconds == 0.5


def test_severity_is_zero_exactly_when_non_toxic():
    recipe = load_recipe("toxcmm")
    for toxicity, severity in product(("non-toxic", "toxic"), "012"):
        answers = {"toxicity": toxicity, "severity": severity, "sentiment": "neutral"}
        if (toxicity == "non-toxic") == (severity == "0"):
            assert recipe.complete(answers) == answers
            assert recipe.complete({"severity": severity, "sentiment": "neutral"}) == answers
        else:
            with pytest.raises(InvalidAnswers, match="break the rule"):
                recipe.complete(answers)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"toxicity": "toxic", "sentiment": "neutral"}, "no answer for severity"),
        ({"severity": "3", "sentiment": "neutral"}, "not one of 0, 1, 2"),
        ({"mood": "glum"}, "not a task"),
    ],
)
def test_faulty_answers_are_named(answers, message):
    with pytest.raises(InvalidAnswers, match=message):
        load_recipe("toxcmm").complete(answers)


def test_features_that_are_not_ticked_are_no():
    answers = load_recipe("mmob").complete({"video_class": "benign", "audio_class": "benign", "loud": "yes"})
    assert (answers["loud"], answers["violence"]) == ("yes", "no")


def test_spellings_ignore_case_and_separators_but_not_signs():
    assert spelling_key(" Mixed_feelings ") == spelling_key("mixed feelings")
    assert spelling_key("-1") != spelling_key("1")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('unit = "utterance"', 'unit = "scene"', "unit: Input should be 'utterance'"),
        ('unit = "utterance"', 'unit = "comment"', "comments have no media"),
        ('language = "en"', 'langauge = "en"', "langauge: unknown key"),
        ('language = "en"', 'language = "English"', "not a language code"),
        ('name = "target"', 'name = "sarcasm"', "'sarcasm' is taken"),
        ('name = "target"', 'name = "split"', "'split' is taken"),
        ('name = "target"', 'name = "target"\nasked = false', "constraints do not decide it"),
        ('["sincere", "sarcastic"]', '["sarcastic", "Sarcastic"]', "shares a spelling"),
        ('"situation"]', '{ name = "situation", hotkey = "x" }]', "hotkey 'x' is used twice"),
        ('{ target = "none" }', '{ target = "nobody" }', "'nobody', which is not a class of target"),
        ('{ target = "none" }', '{ aim = "none" }', "'aim' is not a task"),
        ("[split]", "[cut]\nmin_seconds = 30\n[split]", "min_seconds must be less"),
        ("[split]", "[split", "not valid TOML"),
    ],
)
def test_a_faulty_recipe_is_refused_with_the_cause(old, new, message):
    text = read_recipe_text(OWN_RECIPE)
    assert old in text
    with pytest.raises(CurateError, match=message):
        parse_recipe(text.replace(old, new), "mine.toml")


@pytest.mark.parametrize("name", built_in_recipes())
def test_an_alias_is_all_that_renaming_takes(name):
    before, document = load_recipe(name), tomlkit.parse(read_recipe_text(name)).unwrap()
    for task in document["tasks"]:
        for part in (task, *task["classes"]):
            part |= {"name": f"new_{part['name']}", "aliases": [part["name"]]}
    after = parse_recipe(tomlkit.dumps(document), name)
    for part in ("constraints", "export", "layout"):
        assert after.model_dump_json(include={part}).replace("new_", "") == before.model_dump_json(
            include={part}
        )
    assert all(key.startswith("new_") for key in (after.layout.lists.codes if after.layout.lists else ()))
