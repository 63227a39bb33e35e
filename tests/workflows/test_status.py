import toxcurate as tc
from tests.annotate.campaigns import Campaign, says
from tests.command import configure
from tests.datasets.synthetic import add_videos
from tests.effort import database_steps
from toxcurate.curate.corrections import add_correction
from toxcurate.schemas.records import Source
from toxcurate.workflows.status import status
from toxcurate.workspace.queries.sources import save_sources

EXPORT, TRAIN = "curate export DIR", "curate train MODEL DATASET --out RUN"


def test_status_takes_no_more_steps_for_each_item_of_a_larger_workspace(make_workspace):
    def steps(items):
        campaign = Campaign(make_workspace(), items, first_batch=items // 4)
        save_sources(
            campaign.workspace, (Source(str(n), media="a.wav", has_audio=True) for n in range(items))
        )
        campaign.plan()
        campaign.answer()
        campaign.plan()
        campaign.answer("a")
        return database_steps(campaign.workspace, status)

    assert steps(400) < 4.1 * steps(100)


def test_status_advises_an_export_only_while_the_last_one_is_out_of_date(workspace, tmp_path):
    add_videos(workspace, 30)
    workspace.db.execute("UPDATE labels SET method = 'imported'")
    (item,) = workspace.db.execute("SELECT id FROM items").fetchone()
    for change in (
        lambda: add_correction(workspace, item, "other words", "curator"),
        lambda: workspace.db.execute("UPDATE labels SET votes = '{\"a\": {}}' WHERE item = ?", [item]),
        lambda: configure(workspace, split={"ratios": [60, 20, 20]}),
        lambda: configure(workspace, split={"seed": 1}),
        lambda: configure(workspace, export={"mask_personal": False}),
        lambda: workspace.db.execute("UPDATE items SET superseded = 1 WHERE id = ?", [item]),
        lambda: workspace.db.execute("DELETE FROM labels WHERE item = ?", [item]),
    ):
        assert tc.status(workspace).next_command == EXPORT
        tc.export(workspace, tmp_path / "out")
        assert tc.status(workspace).next_command == TRAIN
        change()
    assert tc.status(workspace).next_command == EXPORT


def test_an_idle_sync_leaves_the_export_current_and_a_changed_answer_does_not(workspace, tmp_path):
    campaign = Campaign(workspace, 9)
    campaign.run()
    add_videos(workspace, 30)
    workspace.db.execute("UPDATE labels SET method = 'imported' WHERE item NOT GLOB 'i000?'")
    tc.export(workspace, tmp_path / "out")
    campaign.plan()
    campaign.resolve()
    assert campaign.state.next_command == TRAIN
    campaign.change("a", "i0000", says(2))
    campaign.plan()
    assert campaign.state.next_command == EXPORT
