"""How soon `curate review` and `curate search` answer, in a synthetic workspace. The browser is Chromium.

python benchmarks/review.py [--items N] [--folder DIR]

Every item has three votes. One more source lasts three hours, and repeats a video of the demo. A page or a
search should take under 0.3 s, and the next clip under 0.2 s. Each figure is the median of five.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

import av
import httpx
import psutil
import synthetic
from harness import CURATE, new_parser, print_table, run
from playwright.sync_api import sync_playwright

import toxcurate as tc
from toxcurate.workflows.demo import SAMPLE

LONG, LONG_SECONDS = "three-hours", 3 * 3600
REPEATS = 5
SEARCHES = ("bewakoof", "सरकार", "hai", "sarkar desh")
QUEUES = ("worst", "held", "suspected", "disputed", "conflicting", "sample")

# Each resolves to milliseconds.
UNTIL_SHOWN = """([hash, selector]) => new Promise((resolve) => {
    const [began, old] = [performance.now(), document.querySelector(selector)];
    const look = () => [old, null].includes(document.querySelector(selector))
        ? requestAnimationFrame(look) : resolve(performance.now() - began);
    location.hash = hash;
    look();
})"""
UNTIL_NEXT_PLAYS = """() => new Promise((resolve) => {
    const began = performance.now();
    document.querySelector("audio").addEventListener("playing", () => resolve(performance.now() - began));
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", code: "KeyJ", bubbles: true }));
})"""
UNTIL_SEEK_ENDS = """(time) => new Promise((resolve) => {
    const [began, audio] = [performance.now(), document.querySelector("audio")];
    audio.addEventListener("seeked", () => resolve(performance.now() - began));
    audio.currentTime = time;
})"""


def write_long_video(path):
    """The same packets again and again, which takes no encoding."""
    with av.open(SAMPLE / "cinema.mp4") as short, av.open(path, "w") as output:
        streams = {stream.index: output.add_stream_from_template(stream) for stream in short.streams}
        seconds = short.duration / av.time_base + 0.1
        for turn in range(int(LONG_SECONDS / seconds) + 1):
            short.seek(0)
            for packet in filter(lambda packet: packet.size, short.demux()):
                shift = round(turn * seconds / packet.time_base)
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                packet.stream = streams[packet.stream.index]
                output.mux(packet)


def make_workspace(folder, items):
    videos = items // synthetic.ITEMS_PER_VIDEO
    synthetic.transcripts(folder, videos)
    write_long_video(folder / "videos/media/long.mkv")
    starts = [item + 0.3 * word for item in range(0, LONG_SECONDS, 4) for word in range(8)]
    with synthetic.opened(folder) as workspace, workspace.transaction() as db:
        db.execute(
            "INSERT INTO sources (id, duration, has_video, has_audio, media) "
            "VALUES (?, ?, 1, 1, 'media/long.mkv')",
            (LONG, LONG_SECONDS),
        )
        db.executemany(
            "INSERT INTO words (source, position, start, end, text, confidence) "
            f"VALUES ('{LONG}', ?1, ?2, ?2 + 0.3, ?3, 0.5)",
            zip(count(), starts, synthetic.spoken_words(len(starts))),
        )
        db.execute(
            "INSERT INTO stage_runs (source, stage, key, status) "
            "SELECT ?, stage, key, status FROM stage_runs LIMIT 1",
            (LONG,),
        )
    run(*CURATE, "-w", folder / "videos", "cut", "--no-clips")
    synthetic.campaign(folder, videos)
    with synthetic.opened(folder) as workspace:
        # The long source's items are the least confident, and have no clips: the queue cuts them as it goes.
        workspace.db.execute("UPDATE items SET video = NULL, audio = NULL WHERE source = ?", (LONG,))
        tc.annotate.resolve(workspace)


def row(name, work, cpu_seconds):
    """`work` may return its own wall time, in milliseconds."""
    walls, before = [], cpu_seconds()
    for turn in range(REPEATS):
        began = time.perf_counter()
        own = work(turn)
        walls.append(own / 1000 if isinstance(own, int | float) else time.perf_counter() - began)
    cpu = (cpu_seconds() - before) / REPEATS
    return {
        "Step": name,
        "Wall s": f"{median(walls):.3f}",
        "Slowest s": f"{max(walls):.3f}",
        "CPU s": f"{cpu:.3f}",
    }


def searches(root):
    with tc.Workspace(root) as workspace:
        for words in SEARCHES:
            found = len(tc.search(workspace, words))
            yield row(
                f"tc.search {words}, {found:,} found",
                lambda _, w=words: tc.search(workspace, w),
                time.process_time,
            )
    process = psutil.Process()
    for words in SEARCHES[:2]:
        command = (*CURATE, "-w", root, "search", words, "--json")
        yield row(
            f"curate search {words}", lambda _, c=command: run(*c), lambda: sum(process.cpu_times()[2:4])
        )


def requests(url, server_cpu):
    wanted = {
        "sources": ("/api/sources", {}),
        "channels": ("/api/sources", {"by": "channel"}),
        "a 3-hour source": ("/api/list", {"source": LONG}),
        **{f"queue {queue}": ("/api/list", {"queue": queue}) for queue in QUEUES},
        **{f"search {words}": ("/api/list", {"search": words}) for words in SEARCHES},
        "waveform, 2 hours in": ("/media/peaks", {"source": LONG, "piece": 240}),
        "picture, 2 hours in": ("/media/picture", {"source": LONG, "piece": 1800}),
    }
    with httpx.Client(trust_env=False, timeout=300) as client:
        for name, (path, parameters) in wanted.items():
            address = httpx.URL(url).copy_with(path=path).copy_merge_params(parameters)
            yield row(f"Server: {name}", lambda _, a=address: client.get(a).raise_for_status(), server_cpu)

        def call(name, **options):
            method = "POST" if options else "GET"
            address = httpx.URL(url).copy_with(path=f"/api/{name}")
            return client.request(method, address, **options).raise_for_status().json()

        def edit(turn):
            change = {"source": LONG, "start": 4 * turn + 3, "end": 4 * turn + 3.5}
            call("edit", json={"changes": [change]})

        def undo_and_count(_):
            call("undo", json={"edit": call("overview")["undo"]["edit"]})
            call("sources")

        yield row("Server: adding an item to the 3-hour source", edit, server_cpu)
        yield row("Server: undoing that, and the sources counted afresh", undo_and_count, server_cpu)


def in_browser(url, server_cpu):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.click("h1, .totals")  # a page may not play before it has been touched

        def shown(hash, selector):
            return lambda turn: page.evaluate(UNTIL_SHOWN, [f"{hash}&offset={'0' * (turn + 1)}", selector])

        def next_clip(_):
            page.wait_for_timeout(1000)  # of listening
            return page.evaluate(UNTIL_NEXT_PLAYS)

        yield row("Page: sources", shown("by=video", "tbody"), server_cpu)
        yield row("Page: a search", shown("search=sarkar", "li .said"), server_cpu)
        yield row("Page: a 3-hour source", shown(f"source={LONG}", "li .said"), server_cpu)
        yield row(
            "Page: a jump in it", lambda turn: page.evaluate(UNTIL_SEEK_ENDS, 2000 * (turn + 1)), server_cpu
        )
        yield row("Page: a queue", shown("queue=worst", "li .said"), server_cpu)
        yield row("Page: the next clip plays", next_clip, server_cpu)


def main():
    parser = new_parser(__doc__, data=False)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, help="keep the workspace here, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.folder or Path(scratch)) / "videos"
        if not root.exists():
            make_workspace(root.parent, options.items)
        rows = list(searches(root))
        with subprocess.Popen([*CURATE, "-w", root, "review", "--json"], stdout=subprocess.PIPE) as server:
            try:
                url, process = json.loads(server.stdout.readline())["url"], psutil.Process(server.pid)
                print(f"The server started in {sum(process.cpu_times()[:2]):.1f} CPU s.", file=sys.stderr)
                for steps in (requests, in_browser):
                    rows += steps(url, lambda: sum(process.cpu_times()[:2]))
            finally:
                server.terminate()
    print("For a page, the CPU time is the server's. It is a mean.\n")
    print_table(rows)


if __name__ == "__main__":
    main()
