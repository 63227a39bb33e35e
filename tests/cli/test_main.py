import os
import re
import subprocess
import sys

import typer

from tools import command_reference
from toxcurate.cli.main import app


def leaves(command):
    children = getattr(command, "commands", None)
    return [leaf for child in children.values() for leaf in leaves(child)] if children else [command]


def test_every_command_takes_json():
    for command in leaves(typer.main.get_command(app)):
        assert any("--json" in parameter.opts for parameter in command.params), command.name


def test_the_command_line_starts_without_heavy_libraries():
    code = "import sys, toxcurate.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pydantic", "httpx", "av", "yt_dlp", "torch", "rich"} & set(loaded.split())


def test_the_command_reference_is_current():
    # Only the commands and their options: the layout around them changes with Typer's releases.
    written, current = (
        re.findall(r"^## .*|(?<=^  )--[\w-]+", text, re.MULTILINE)
        for text in (command_reference.PAGE.read_text(encoding="utf-8"), command_reference.render())
    )
    assert written == current, "run python tools/command_reference.py"


def test_hugging_face_telemetry_is_off_without_the_user_asking():
    code = "import toxcurate, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    bare = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", code], env=bare, text=True).strip() == "True"
