"""`curate redact`, and `curate text`, which romanises and tags lines from stdin."""

import io
import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace, wants_json
from toxcurate.cli.printing import print_json, print_notes, print_rows
from toxcurate.errors import CurateError

redacting = Commands()
app = Commands(
    name="text", no_args_is_help=True, help="Romanise Hindi and tag words by language, line by line."
)


@redacting.command()
def redact(
    item: Annotated[str | None, Argument(metavar="[ITEM]", help="An item's id.", show_default=False)] = None,
    words: Annotated[
        list[str] | None, Argument(metavar="[WORDS]", help="Words that it has in a row.", show_default=False)
    ] = None,
    lift: Annotated[
        bool, Option("--lift", help="Lift the redaction of the words, or all of the item's.")
    ] = False,
) -> None:
    """Mask a few words in all that leaves the workspace, and silence them.

    Phone numbers and e-mail addresses are redacted without asking. Without WORDS, this lists the redactions.

    Example: curate redact i3f2a9c41d07be655 Rahul Verma
    """
    print_rows(tc.redact(open_workspace(), item, words or (), lift=lift), exact=True)
    if lift or words:
        done = "Lifted" if lift else "Redacted"
        print_notes(f"{done}. This reaches annotators at the next sync, and the next export.")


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
