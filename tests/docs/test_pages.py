"""Every page's commands, Python and links, and the commands that the program's own messages suggest."""

import ast
import re
import sqlite3
import tomllib
from contextlib import closing, contextmanager

import pytest

from tests.docs.checks import all_commands, check_command, check_mention, check_python, find_command
from tests.docs.pages import DOCS, PAGES, ROOT, SHELLS, read_page, shell_commands, shell_lines

each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


@contextmanager
def naming(text):
    try:
        yield
    except Exception as error:
        pytest.fail(f"{text}\n{error!r}", pytrace=False)


def curate_arguments(line):
    for words, _ in shell_commands(line):
        if words[0] == "curate":
            yield words[1:]
        elif ["-m", "toxcurate"] in (words[at : at + 2] for at in range(len(words))):
            yield words[words.index("toxcurate") + 1 :]


@each_page
def test_commands_parse(path):
    page = read_page(path)
    for block in page.blocks:
        for line in shell_lines(block.code) if block.language in SHELLS else ():
            with naming(line):
                for arguments in curate_arguments(line) if "curate " in line else ():
                    check_command(arguments)
    for span in page.spans:
        if span.startswith(("curate ", "annotate ")):
            with naming(span):
                check_mention(span.removeprefix("curate ").split())


@each_page
def test_python_and_toml_are_valid(path):
    page = read_page(path)
    calls = [span for span in page.spans if span.startswith("tc.")]
    assert path.name == "CHANGELOG.md" or not [span for span in page.spans if span.startswith("toxcurate.")]
    for code in [*calls, *(block.code for block in page.blocks if block.language == "python")]:
        with naming(code):
            check_python(code)
    for block in page.blocks:
        if block.language == "toml":
            tomllib.loads(block.code)


@each_page
def test_links_lead_to_files_and_headings_that_exist(path):
    for link in read_page(path).links:
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = path.parent / name if name else path
            assert target.exists(), link
            assert not anchor or anchor in read_page(target.resolve()).anchors, link


@each_page
def test_the_repositorys_own_files_exist(path):
    text = path.read_text(encoding="utf-8")
    for name in re.findall(r"(?<![\w/.-])(?:benchmarks|tools|tests|toxcurate)/[\w/-]+\.py\b", text):
        assert (ROOT / name).is_file(), name


def test_the_readme_lists_every_page():
    linked = {(ROOT / link.partition("#")[0]) for link in read_page(ROOT / "README.md").links}
    assert set(DOCS.glob("*.md")) <= linked


def test_every_command_has_a_python_call():
    rows = [row for row in read_page(DOCS / "python.md").rows if row[1].startswith("`tc.")]
    assert {find_command(row[0].strip("`").split())[1] for row in rows} == set(all_commands())
    for row in rows:
        check_mention(row[0].strip("`").split())


@pytest.mark.parametrize("name", all_commands())
def test_each_commands_help_has_an_example_that_parses(name):
    _, examples = re.split(r"Examples?:", all_commands()[name].help)
    lines = re.split(r"\n|, and later ", examples)
    found = [arguments for line in lines for arguments in curate_arguments(line)]
    assert name in [find_command(arguments)[1] for arguments in found]
    for arguments in found:
        check_command(arguments)


def test_the_commands_that_messages_suggest_exist():
    suggested = {
        command
        for path in (ROOT / "toxcurate").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for command in re.findall(r"(?:^|`|Next: )curate ([^`\n]+)", node.value)
    }
    assert "annotate serve" in suggested
    for command in suggested:
        with naming(command):
            check_mention(command.split())


def test_the_stated_format_versions_are_current(workspace):
    from toxcurate.datasets.reading import FORMAT_VERSION
    from toxcurate.models.runs import FORMAT

    stated = {row[0]: int(row[1]) for row in read_page(DOCS / "workspace.md").rows if row[1].isdigit()}
    with closing(sqlite3.connect(workspace.path("curate.db"))) as db:
        [user_version] = db.execute("PRAGMA user_version").fetchone()
    assert stated == {"Workspace": user_version, "Export": FORMAT_VERSION, "Training run": FORMAT}


@pytest.mark.parametrize(
    ("check", "stale", "complaint"),
    [
        (check_command, ["export"], "out"),
        (check_command, ["-w", "here", "export", "out", "--format", "xml"], "xml"),
        (check_command, ["annotate", "push", "--everything"], "--everything"),
        (check_mention, ["annotate", "shove"], "no command shove"),
        (check_mention, ["export", "--releases"], "no option --releases"),
        (check_python, "from toxcurate.workspace import Workspace", "import toxcurate as tc"),
        (check_python, "tc.annotate.shove", "shove"),
        (check_python, "tc.init('a', 'b', lang=1)", "lang"),
        (check_python, "tc.backup(workspace)", "folder"),
    ],
)
def test_the_checks_notice_a_stale_page(check, stale, complaint):
    with pytest.raises(Exception, match=f"(?i){complaint}"):
        check(stale)
