import pytest

import toxcurate as tc


def audited(folder, sources, columns=None):
    """Both splits have a row of each source, and no text in common."""
    files = {"train": [folder / "a.csv"], "test": [folder / "b.csv"]}
    for split, (path,) in files.items():
        rows = [f"{split[1] * (number + 1)},{source}\n" for number, source in enumerate(sources)]
        path.write_text("".join(["text,Source\n", *rows]), encoding="utf-8")
    return tc.audit_files(files, columns)


@pytest.mark.parametrize(
    "sources",
    [
        ["twitter", "reddit"],
        ["YouTube"],
        ["HASOC2019", "HASOC2020", "4chan"],
        ["https://gab.com/", "youtube.com"],
    ],
)
def test_a_source_that_is_a_corpus_or_platform_is_no_group(tmp_path, sources):
    result = audited(tmp_path, sources)
    assert (result.leaks, result.compared) == (False, ["text"])
    assert audited(tmp_path, sources, tc.Columns(group="source")).splits[0].shared_groups == len(sources)


@pytest.mark.parametrize(
    "sources",
    [
        ["jNQXAC9IVRw", "https://youtu.be/Abcdefghij0"],
        ["talk.mp4", "song.WAV"],
        ["v1", "video_2", "3"],
        ["file-0123456789abcdef"],
        [f"The show, part {number}".replace(",", "") for number in range(51)],
    ],
)
def test_a_source_that_names_recordings_is_the_group(tmp_path, sources):
    result = audited(tmp_path, sources)
    assert (result.splits[0].shared_groups, result.compared) == (len(sources), ["text", "source"])
