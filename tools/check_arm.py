"""Runs the transcriber's first steps on an emulated 64-bit Arm processor, and compares them with x86's.

    apt-get install qemu-user && python tools/check_arm.py /tmp/arm

It needs Debian on x86. Debian's Python for Arm and the Arm wheels are unpacked into the folder, which a later
run uses again. The steps are decoding the sound, finding the voice, encoding a window with whisper-tiny,
detecting its language and writing its first tokens. Arm reads the model that x86 converted, if that suits it.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
SAMPLE = REPOSITORY / "toxcurate" / "workflows" / "sample" / "garden.mp4"
PROCESSOR = "neoverse-n1"  # like Apple's M1, it has 16-bit floats and 8-bit dot products, and no SVE
MOST_TOKENS = 12  # the prompt's included


def first_steps() -> dict[str, object]:
    import numpy as np

    from toxcurate.curate.media.audio import stream_audio
    from toxcurate.curate.speech.checkpoint import find_checkpoint
    from toxcurate.curate.speech.coverage import find_speech
    from toxcurate.curate.speech.decoding import Decoding, Request
    from toxcurate.curate.speech.features import log_mel
    from toxcurate.curate.speech.languages import window_capacity
    from toxcurate.curate.speech.openvino_runtime import OpenVinoRuntime
    from toxcurate.curate.speech.soundtrack import VoiceDetector
    from toxcurate.curate.speech.vocabulary import Vocabulary
    from toxcurate.curate.speech.windows import plan_windows

    checkpoint = find_checkpoint("openai/whisper-tiny")
    with tempfile.TemporaryFile() as spool:
        soundtrack = VoiceDetector().listen(stream_audio(SAMPLE), spool)
        window = plan_windows(find_speech(soundtrack), soundtrack, window_capacity("en"))[0]
        features = log_mel(window.samples(soundtrack), checkpoint.config["num_mel_bins"])
    runtime = OpenVinoRuntime(checkpoint, threads=1)
    decoding = Decoding(runtime, Vocabulary(checkpoint, ""), MOST_TOKENS)
    [encoding] = runtime.encode([features])
    [guess] = decoding.detect([encoding])
    voiced = (soundtrack.voice[window.frames()[::2]] > 0.5).astype(np.float32)
    [decoded] = decoding.decode([Request(encoding, voiced, "en")])
    return {
        "speech": np.array(window.spans).tolist(),
        "language": max(guess, key=guess.get),
        "tokens": decoded.tokens,
    }


def unpack_python(root: Path) -> None:
    """apt works on lists of its own here, so the machine's packages stay as they are."""
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as state:
        Path(state).chmod(0o755)  # apt downloads as a user of its own
        for folder in ("lists", "archives"):
            Path(state, folder, "partial").mkdir(parents=True)
        options = {"APT::Architecture": "arm64", "APT::Architectures": "arm64", "Dir::State": state}
        options |= {"Dir::State::status": os.devnull, "Dir::Cache": state}
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
        subprocess.run([*apt, "update"], check=True)
        wanted = ["--download-only", "--no-install-recommends", "python3", "libstdc++6"]
        subprocess.run([*apt, "install", *wanted], check=True)
        for package in Path(state, "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)


def install_wheels(folder: Path, python: Path) -> None:
    glibc = platform.libc_ver()[1].replace(".", "_")
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--only-binary", ":all:"]
    command += ["--python-platform", f"aarch64-manylinux_{glibc}", "--target", str(folder)]
    command += ["--python-version", python.name.removeprefix("python"), "-r", "pyproject.toml"]
    subprocess.run(command, cwd=REPOSITORY, check=True)


def first_steps_on_arm(folder: Path) -> dict[str, object]:
    root, wheels = folder / "root", folder / "wheels"
    if not (root / "usr" / "bin" / "python3").exists():
        unpack_python(root)
    python = (root / "usr" / "bin" / "python3").resolve()
    install_wheels(wheels, python)
    code = "import json, check_arm; print(json.dumps(check_arm.first_steps()))"
    paths = os.pathsep.join(map(str, (wheels, REPOSITORY, REPOSITORY / "tools")))
    done = subprocess.run(
        ["qemu-aarch64", "-cpu", PROCESSOR, "-L", root, python, "-c", code],
        env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the Arm programs")
    folder = parser.parse_args().folder.resolve()
    on_x86, on_arm = first_steps(), first_steps_on_arm(folder)
    for step, wanted in on_x86.items():
        print(f"{step}: {wanted}", "on both" if on_arm[step] == wanted else f"on x86, {on_arm[step]} on Arm")
    sys.exit(on_arm != on_x86)


if __name__ == "__main__":
    main()
