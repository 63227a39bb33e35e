"""Nothing that is printed, logged or written for others holds a secret or a commenter's name."""

import gzip
import io
import json
import re
import tarfile
import zipfile
from base64 import b64encode

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.journey.steps import COMMENTS, COOKIES_FILE, DEMO, OUT, WEB
from toxcurate.schemas.addresses import hide_secrets
from toxcurate.text.masking import mask_mentions


def plain(content):
    """The bytes, and those of whatever they hold packed. Without zeros, UTF-16 and UTF-32 read as ASCII."""
    inner = []
    if content.startswith(b"PAR1"):
        inner = [json.dumps(pq.read_table(io.BytesIO(content)).to_pylist(), default=repr).encode()]
    elif content.startswith(b"\x1f\x8b"):
        inner = [gzip.decompress(content)]
    elif content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            inner = [archive.read(name) for name in archive.namelist()]
    elif content[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            inner = [archive.extractfile(member).read() for member in archive if member.isfile()]
    return b"\n".join([content.replace(b"\0", b""), *map(plain, inner)])


def generated(value, name=""):
    """The tokens, keys and passwords in a credentials file."""
    if isinstance(value, dict):
        return [secret for key, entry in value.items() for secret in generated(entry, key)]
    return (
        [value]
        if isinstance(value, str) and len(value) > 7 and "url" not in name and "@" not in value
        else []
    )


@pytest.fixture(scope="module")
def find(journey):
    secrets = [value for value in json.loads((journey.folder / COOKIES_FILE).read_bytes()) if len(value) > 19]
    for workspace in (DEMO, WEB, COMMENTS):
        secrets += generated(json.loads((journey.folder / workspace / "credentials.json").read_bytes()))
    in_a_header = b64encode(b"someone:canary").decode()[:16]
    pattern = re.compile("|".join([r"canary[a-z]*", in_a_header, *map(re.escape, secrets)]).encode(), re.I)
    return lambda content: set(pattern.findall(plain(content)))


def test_the_search_finds_what_is_planted(journey, find):
    assert len(find((journey.folder / WEB / "credentials.json").read_bytes())) >= 6
    packed = io.BytesIO()
    pq.write_table(pa.table({"text": ["canaryone " * 99]}), packed, compression="brotli")
    assert b"canaryone" in find(gzip.compress(packed.getvalue()))
    assert find("Canarytwo".encode("utf-32")) == {b"Canarytwo"}


def test_no_command_prints_a_secret(journey, find):
    # Printing each annotator's password is what `annotate add` is for.
    steps = [step for step in journey.steps if step.arguments[:2] != ["annotate", "add"]]
    assert {f"{s.number} {s}": found for s in steps if (found := find(s.output.encode()))} == {}


def test_no_export_report_run_ledger_or_log_holds_a_secret(journey, find):
    files = [journey.log, *journey.folder.rglob("*.log"), *journey.home.rglob("*.log")]
    files += [path for top in (OUT, f"{DEMO}/dataset") for path in (journey.folder / top).rglob("*")]
    files += journey.folder.glob("*/ledger/*")
    files = [path for path in files if path.is_file()]
    assert {".log", ".html", ".parquet", ".tar", ".csv", ".jsonl", ".md", ".mp4", ".safetensors"} <= {
        path.suffix for path in files
    }
    assert {str(p): found for p in files if (found := find(bytes(p) + b"\n" + p.read_bytes()))} == {}


@pytest.mark.parametrize(
    "harmless",
    [
        "https://www.youtube.com/@name/videos",
        "http://host:8080/@name?viewkey=1&v=2&author=3&list=4#t=5",
        "http://[::1]:8080/@name",
    ],
)
def test_hiding_leaves_what_names_a_video(harmless):
    assert hide_secrets(harmless) == harmless


def test_only_mentions_are_masked_as_comments_come_in():
    assert mask_mentions("@some.one b@d, see a_@example.org @5pm") == "@user b@d, see a_@example.org @5pm"
