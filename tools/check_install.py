"""Installs the committed tree as a new user would, and runs `curate demo` with no programs on the PATH.

    python tools/check_install.py pip:wheel:python3.11 uv:git:python3.14

Each trial is INSTALLER:SOURCE:PYTHON. The installer is `pip`, `uv`, or `lowest`, which is uv taking the
oldest release of each dependency that pyproject.toml allows. The source is `wheel` or `git`.
It also trains the n-gram model, and gives the size of the environment before it was first used.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
UV_OPTIONS = {"uv": [], "lowest": ["--resolution", "lowest-direct"]}
# The demo does not reach the neural models, whose libraries can be too old or too new as well.
IMPORT_EVERYTHING = """
import importlib, pkgutil, toxcurate
for module in pkgutil.walk_packages(toxcurate.__path__, "toxcurate."):
    if "__main__" not in module.name and ".cluster." not in module.name:  # which needs the ray extra
        importlib.import_module(module.name)
"""


@dataclass(frozen=True)
class Trial:
    installer: str
    source: str
    python: str


def parse_trial(text: str) -> Trial:
    parts = text.split(":", 2)
    if len(parts) < 3 or parts[0] not in ("pip", *UV_OPTIONS) or parts[1] not in ("wheel", "git"):
        raise argparse.ArgumentTypeError(f"write {text!r} as INSTALLER:SOURCE:PYTHON")
    if not (python := shutil.which(parts[2])):
        raise argparse.ArgumentTypeError(f"there is no program {parts[2]}")
    return Trial(parts[0], parts[1], os.fspath(Path(python).absolute()))


def run(*command: str | Path, folder: Path, variables: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, env=variables, stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    return done.stdout.strip()


def requirement(source: str, folder: Path) -> str:
    if source == "git":
        return f"git+{REPOSITORY.as_uri()}"
    # A clone holds only what is committed. uv builds its sdist, and the wheel from that.
    run("git", "clone", "--quiet", REPOSITORY, "clone", folder=folder)
    run(find_uv_bin(), "build", "--quiet", "--out-dir", "dist", "clone", folder=folder)
    [wheel] = folder.glob("dist/*.whl")
    return wheel.as_uri()


def install(trial: Trial, folder: Path, first: list[str], train: bool) -> Path:
    """Returns the new environment's folder of programs."""
    programs, wanted = folder / "venv" / PROGRAMS, requirement(trial.source, folder)
    wanted = f"toxcurate{'[train]' * train} @ {wanted}"
    if trial.installer == "pip":
        run(trial.python, "-m", "venv", "venv", folder=folder)
        for each in (*first, wanted):
            run(programs / "pip", "install", "--quiet", "--no-compile", each, folder=folder)
    else:
        run(find_uv_bin(), "venv", "--quiet", "--python", trial.python, "venv", folder=folder)
        options = ["--quiet", "--python", "venv", *UV_OPTIONS[trial.installer]]
        run(find_uv_bin(), "pip", "install", *options, *first, wanted, folder=folder)
    return programs


def run_demo(programs: Path, folder: Path, model: str, train: bool) -> str:
    files = (file for file in programs.parent.rglob("*") if not file.is_symlink())
    gigabytes = sum(file.stat().st_size for file in files) / 1e9
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    variables["PATH"] = str(programs)
    if shutil.which("ffmpeg", path=programs):
        raise RuntimeError("a dependency installed an ffmpeg program, so this shows nothing")
    said = run(programs / "curate", "demo", "--model", model, "--json", folder=folder, variables=variables)
    demo = json.loads(said)
    if not (demo["labels"] and Path(demo["report"]).is_file()):
        raise RuntimeError(f"the demo left no labels or no report: {said}")
    run(programs / "curate", "audit", demo["dataset"], folder=folder, variables=variables)
    run(
        programs / "curate",
        "train",
        "ngram",
        demo["dataset"],
        "--out",
        "run",
        folder=folder,
        variables=variables,
    )
    if train:
        run(programs / "python", "-c", IMPORT_EVERYTHING, folder=folder, variables=variables)
    return f"{gigabytes:.2f} GB, {demo['videos']} videos, {demo['items']} items, {demo['labels']} labels"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trials", nargs="+", type=parse_trial, metavar="TRIAL")
    parser.add_argument("--model", default="openai/whisper-base", help="the demo's Whisper checkpoint")
    parser.add_argument("--first", action="append", default=[], help="a requirement, such as a CPU PyTorch")
    parser.add_argument("--train", action="store_true", help="install the train extra, and import all")
    arguments, failed = parser.parse_args(), False
    for trial in arguments.trials:
        with tempfile.TemporaryDirectory(prefix="toxcurate-install-") as temporary:
            folder = Path(temporary)
            try:
                programs = install(trial, folder, arguments.first, arguments.train)
                result = run_demo(programs, folder, arguments.model, arguments.train)
            except (subprocess.CalledProcessError, RuntimeError) as error:
                result, failed = f"FAILED: {error}", True
            version = run(trial.python, "--version", folder=folder)
        print(f"{version}, {trial.installer}, {trial.source}: {result}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
