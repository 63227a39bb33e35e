import json
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.annotate.studio.form import AnnotationReader, Answer, instructions, label_config, to_annotation
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import parse_recipe, read_recipe_text

NAMES = ["toxcmm", "mmob", "detoxy", "dravidian-sentiment", "dravidian-homophobia"]
RECIPES = {name: parse_recipe(read_recipe_text(name), name) for name in NAMES}
CROWDED = Recipe(
    name="crowded",
    unit="comment",
    modalities=["text"],
    guidelines="<script>alert(1)</script> [link](javascript:alert(1))",
    tasks=[{"name": name, "question": "?", "classes": [f"c{n}" for n in range(30)]} for name in "ab"],
)


@pytest.mark.parametrize("recipe", [*RECIPES.values(), CROWDED], ids=lambda recipe: recipe.name)
def test_every_asked_class_and_feature_has_a_key_of_its_own(recipe):
    choices = fromstring(label_config(recipe)).findall(".//Choice[@alias]")
    asked = [name for task in recipe.tasks if task.asked for name in task.class_names]
    assert [choice.get("alias") for choice in choices] == [
        *asked,
        *(b.name for b in recipe.features),
        "bad-clip",
    ]
    assert len({choice.attrib["hotkey"] for choice in choices}) == len(choices)


def test_only_speech_is_correctable_and_only_experts_give_rationales():
    def boxes(name, **options):
        return [
            box.get("name") for box in fromstring(label_config(RECIPES[name], **options)).iter("TextArea")
        ]

    assert boxes("toxcmm") == boxes("detoxy") == ["_transcript"]
    assert boxes("mmob") == boxes("dravidian-sentiment") == []
    assert boxes("mmob", expert=True) == ["_rationale"]


def test_guidelines_cannot_run_code():
    assert "<script" not in instructions(CROWDED)
    assert "href" not in instructions(CROWDED)


@given(st.data())
def test_an_answer_survives_the_trip(data):
    recipe = data.draw(st.sampled_from(list(RECIPES.values())))
    choices = {task.name: data.draw(st.sampled_from(task.class_names)) for task in recipe.tasks if task.asked}
    choices |= {box.name: data.draw(st.sampled_from(["yes", "no"])) for box in recipe.features}
    verdict = AnnotationReader(recipe).read(to_annotation(recipe, Answer(choices, text="shown")), "shown")
    assert (verdict.outcome, json.loads(verdict.answers), verdict.text) == (
        "answered",
        recipe.complete(choices),
        None,
    )


def test_an_emptied_box_is_not_one_that_was_left_alone():
    recipe, choices = RECIPES["detoxy"], {"toxicity": "toxic"}
    sent = [to_annotation(recipe, Answer(choices, text=box), "form-1") for box in ("shown", "typed", None)]
    assert [AnnotationReader(recipe).read(one, "shown").text for one in sent] == [None, "typed", ""]


JSON = st.recursive(
    st.none()
    | st.integers()
    | st.text(st.characters(), max_size=3)
    | st.sampled_from(["_transcript", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["choices", "text"]), inner),
)


@given(JSON | st.lists(st.fixed_dictionaries({"from_name": JSON, "value": JSON}), max_size=3))
def test_a_malformed_result_is_invalid_and_storable(result):
    verdict = AnnotationReader(RECIPES["toxcmm"]).read({"was_cancelled": False, "result": result}, "")
    assert verdict.outcome == "invalid"
    assert "".join(filter(None, verdict)).encode()


def test_two_classes_for_one_task_are_invalid():
    recipe = RECIPES["detoxy"]
    both = [to_annotation(recipe, Answer({"toxicity": name}))["result"][0] for name in ("toxic", "non-toxic")]
    verdict = AnnotationReader(recipe).read({"was_cancelled": False, "result": both}, "")
    assert verdict.problem == "toxicity is 'toxic and non-toxic', not one of non-toxic, toxic"
