"""What `curate adapt` gains on news from a station that it never heard, and what it costs elsewhere.

python benchmarks/adaptation.py [--data DIR] [--model ID] [--station NAME] [--folder DIR] [--seconds N]

After adapting to `hindi_train`, both models transcribe the start of `timed` (English, with true word times)
and of `conversation` (Hindi of another kind). With --folder, a stopped run goes on. Needs Unix.
"""

import csv
import json
import tempfile
from pathlib import Path

from harness import CURATE, new_parser, run
from transcription import TURBO, ours, read_sound, read_spans, text_scores, time_scores, write_sound

from toxcurate.curate.media.audio import SAMPLE_RATE
from toxcurate.text.romanize import romanize


def adapt(speech, folder, model, station):
    with (folder / "news.csv").open("w", encoding="utf-8", newline="") as file:
        header, *rows = (speech / "hindi_train.tsv").read_text(encoding="utf-8").splitlines()
        table = csv.writer(file)
        table.writerow(["file", *header.split("\t")])
        table.writerows([speech / "hindi_train.opus", *row.split("\t")] for row in rows)
    curate = (*CURATE, "-w", folder / "news")
    run(*CURATE, "init", folder / "news", "--recipe", "detoxy", "--language", "hi")
    run(*curate, "scrape", folder / "news.csv")
    timed = run(
        *curate, "adapt", "--out", folder / "model", "--model", model, "--hold-out", station, "--json"
    )
    result = json.loads(timed.output)
    print(
        f"{station}, {result['held_out_seconds']:.0f} s, learning from {result['train_seconds']:.0f} s: "
        f"CER {result['cer_before']:.1%} to {result['cer_after']:.1%}, "
        f"WER {result['wer_before']:.1%} to {result['wer_after']:.1%}, "
        f"word times moved {result['word_shift']} s. {result['verdict']} "
        f"{timed.cpu_seconds:.0f} CPU s, {timed.megabytes:.0f} MB",
        flush=True,
    )
    return result["model"]


def elsewhere(speech, folder, name, language, models, seconds):
    sentences = [span for span in read_spans(speech / f"{name}.tsv") if span[1] <= seconds]
    end = sentences[-1][1]
    sound = read_sound(speech / f"{name}.opus")[: round(end * SAMPLE_RATE)]
    path = write_sound(folder / f"{name}.wav", sound)
    for label, model in models.items():
        heard = ours([path], language, model)
        scores = text_scores(sentences, heard.clips, romanize)
        if name == "timed":
            words = [word for word in read_spans(speech / "timed.words.tsv") if word[0] < end]
            scores += ", " + time_scores(sentences, words, heard)
        print(f"{name}, {end:.0f} s, {label}: {scores}", flush=True)


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--model", default=TURBO)
    parser.add_argument("--station", default="Chandigarh", help="the one to hold out")
    parser.add_argument("--folder", type=Path, help="keep the workspace and the model here")
    parser.add_argument("--seconds", type=float, default=60, help="of each other recording")
    options = parser.parse_args()
    speech = options.data.resolve() / "speech"
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        models = {"before": options.model, "after": adapt(speech, folder, options.model, options.station)}
        elsewhere(speech, folder, "timed", "en", models, options.seconds)
        elsewhere(speech, folder, "conversation", "hi", models, options.seconds)


if __name__ == "__main__":
    main()
