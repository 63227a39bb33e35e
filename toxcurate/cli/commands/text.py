"""`curate text`: romanise and tag lines from stdin."""

import io
import sys
from collections.abc import Iterator

import toxcurate as tc
from toxcurate.cli.options import Commands, wants_json
from toxcurate.cli.printing import print_json
from toxcurate.errors import CurateError

app = Commands(
    name="text", no_args_is_help=True, help="Romanise Hindi and tag words by language, line by line."
)


@app.command()
def romanize() -> None:
    """Write the Devanagari of each line from stdin in everyday Roman spelling.

    Example: curate text romanize < transcript.txt
    """
    from toxcurate.text.romanize import romanize

    for line in _lines():
        if wants_json():
            print_json({"text": line, "roman": romanize(line)})
        else:
            print(romanize(line))


@app.command()
def tag() -> None:
    """Print a language tag (hi, en, ...) for each word of each line from stdin.

    Example: echo "kal office jana hai" | curate text tag
    """
    tag_words, mixing_of = tc.text.tag, tc.text.Mixing.of
    for line in _lines():
        words = line.split()
        tags = tag_words(words)
        if wants_json():
            mixing = mixing_of(words, tags)
            shares = {"hindi_share": mixing.hindi_share, "mixing_index": mixing.mixing_index}
            print_json({"text": line, "words": words, "tags": tags, **shares})
        else:
            print(*tags)


def _lines() -> Iterator[str]:
    """Each line of stdin. Its answer is flushed before the next is read, so a program can converse."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict", newline=None)
    try:
        for line in sys.stdin:
            yield line.removesuffix("\n")
            sys.stdout.flush()
    except UnicodeDecodeError as error:
        raise CurateError("The input is not UTF-8 text. Save it as UTF-8, and try again.") from error
