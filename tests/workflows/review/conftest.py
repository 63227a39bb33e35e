import shutil

import pytest

import toxcurate as tc
from tests.media import make_video
from tests.subtitled import make_subtitled, vote

CUES = (
    (0.5, 2.0, "Tu ek dum bewakuf hai."),
    (3.0, 4.5, "तुम बेवकूफ़ हो क्या?"),
    (5.5, 7.5, "Yeh ofis nahi, ghar hai."),
    (8.5, 10.0, "Ofis kal band hai kutte."),
)
HOSTILE = "<img src=x onerror=alert(1)>.mpg"
TOXIC, HARMLESS = {"severity": "1", "sentiment": "negative"}, {"severity": "0", "sentiment": "neutral"}


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A video that browsers cannot play. Its first two items are labelled, and its last is held back."""
    folder = tmp_path_factory.mktemp("review")
    make_subtitled(folder / "talk.wav", CUES)
    with tc.init(folder / "workspace", "toxcmm") as workspace:
        tc.run(workspace, [make_video(folder / "talk.mpg", seconds=12)], subtitles=True, clips=False)
        first, second, third, fourth = (item["id"] for item in tc.list_items(workspace))
        vote(workspace, first, [TOXIC] * 3, ["Tu to bewakuf hai.", "Woh ek bewakuf tha."])
        vote(workspace, second, [HARMLESS, HARMLESS, TOXIC])
        db = workspace.db
        db.execute("UPDATE sources SET title = ?, channel = 'Roasts'", (HOSTILE,))
        db.execute("UPDATE items SET flags = '[]', confidence = iif(id = ?, 0.3, 0.9)", (third,))
        db.execute("""UPDATE words SET flags = '["low_confidence"]' WHERE text = 'ofis'""")
        db.execute("""UPDATE items SET flags = '["off_topic"]' WHERE id = ?""", (fourth,))
        tc.annotate.resolve(workspace)
    return folder / "workspace"


@pytest.fixture
def workspace(original, tmp_path):
    with tc.Workspace(shutil.copytree(original, tmp_path / "workspace")) as copy:
        yield copy


@pytest.fixture
def served(workspace):
    with tc.review(workspace) as page:
        yield page
