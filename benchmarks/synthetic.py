"""Synthetic workspaces and tables of any size, written straight to their files.

python benchmarks/synthetic.py STEP FOLDER VIDEOS

Words are drawn with Zipf's frequencies. A video has four sentences of eight Hindi and English words.
All videos share one small file, and all clips another.
"""

import csv
import json
import sys
import wave
from itertools import cycle, islice, product
from pathlib import Path

ITEMS_PER_VIDEO, WORDS_PER_ITEM, ITEM_SECONDS = 4, 8, 4
TEAM = ("a", "b", "c")
ROUND_ITEMS = 500
SPARE_VIDEOS = 250  # whose items stay unsent, so that there is a batch to plan
ACCURACY = 0.85  # the chance that an annotator gives an item's own answer, and not a random one
SHARED_FILE = "media/shared.wav"

VOCABULARY = 200_000
REPEATED, NEARLY_REPEATED, MENTIONING = 0.02, 0.01, 0.05  # shares of the comments
CLASS_SHARES = {"positive": 0.45, "unknown": 0.25, "negative": 0.15, "mixed": 0.1, "not-language": 0.05}


def zipf(rng, words, count):
    import numpy as np

    weights = np.cumsum(1 / np.arange(1, len(words) + 1))
    return map(words.__getitem__, np.searchsorted(weights, rng.random(count) * weights[-1]).tolist())


def comments(count):
    """Of made-up words. Some are repeated, nearly repeated, or mention someone."""
    import numpy as np

    rng = np.random.default_rng(0)
    syllables = [a + b for a in "bcdghjklmnprstvy" for b in ("a", "aa", "e", "i", "o", "u", "an")]
    drawn = map(syllables.__getitem__, rng.integers(len(syllables), size=4 * VOCABULARY).tolist())
    vocabulary = ["".join(islice(drawn, length)) for length in rng.integers(1, 5, VOCABULARY).tolist()]
    lengths, made = rng.poisson(9, count) + 1, []
    words = zipf(rng, vocabulary, lengths.sum())
    for length, lot in zip(lengths.tolist(), rng.random(count).tolist(), strict=True):
        if made and lot < REPEATED + NEARLY_REPEATED:
            text = made[rng.integers(len(made))] + "a" * int(lot > REPEATED)
        else:
            text = " ".join(islice(words, length))
        made.append(text)
        yield f"@fan{len(made)} {text}" if lot > 1 - MENTIONING else text


def spoken_words(count):
    """Two Hindi words, in Devanagari, to each English one."""
    import numpy as np

    from toxcurate.text.wordlists import english_words, hindi_words

    hindi, english = iter(hindi_words()), filter(str.isalpha, english_words())
    vocabulary = [word for three in islice(zip(hindi, hindi, english, strict=False), 7000) for word in three]
    return zipf(np.random.default_rng(0), vocabulary, count)


def write_recording(path, seed):
    """Noise, with subtitles beside it."""
    import numpy as np

    samples = ITEMS_PER_VIDEO * ITEM_SECONDS * 16_000
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(seed).integers(-3000, 3000, samples, "int16").tobytes())
    cue = "1\n00:00:01,000 --> 00:00:04,000\nyeh video bahut accha hai.\n"
    path.with_suffix(".srt").write_text(cue, encoding="utf-8")


def opened(folder):
    from toxcurate.workspace import Workspace

    workspace = Workspace(folder / "videos")
    workspace.db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000")
    return workspace


def transcripts(folder, videos):
    """The workspace `videos`, transcribed and not yet cut, and two recordings to add to it."""
    import tomlkit

    from toxcurate.files import digest
    from toxcurate.workspace import Workspace
    from toxcurate.workspace.queries.stage_runs import transcription_settings

    Workspace.create(folder / "videos", "toxcmm").close()
    settings = tomlkit.parse((folder / "videos/curate.toml").read_text(encoding="utf-8"))
    settings.setdefault("transcription", {})["subtitles"] = True
    (folder / "videos/curate.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    for seed, name in enumerate([f"videos/{SHARED_FILE}", "first.wav", "second.wav"]):
        write_recording(folder / name, seed)
    seconds = ITEMS_PER_VIDEO * ITEM_SECONDS
    names = [digest(number)[:11] for number in range(videos + SPARE_VIDEOS)]
    places = list(product(range(ITEMS_PER_VIDEO), range(WORDS_PER_ITEM)))
    starts = [round(ITEM_SECONDS * item + 0.3 * word, 1) for item, word in places]
    endings = cycle([""] * (WORDS_PER_ITEM - 1) + ["."])  # Without a stop, cutting may join two sentences.
    words = map(str.__add__, spoken_words(len(names) * len(starts)), endings)
    with opened(folder) as workspace, workspace.transaction() as db:
        db.executemany(
            f"""INSERT INTO sources (id, url, title, channel, content_hash, duration, has_video,
                has_audio, media, transcribed_from)
            VALUES ('youtube-' || ?1, 'https://www.youtube.com/watch?v=' || ?1, ?1, substr(?1, 1, 2), ?1,
                {seconds}, 1, 1, '{SHARED_FILE}', 'speech')""",
            zip(names),
        )
        db.executemany(
            "INSERT INTO words (source, position, start, end, text, confidence) "
            "VALUES ('youtube-' || ?1, ?2, ?3, ?3 + 0.3, ?4, 0.9)",
            ((name, *timed, next(words)) for name in sorted(names) for timed in enumerate(starts)),
        )
        db.execute(
            "INSERT INTO stage_runs (source, stage, key, status, counts) "
            "SELECT id, 'transcribe', ?, 'done', ? FROM sources ORDER BY id",
            (f"{transcription_settings(workspace.recipe)}:{digest()}", json.dumps({"words": len(starts)})),
        )


def campaign(folder, videos):
    """Three judgments of each of the videos' items, in rounds that have ended, and a clip for every item."""
    import numpy as np

    rng, count = np.random.default_rng(0), videos * ITEMS_PER_VIDEO
    with opened(folder) as workspace, workspace.transaction() as db:
        kinds = product("012", ("negative", "neutral", "positive"))
        answers = [json.dumps(workspace.recipe.complete({"severity": s, "sentiment": t})) for s, t in kinds]
        db.execute("UPDATE items SET video = ?1, audio = ?1, flags = '[]'", (SHARED_FILE,))
        db.executemany("INSERT OR IGNORE INTO annotators (name, scripted) VALUES (?, 1)", zip(TEAM))
        db.executemany(
            "INSERT INTO rounds (number, size, seats, newest_item, lot_cutoff) VALUES (?1, ?2, ?3, ?4, 1)",
            ((n + 1, ROUND_ITEMS, len(TEAM), count) for n in range(-(-count // ROUND_ITEMS))),
        )
        # In the order of the ids, which is as unrelated to that of the videos as a batch's is.
        db.execute(
            f"""INSERT INTO assignments (item, annotator, round)
            SELECT id, name, 1 + place / {ROUND_ITEMS}
            FROM (SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM items WHERE rowid <= {count})
            CROSS JOIN annotators"""
        )
        own = np.repeat(rng.integers(len(answers), size=count), len(TEAM))
        given = np.where(rng.random(len(own)) < ACCURACY, own, rng.integers(len(answers), size=len(own)))
        db.executemany(
            "INSERT INTO judgments (assignment, answers, seconds) VALUES (?, ?, 6)",
            enumerate(map(answers.__getitem__, given.tolist()), 1),
        )
        db.executemany(
            "INSERT INTO gates (round, task, verdict, kappa, threshold, items) "
            "SELECT number, ?, 'passed', 0.7, 0.6, size FROM rounds",
            zip(workspace.recipe.task_names),
        )


def tables(folder, videos):
    """A table of labelled comments with a row per item, their texts, and as many spoken sentences."""
    import numpy as np

    count = videos * ITEMS_PER_VIDEO
    texts, rng = list(comments(count)), np.random.default_rng(1)
    # A class follows from a comment's first word, mostly, so that a model has something to learn.
    classes, noise = list(CLASS_SHARES), rng.random(count) > ACCURACY
    labels = [
        classes[(sum(text.split()[0].encode()) + int(wrong)) % len(classes)]
        for text, wrong in zip(texts, noise, strict=True)
    ]
    with (folder / "train.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    (folder / "comments.txt").write_text("\n".join(texts), encoding="utf-8")
    words = spoken_words(count * WORDS_PER_ITEM)
    sentences = (" ".join(islice(words, WORDS_PER_ITEM)) for _ in range(count))
    (folder / "sentences.txt").write_text("\n".join(sentences), encoding="utf-8")


def edits(folder, _videos):
    """Changes the text of every hundredth row of the table that `edit --out` wrote."""
    with (folder / "items.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for row in rows[::100]:
        row[header.index("text")] += " bhai"
    with (folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def without_media(folder, _videos):
    """Leaves the records alone to be timed: `doctor` and a release would open every file."""
    with opened(folder) as workspace, workspace.transaction() as db:
        db.execute("UPDATE items SET video = NULL, audio = NULL")
        db.execute("UPDATE sources SET media = NULL")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (transcripts, campaign, tables, edits, without_media)}
    steps[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
