"""A full push, a full pull and an idle sync, beside the bare Label Studio calls on the same server.

python benchmarks/label_studio.py [--items N]

The bare push makes a project per annotator and imports the very same tasks, and the bare pull is one JSON
export each: Label Studio's fastest bulk paths. It runs on the server that `annotate serve` starts, with
toxcmm, and on an unmodified one, with comments, since uploading clips has no bare equivalent. Items and
answers are synthetic, and the clips are there already. Times are wall seconds, so the machine must be
quiet.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import new_parser

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.studio import stock_server
from toxcurate.annotate.campaign import add_people, send, sync
from toxcurate.annotate.rounds.assignments import Assignment, assign
from toxcurate.annotate.studio.client import open_client
from toxcurate.annotate.studio.form import Answer, to_annotation
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.annotate.studio.pulling import COMMIT_DELAY, pull
from toxcurate.annotate.studio.server import connect_server, running_server
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import add_items, item_id
from toxcurate.workspace.queries.sources import save_sources

ANNOTATORS = ["scripted-1", "scripted-2", "scripted-3"]
WORDS = ["yeh", "video", "bahut", "accha", "hai", "bhai", "kya", "baat", "really", "nahi", "मज़ा", "आया"]


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def fill(workspace, count):
    chance = random.Random(0)
    clip = "media/clips/clip.mp4" if "video" in workspace.recipe.modalities else None
    if clip:
        workspace.path(clip).parent.mkdir(parents=True)
        workspace.path(clip).write_bytes(b"never played")
    save_sources(workspace, [Source("synthetic")])
    items = [
        Item(item_id(n), "synthetic", "table", text=" ".join(chance.choices(WORDS, k=12)), video=clip)
        for n in range(count)
    ]
    add_items(workspace, items)
    add_people(workspace, ANNOTATORS, scripted=True)
    assign(workspace, (Assignment(item.id, name, 1, "random") for item in items for name in ANNOTATORS))


def answered(workspace, project, data):
    """A task with an answer that depends on its text, so that the annotators agree."""
    chance = random.Random(data["text"])
    choices = {task.name: chance.choice(task.class_names) for task in workspace.recipe.tasks if task.asked}
    annotation = to_annotation(workspace.recipe, Answer(choices, text=data["text"]))
    return {"data": data, "annotations": [annotation | {"completed_by": project.owner}]}


def measure(workspace, count, server):
    fill(workspace, count)
    total = count * len(ANNOTATORS)
    push, delivery = timed(lambda: send(workspace))
    assert delivery.added == total
    bare_push = bare_pull = 0.0
    with open_client(workspace) as client:

        def seconds_of(method, path, **options):
            return timed(lambda: client.call(method, path, **options))[0]

        for project in find_projects(workspace, client).values():
            sent = [task["data"] for task in client.tasks(project.id, include="data")]
            form = {"title": project.annotator, "label_config": project.label_config}
            creating, twin = timed(lambda form=form: client.post("/api/projects/", form))
            tasks = [{"data": data} for data in sent]
            bare_push += creating + seconds_of("POST", f"/api/projects/{twin['id']}/import", json=tasks)
            # Importing is the only quick way to thousands of answers.
            path = f"/api/projects/{project.id}"
            client.call("DELETE", f"{path}/tasks/")
            client.post(f"{path}/import", [answered(workspace, project, data) for data in sent])
            bare_pull += seconds_of("GET", f"{path}/export", params={"exportType": "JSON"})
        look_back = 0 if client.guarded else COMMIT_DELAY.total_seconds()
    time.sleep(look_back)
    full_pull, pulled = timed(lambda: pull(workspace))
    assert pulled.answers == total
    sync(workspace)
    command = [sys.executable, "-m", "toxcurate", "-w", workspace.root, "annotate", "sync"]
    idle = [timed(lambda: subprocess.run(command, check=True, capture_output=True))[0] for _ in range(3)]
    for name, ours, bare in (("full push", push, bare_push), ("full pull", full_pull, bare_pull)):
        print(f"| {server} | {name} | {ours:.2f} | {bare:.2f} | {ours / bare:.2f} |")
    print(f"| {server} | idle `sync`, start-up included | {statistics.median(idle):.2f} | | |", flush=True)


def main():
    parser = new_parser(__doc__, data=False)
    parser.add_argument("--items", type=int, default=5000)
    count = parser.parse_args().items
    print(f"{count:,} items, {len(ANNOTATORS)} annotators\n")
    print("| Server | Step | toxcurate (s) | Bare calls (s) | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        with Workspace.create(Path(folder, "own"), "toxcmm") as workspace, running_server(workspace, port=0):
            measure(workspace, count, "ours")
        Path(folder, "data").mkdir()
        with (
            Workspace.create(Path(folder, "team"), "dravidian-sentiment") as workspace,
            stock_server(Path(folder, "data")) as server,
        ):
            connect_server(workspace, server.url, server.token)
            measure(workspace, count, "unmodified")


if __name__ == "__main__":
    main()
