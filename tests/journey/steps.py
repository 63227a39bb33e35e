"""Every command, used once or more, with a secret planted wherever a user can put one.

`python -m tests.journey.steps FOLDER` takes the steps in one process, which saves the imports.
Each planted secret starts with "canary", and goes on to say what it stands for.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import warnings
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import httpx

import toxcurate as tc
from tests.command import configure
from tests.datasets.synthetic import sentence
from tests.journey.browsing import browse
from tests.journey.diary import Diary
from tests.journey.hub import ON_XET, OWNER, serve_hub
from tests.media import make_audio, make_video
from tests.web import serve_site
from tests.youtube import canned_youtube
from toxcurate.annotate.studio.client import Session
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.annotate.studio.projects import Account, log_in
from toxcurate.annotate.studio.scripted import Answer, answer_as
from toxcurate.cli.encoding import use_utf8
from toxcurate.curate.media.audio import read_audio
from toxcurate.workflows.demo import SAMPLE
from toxcurate.workspace import Workspace

WHISPER = "openai/whisper-tiny"
DEMO, TALK, WEB, COMMENTS, OUT = "नमूना", "बातचीत", "जाल", "टिप्पणी", "नतीजे"
CORPUS = "संग्रह"
RECORDING = "रसोई की बात"
PEOPLE = ("first", "second", "third")
COOKIES_FILE = "cookies-of-the-browser.json"
_ADDRESS_SECRETS = (
    "?token=canarytoken&key=canarykey&pwd=canarypwd&session_id=canarysession",
    "?X-Amz-Signature=canarysignature&hdnts=exp=1~hmac=canaryhmac&Policy=canarypolicy",
    "?id=7&jwt=canaryjwt#access_token=canaryfragment",
)
_GRID = f"""
model = "late-fusion"
runs = 1
[settings]
tasks = "toxicity"
audio_encoder = "{OWNER}/whisper"
frames = 2
epochs = 0
[axes.model]
late = {{ text_encoder = "{OWNER}/hing-roberta", video_encoder = "{OWNER}/videomae", tuning = "frozen" }}
CLIP = {{ model = "prompted-clip", clip = "{OWNER}/clip-b32", text_tokens = 3, vision_tokens = 2 }}
"""


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def with_login(url, password):
    return url.replace("://", f"://someone:{password}@")


def speech(diary):
    diary.curate(None, "demo", DEMO, "--model", WHISPER)
    diary.curate(None, "init", TALK, "--recipe", "toxcmm", "--language", "en")
    shutil.copyfile(SAMPLE / "kitchen.mp4", Path(f"{RECORDING}.mp4"))
    write(f"{RECORDING}.vtt", "WEBVTT\n\n00:00.500 --> 00:02.000\nतुम बहुत अच्छे हो।\n")
    diary.curate(TALK, "scrape", f"{RECORDING}.mp4")
    diary.curate(TALK, "transcribe", "--subtitles")
    diary.curate(TALK, "cut")
    diary.curate(TALK, "edit", "--out", f"{OUT}/सुधार.csv")
    diary.curate(TALK, "edit", "--apply", f"{OUT}/सुधार.csv")
    [found] = diary.curate(TALK, "search", "अच्छे", "--json").rows
    diary.curate(TALK, "redact", found["id"], "अच्छे")
    diary.curate(TALK, "redact")
    diary.curate(TALK, "redact", found["id"], "--lift")
    with diary.step("review"), tc.Workspace(TALK) as workspace, tc.review(workspace) as page:
        picture = page.url.replace("/?", "/media/picture?")
        address = httpx.URL(picture).copy_merge_params({"source": f"{RECORDING}.mp4", "piece": 0})
        httpx.get(address, trust_env=False, timeout=180).raise_for_status()
    look_at(diary, TALK)
    diary.curate(TALK, "forget", f"{RECORDING}.mp4", "--yes", "--reason", "अनुरोध")
    if find_spec("ray"):
        diary.curate(TALK, "run", SAMPLE / "garden.mp4", "--no-subtitles", "--model", WHISPER, "--ray")
    diary.curate(None, "text", "romanize", stdin="तुम बहुत अच्छे हो।\n")
    diary.curate(None, "text", "tag", stdin="kal office jana hai\n")


def adapt(diary):
    """Any text will do for a transcript, since only what the command contacts and writes is watched."""
    diary.curate(None, "init", CORPUS, "--recipe", "detoxy", "--language", "en")
    rng, rows = random.Random(0), ["file,text"]
    for number, video in enumerate(sorted(SAMPLE.glob("*.mp4"))):
        make_audio(Path(f"talk{number}.wav"), read_audio(video, 0, 16))
        rows.append(f"talk{number}.wav,{sentence(rng)}")
    diary.curate(CORPUS, "scrape", write("corpus.csv", "\n".join(rows)))
    diary.curate(CORPUS, "adapt", "--out", f"{OUT}/ढला", "--model", WHISPER, "--epochs", 1)


def scrape_videos(diary, site):
    diary.curate(None, "init", WEB, "--recipe", "mmob")
    with Workspace(WEB) as workspace:
        configure(workspace, split={"ratios": [1, 1, 1]}, cut={"window_seconds": 1})
    videos = [make_video(Path(f"{seed}.mp4"), 2, seed=seed, size=(64, 48), fps=10) for seed in range(3)]
    urls = [site.add(f"/{video}", video) + s for video, s in zip(videos, _ADDRESS_SECRETS, strict=True)]
    urls[0] = with_login(urls[0], "canarylogin")
    cookies = write(
        "cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tSID\tcanarycookie\nbroken canarycookieline\n"
    )
    passed_on = "--username someone --password canarypassword --add-headers X-Key:canaryheader"
    options = ("--pause", 0, "--cookies", cookies, "--ytdlp", passed_on)
    diary.curate(WEB, "run", *urls, "--proxy", with_login(site.url(""), "canaryproxy"), *options)
    assert all(secret in str(site.requests[0][1]) for secret in ("canarycookie", "canaryheader"))
    first, second, _ = (source["id"] for source in diary.curate(WEB, "list", "sources", "--json").rows)
    diary.curate(WEB, "join", first, second)
    diary.curate(WEB, "joins")
    diary.curate(WEB, "part", *urls[:2])
    diary.curate(WEB, "join", urls[0], urls[1].replace("1.mp4", "unknown.mp4"), ok=False)

    gone = [with_login(site.url("/gone.mp4"), "canarylogin") + secrets for secrets in _ADDRESS_SECRETS]
    page = site.add("/page.html", "<p>No video.</p>") + ";jsessionid=canarypath"
    diary.curate(WEB, "scrape", *gone, page, *options, ok=False)
    diary.curate(WEB, "scrape", gone[0].replace("http", "ftp"), gone[0].removeprefix("http://"), ok=False)
    diary.curate(WEB, "scrape", "--from-file", write("list.txt", f"{urls[0]}\nhtp{gone[0][4:]}\n"), ok=False)
    for proxy in (with_login(site.url(""), "canary/proxy#canaryend"), f"a:canaryproxy@{site.url('')[7:]}"):
        diary.curate(WEB, "scrape", gone[0], "--pause", 0, "--proxy", proxy, ok=False)
    with patch.dict(os.environ, http_proxy=with_login(site.url(""), "canary/variable"), no_proxy=""):
        diary.curate(WEB, "scrape", gone[0], "--pause", 0, ok=False)
    for words in ("--pasword=canarytypo", "--add-headers canaryheader", "--password 'canaryquote"):
        diary.curate(WEB, "scrape", gone[0], "--ytdlp", words, ok=False)
    diary.curate(WEB, "forget", gone[0].replace("gone", "unknown"), "--yes", ok=None)


def scrape_comments(diary):
    diary.curate(None, "init", COMMENTS, "--recipe", "dravidian-sentiment")
    with Workspace(COMMENTS) as workspace:
        configure(workspace, split={"ratios": [2, 1, 1]})
    rng = random.Random(0)
    authors = ("@canaryhandle", "Canaryfirst Canarylast", "@canary.dotted-1", "@canaryहिंदी")
    mentioned = (*(f"@{name.lstrip('@')}" for name in authors), "@canaryabsent")
    with canned_youtube() as youtube:
        for letter in "abc":
            comments = [
                {"id": f"canarycomment{n}", "text": f"{name} {sentence(rng)}", "author": authors[n % 4]}
                | {"author_id": f"UCcanarychannel{letter}{n}"}
                for n, name in enumerate(mentioned)
            ]
            diary.curate(COMMENTS, "scrape", youtube.add(letter * 11, comments=comments))
    rows = [f"{authors[n]},{mentioned[n]} {sentence(rng)}" for n in range(4)]
    table = "\n".join(["author,text", *rows, "@canaryhandle,one,cell too many"])
    diary.curate(COMMENTS, "scrape", write("टिप्पणियाँ.csv", table), ok=False)


@contextmanager
def serving(diary, workspace):
    command = [sys.executable, "-m", "toxcurate", "-w", Path(workspace), "annotate", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            with diary.step("annotate", "serve") as step:
                step.output = server.stdout.readline()
                assert "is running" in step.output
            yield
        finally:
            server.terminate()


def label(diary, workspace, answers):
    """The third annotator always dissents, so that the report has disputes to quote."""
    with diary.step("Annotators answer"), Workspace(workspace) as opened:
        items = [row[0] for row in opened.db.execute("SELECT id FROM items ORDER BY rowid")]
        for name, shift in zip(PEOPLE, (0, 0, 1), strict=True):
            chosen = {item: Answer(answers[(number + shift) % 2]) for number, item in enumerate(items)}
            assert answer_as(opened, name, chosen.get) == len(items)
    diary.curate(workspace, "annotate", "pull")
    diary.curate(workspace, "annotate", "sync", ok=None)


def annotate(diary, site):
    with patch.dict(
        os.environ, TOXCURATE_CACHE="empty", UV_DEFAULT_INDEX=with_login(site.url("/"), "canaryindex")
    ):
        diary.curate(WEB, "annotate", "serve", "--port", 0, ok=False)
    assert site.hits("/label-studio/") or site.hits("/waitress/")
    diary.curate(WEB, "annotate", "serve", "--public-url", with_login(site.url("/x"), "canaryurl"), ok=False)
    database = with_login(site.url("/x"), "canary/database").replace("http", "postgresql")
    diary.curate(WEB, "annotate", "serve", "--port", 0, "--database", database, ok=False)
    for url in (site.url(""), site.url("")[2:]):
        url = with_login(url, "canaryconnect")
        diary.curate(COMMENTS, "annotate", "connect", url, "--token", "canarystudiotoken", ok=False)
    with serving(diary, WEB):
        with Workspace(WEB) as workspace:
            connection = saved_connection(workspace)
        for token in ("canarywrongtoken", "canary.personal.canarytoken", connection.token):
            connect = ("annotate", "connect", connection.url, "--token", token)
            diary.curate(COMMENTS, *connect, ok=token == connection.token)
        with diary.step("A wrong password"), Session(connection) as session:
            assert not log_in(session, Account("someone@example.org", "canarywrongpassword"))
        for workspace in (COMMENTS, WEB):
            logins = diary.curate(workspace, "annotate", "add", *PEOPLE, "--scripted", "--json").rows
            diary.curate(workspace, "annotate", "push", "--all")
        label(diary, COMMENTS, [{"sentiment": name} for name in ("positive", "negative")])
        look_at(diary, COMMENTS)
        cookies = browse(diary, logins[0], Path(f"{OUT}/{COMMENTS}.html"), site.url("/control"))
        assert not site.hits("/control"), "the labelling page can reach other servers"
        write(COOKIES_FILE, json.dumps(cookies))
        label(diary, WEB, [{"video_class": name, "audio_class": name} for name in ("benign", "malicious")])
        for command in ("gates", "agreement", "resolve", "quality", "prevalence", "gold"):
            diary.curate(COMMENTS, "annotate", command, ok=None if command == "gates" else True)
        diary.curate(COMMENTS, "annotate", "release", "--note", "ठीक है", ok=None)
        diary.curate(COMMENTS, "annotate", "qualify", ok=None)
        write(f"{OUT}/doubted.csv", "id\nnothing\n")
        diary.curate(COMMENTS, "annotate", "refer", f"{OUT}/doubted.csv", ok=False)
        diary.curate(COMMENTS, "annotate", "remove", PEOPLE[2])
        look_at(diary, WEB)


def look_at(diary, workspace):
    for records in ("sources", "words", "items", "judgments", "labels"):
        diary.curate(workspace, "list", records, "--json")
    diary.curate(workspace, "status")
    diary.curate(workspace, "status", "--json")
    diary.curate(workspace, "doctor")
    diary.curate(workspace, "report", "--out", f"{OUT}/{workspace}.html")


def share(diary):
    for workspace in (WEB, COMMENTS):
        for kind in ("huggingface", "csv", "jsonl", "webdataset", "paper"):
            diary.curate(workspace, "export", f"{OUT}/{workspace}-{kind}", "--format", kind, "--note", "नोट")
        diary.curate(workspace, "export", f"{OUT}/{workspace}-release", "--release")
        diary.curate(None, "audit", f"{OUT}/{workspace}-huggingface")
    diary.curate(WEB, "backup", "प्रति")
    diary.curate("फिर से", "rehydrate", f"{OUT}/{WEB}-release", "--pause", 0)
    diary.curate(None, "init", "आयात", "--recipe", "dravidian-sentiment")
    diary.curate("आयात", "import", "dravidian-sentiment", f"{OUT}/{COMMENTS}-paper")


def model(diary, hub):
    from tests.models.fusion.architectures import save_checkpoint
    from tests.models.tiny import make_text_encoder
    from tests.models.tiny_speech import make_speech_encoder

    for name in ("hing-roberta", "whisper", "videomae", "clip-b32"):
        save_checkpoint(name, hub.folder / name)
    make_speech_encoder(hub.folder / "wav2vec2")
    shutil.copytree(make_text_encoder(hub.folder / "bert"), hub.folder / ON_XET)
    comments, clips = f"{OUT}/{COMMENTS}-huggingface", f"{DEMO}/dataset"

    def train(name, dataset, encoder, **expected):
        options = ("--out", f"{OUT}/{name}", "--epochs", 1, "--set", f"encoder={OWNER}/{encoder}")
        diary.curate(None, "train", name, dataset, *options, may_download=True, **expected)

    diary.curate(None, "models")
    diary.curate(None, "train", "ngram", comments, "--out", f"{OUT}/ngram")
    train("mbert", comments, "unknown", ok=False)
    train("mbert", comments, ON_XET, ok=False)
    train("mbert", comments, "bert")
    train("wav2vec2", clips, "wav2vec2")
    diary.curate(None, "evaluate", f"{OUT}/mbert", "--plots", f"{OUT}/चित्र")
    diary.curate(None, "predict", f"{OUT}/mbert", "तुम बहुत अच्छे हो")
    diary.curate(None, "predict", f"{OUT}/wav2vec2", f"{RECORDING}.mp4")
    diary.curate(None, "compare", f"{OUT}/mbert", f"{OUT}/ngram")
    diary.curate(None, "compress", f"{OUT}/wav2vec2", "--variant", "int8", "--timed-clips", 1)
    grid = ("grid", write("तालिका.toml", _GRID), clips, "--out", f"{OUT}/grid")
    diary.curate(None, *grid, may_download=True)
    diary.curate(None, *grid, "--overwrite")


def solve_challenge(diary):
    """The stand-in for YouTube sets no challenge, so this runs Deno with the options that yt-dlp gives it."""
    from deno import find_deno_bin
    from yt_dlp.extractor.youtube.jsc._builtin.deno import DenoJCP

    with diary.step("Deno"):
        command = [find_deno_bin(), "run", *DenoJCP._DENO_BASE_OPTIONS, "-"]
        # Its check for updates starts half a second in.
        subprocess.run(command, input=b"await new Promise(done => setTimeout(done, 1000))", check=True)


def main(folder):
    use_utf8()  # `curate` would restart at the first step
    # Text that is read or written in the locale's encoding breaks on Windows, which gets no restart.
    warnings.filterwarnings("error", category=EncodingWarning, module="toxcurate")
    os.chdir(folder)
    Path(OUT).mkdir()
    with serve_hub(folder / "published") as hub, serve_site() as site:
        assert "huggingface_hub" not in sys.modules, "it has read its variables already"
        os.environ |= {"HF_ENDPOINT": hub.url, "HF_TOKEN": "hf_canaryhubtoken"}
        diary = Diary(folder, hub)
        speech(diary)
        adapt(diary)
        solve_challenge(diary)
        scrape_videos(diary, site)
        scrape_comments(diary)
        annotate(diary, site)
        share(diary)
        model(diary, hub)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
