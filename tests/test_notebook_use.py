"""What people try in a notebook: a folder in place of its workspace, and frames of nothing."""

import inspect
import pickle

import pytest

import toxcurate as tc


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\nyou fool,rude\nnice day,kind\n")
    tc.import_(tmp_path / "new", "table", tmp_path / "rows.csv")
    return tmp_path / "new"


def test_a_folder_stands_for_its_workspace(folder):
    assert tc.status(str(folder)).items == tc.status(workspace=folder).items == 2
    assert [row["text"] for row in tc.list_items(folder)] == ["you fool", "nice day"]
    assert pickle.loads(pickle.dumps(tc.annotate.gates))(folder) == []
    with pytest.raises(tc.CurateError, match="is not a workspace"):
        tc.status(folder.parent)


@pytest.mark.parametrize("package", [tc, tc.annotate], ids=lambda package: package.__name__)
def test_every_call_that_wants_a_workspace_wants_it_first(package):
    for call in filter(inspect.isfunction, (getattr(package, name) for name in package.__all__)):
        parameters = inspect.signature(call).parameters
        if "workspace" in parameters:
            assert next(iter(parameters)) == "workspace"
            assert not isinstance(parameters["workspace"].annotation, str)


def test_a_frame_of_nothing_has_its_columns(folder, tmp_path):
    with tc.init(tmp_path / "empty", folder / "curate.toml") as empty, tc.Workspace(folder) as filled:
        for listing in (tc.list_sources, tc.list_items, tc.list_labels):
            assert set(listing(empty).to_frame()) == set(listing(filled).to_frame())
        assert {"word", "suspected"} <= set(tc.list_words(empty).to_frame())
        assert {"annotator", "label"} <= set(tc.list_judgments(empty).to_frame())
        assert list(tc.search(filled, "absent").to_frame()) == list(tc.search(filled, "fool").to_frame())
        assert "status" in tc.cut(empty).to_frame()


def test_agreement_takes_a_workspaces_folder_and_not_only_a_table(tmp_path):
    (tmp_path / "rows.csv").write_text("text,a,b\nyou fool,rude,rude\nnice day,kind,kind\nmeh,kind,rude\n")
    tc.import_(tmp_path / "new", "table", tmp_path / "rows.csv", votes="tone=a,b")
    (task,) = tc.annotate.agreement(tmp_path / "new")
    assert (task.task, task.items, task.fleiss_kappa) == ("tone", 3, pytest.approx(1 / 3))
    assert tc.annotate.agreement(str(tmp_path / "new")) == [task]
