"""Holding a documented command or Python call against the real one, without running it."""

import ast
import inspect
import re
from functools import cache, reduce

import typer

import toxcurate as tc
from toxcurate.cli.main import app


@cache
def _root():
    return typer.main.get_command(app)


def _children(command):
    return getattr(command, "commands", {})


def all_commands(command=None, names=()):
    """Each command that does something, by its words after `curate`."""
    children = _children(command or _root())
    if not children:
        return {" ".join(names): command}
    return {k: v for name, child in children.items() for k, v in all_commands(child, (*names, name)).items()}


def _options(command):
    named = {name: option for option in command.params for name in [*option.opts, *option.secondary_opts]}
    return named | {"--help": None, "-h": None}


def find_command(arguments):
    """The command that the words after `curate` name, its own name, and its own arguments."""
    command, names, rest = _root(), [], list(arguments)
    while rest and _children(command) and rest[0] != "..." and not rest[0].isupper():
        word = rest.pop(0)
        if word.startswith("-"):
            assert word in _options(command), f"no option {word}"
            if (option := _options(command)[word]) and not option.is_flag:
                del rest[:1]
        else:
            assert word in _children(command), f"no command {word}"
            command = _children(command)[word]
            names.append(word)
    return command, " ".join(names), rest


def check_mention(arguments):
    """For prose, which may leave arguments out: the command and its options exist."""
    command, name, rest = find_command(arguments)
    for option in re.findall(r"(?<![^\s\[])--[a-z][\w-]*", " ".join(rest)):
        assert option in _options(command) or _children(command), f"{name} has no option {option}"


def check_command(arguments):
    """For a line that is meant to be typed: the real parser takes it."""
    command, name, rest = find_command(arguments)
    if _children(command) or "..." in rest or "--help" in rest:
        return check_mention(arguments)
    command.make_context(name, rest)


def check_python(code):
    """The code reaches toxcurate through `tc` alone, each name exists, and each call fits its signature."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import | ast.ImportFrom) and "toxcurate" in ast.unparse(node):
            assert ast.unparse(node) == "import toxcurate as tc", "only `import toxcurate as tc` is shown"
        named = node.func if isinstance(node, ast.Call) else node
        if isinstance(named, ast.Attribute) and re.fullmatch(r"tc\.[\w.]+", dotted := ast.unparse(named)):
            found = reduce(getattr, dotted.split(".")[1:], tc)
            if isinstance(node, ast.Call):
                inspect.signature(found).bind(*node.args, **{keyword.arg: None for keyword in node.keywords})
