"""`curate text`: romanise and tag lines from stdin."""

import io
import sys
from collections.abc import Iterator

import typer

from toxcurate.cli.common import JsonOption, print_json
from toxcurate.errors import CurateError

app = typer.Typer()
text = typer.Typer(no_args_is_help=True, help="Romanise Hindi and tag words by language, line by line.")
app.add_typer(text, name="text")


@text.command()
def romanize(as_json: JsonOption = False) -> None:
    """Write the Devanagari of each line from stdin in everyday Roman spelling.

    Example: curate text romanize < transcript.txt
    """
    from toxcurate.text.romanize import romanize

    for line in _lines():
        if as_json:
            print_json({"text": line, "roman": romanize(line)})
        else:
            print(romanize(line))


@text.command()
def tag(as_json: JsonOption = False) -> None:
    """Print a language tag (hi, en, ...) for each word of each line from stdin.

    Example: echo "kal office jana hai" | curate text tag
    """
    from toxcurate.text.mixing import Mixing
    from toxcurate.text.tagging import tag_words

    for line in _lines():
        words = line.split()
        tags = tag_words(words)
        if as_json:
            mixing = Mixing.of(words, tags)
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
