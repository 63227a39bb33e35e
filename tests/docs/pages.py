"""The manual's pages, taken apart as a Markdown renderer sees them."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
SHELLS = ("sh", "console", "")


@dataclass
class Block:
    heading: str
    language: str
    code: str


@dataclass
class Page:
    blocks: list[Block]
    spans: list[str]  # of inline code
    links: list[str]
    anchors: list[str]
    rows: list[list[str]]  # of all its tables, as Markdown


@cache
def read_page(path):
    page, heading = Page([], [], [], [], []), ""
    tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            page.blocks.append(Block(heading, token.info, token.content))
        elif token.type == "tr_open":
            page.rows.append([])
        elif token.type == "inline" and before.type in ("th_open", "td_open"):
            page.rows[-1].append(token.content)
        elif token.type == "inline" and before.type == "heading_open":
            heading = "".join(child.content for child in token.children)
            page.anchors.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
        for part in [token, *(token.children or ())]:
            if part.type == "code_inline":
                page.spans.append(part.content)
            elif part.type.startswith("html"):
                page.links += re.findall(r'(?:src|href)="([^"]*)"', part.content)
            page.links += [part.attrs[name] for name in ("href", "src") if name in part.attrs]
    return page


def shell_lines(code):
    """Continuations are joined. Where there are prompts, the other lines are output."""
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]
    return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")] or lines


def shell_commands(line):
    """The words of each command of a line, with the file that `>` sends its output to, or None."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words, output = [], None
    for word in lexer:
        if word in ("&&", "|", ";"):
            yield words, output
            words, output = [], None
        elif word == ">":
            output = next(lexer)
        elif word == "<":
            next(lexer)
        elif words or not re.match(r"[A-Z_]+=", word):
            words.append(word)
    if words:
        yield words, output
