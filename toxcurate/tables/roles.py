"""The one rule by which a column gets a role.

It has the role if the user names it; else if the recipe or the file declares it; else if it is the only
column with one of the role's usual headings. Anything else is put to the user.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from toxcurate.errors import CurateError, Unclear
from toxcurate.tables.damage import check_ids
from toxcurate.tables.headings import USUAL_HEADINGS, heading_key
from toxcurate.tables.suggestions import likeliest_column, option_for, repeated_heading, show_columns
from toxcurate.tables.table import HEADER_SEARCH_ROWS, Table

Need = str | Sequence[str]  # a role, or several of which any one will do

# The roles whose cells are refused if a spreadsheet has damaged them.
_ID_ROLES = frozenset(
    {"id", "published_id", "item", "file", "source", "recording", "group", "video", "video_id"}
    | {"annotator", "speaker", "author_id"}
)


@dataclass(frozen=True)
class Role:
    name: str
    named: Sequence[str] | None = None  # the user's headings; an empty list says that no column has the role
    declared: Sequence[str] = ()  # the recipe's or the file's headings, of which the first present is taken
    usual: Sequence[str] = ()
    option: str = ""  # how a command line names the column, as in "--text " or "--column url="
    suggest: Callable[[Table], list[str]] | None = None  # options to show if it is needed and not found
    may_be_absent: bool = False  # a file may lack all of the named columns
    shares_column: bool = False  # its column may have another role too
    checks_ids: bool = True

    @property
    def headings(self) -> Sequence[str]:
        return [*self.declared, *self.usual] if self.named is None else self.named


def usual_role(name: str, named: Mapping[str, str], option: str = "", declared: Sequence[str] = ()) -> Role:
    """A role of `USUAL_HEADINGS`. `named` has the user's heading for any role, or "" for no column."""
    return Role(
        name,
        named=named_headings(name, named),
        declared=declared,
        usual=USUAL_HEADINGS[name],
        option=option or f"--column {name}=",
        shares_column=name == "id",  # a file's name or a video's id often serves as the row's id
    )


def named_headings(role: str, named: Mapping[str, str]) -> list[str] | None:
    if role not in named:
        return None
    return [named[role]] if named[role] else []


def check_role_names(named: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [name for name in named if name not in known]:
        raise CurateError(f"A column cannot hold {unknown[0]!r} here. Use one of: {', '.join(known)}.")


def with_roles(table: Table, roles: Sequence[Role], required: Sequence[Need] = ()) -> Table:
    """The table with its columns' roles. Where two roles want one column, the earlier role has it."""
    wanted = places_among(table, [heading for role in roles for heading in role.headings])
    if twice := [
        name for name, uses in Counter(table.headings[place] for place in wanted).items() if uses > 1
    ]:
        raise CurateError(f"{table.path}: two columns are called {twice[0]!r}. Rename one.")
    found: dict[str, list[int]] = {}
    taken: set[int] = set()
    rivals: dict[str, list[int]] = {}

    def give(role: Role, places: list[int]) -> None:
        if places:
            found[role.name] = places
            taken.update(() if role.shares_column else places)

    for role in roles:
        give(role, _named_places(table, role))
    unnamed = [role for role in roles if role.named is None]
    for role in unnamed:
        present = ([p for p in places_of(table, heading) if p not in taken] for heading in role.declared)
        if len(places := next(filter(None, present), [])) > 1:
            rivals[role.name] = places
        else:
            give(role, places)
    for role in unnamed:
        if role.name not in found and role.name not in rivals:
            if len(places := [place for place in places_among(table, role.usual) if place not in taken]) > 1:
                rivals[role.name] = places
            else:
                give(role, places)

    table = replace(table, roles=found)
    if unread := table.uncalculated.keys() & set().union(*found.values()):
        cell = table.uncalculated[min(unread)]
        raise CurateError(
            f"{table.path} has formulas with no stored values, the first in cell {cell}. "
            "Open it in a spreadsheet program and save it, which stores them."
        )
    needs = [[need] if isinstance(need, str) else need for need in required]
    lacking = [need for need in needs if not any(name in found or name in rivals for name in need)]
    if rivals or lacking:
        raise _ask_for_roles(table, {role.name: role for role in roles}, rivals, lacking)
    for role in roles:
        for place in found.get(role.name, ()) if role.name in _ID_ROLES and role.checks_ids else ():
            check_ids(table.path, table.headings[place], table.lines, table.cells_at(place))
    return table


def has_column(table: Table, role: Role) -> bool:
    """Whether any column could have the role."""
    return bool(role.named or places_among(table, role.headings))


def places_of(table: Table, heading: str) -> list[int]:
    """The column with just this heading; or else those that differ from it in case or punctuation."""
    return [table.headings.index(heading)] if heading in table.headings else places_among(table, [heading])


def places_among(table: Table, headings: Iterable[str]) -> list[int]:
    keys = set(map(heading_key, headings))
    return [place for place, own in enumerate(table.headings) if own and heading_key(own) in keys]


def ask(table: Table, problem: str, options: Sequence[str]) -> Unclear:
    """A refusal that shows the columns, and the options that would settle it if our guess is right."""
    return Unclear(f"{table.path}: {problem}\n{show_columns(table)}", options)


def _named_places(table: Table, role: Role) -> list[int]:
    by_heading = {heading: places_of(table, heading) for heading in role.named or ()}
    if role.may_be_absent and not any(by_heading.values()):
        return []
    for heading, places in by_heading.items():
        if not places:
            raise ask(table, f"It has no column {heading[:80]!r}. Name one of these instead.", [])
        if len(places) > 1:
            raise ask(
                table, f"Several columns could be {heading[:80]!r}. Spell the one you mean exactly.", []
            )
    return [places[0] for places in by_heading.values()]


def _ask_for_roles(
    table: Table, roles: Mapping[str, Role], rivals: Mapping[str, list[int]], lacking: Sequence[Sequence[str]]
) -> Unclear:
    """Each guess is made as if the earlier ones were right, so that none suggests a column twice."""
    problems, options, guessed = [], [], table
    doubts = [*rivals.items(), *((need[0], []) for need in lacking)]
    for name, places in doubts:
        role = roles[name]
        if places:
            problems.append(
                f"{' and '.join(repr(table.headings[p]) for p in places)} could each be the {name}."
            )
        elif role.option:
            problems.append(f"No column is known to hold the {name}.")
        else:
            need = next(need for need in lacking if need[0] == name)
            problems.append(f"It needs a column headed {' or '.join(need)}.")
        if role.suggest and not places:
            options += role.suggest(guessed)
        elif role.option:
            usual = list(map(heading_key, role.headings))  # of two that fit as well, the more usual is shown
            ranked = sorted(places, key=lambda place: usual.index(heading_key(table.headings[place])))
            likeliest = likeliest_column(guessed, name, ranked)
            options += option_for(role.option, likeliest)
            guessed = replace(
                guessed, roles={**guessed.roles, name: places or places_among(table, likeliest)}
            )
        elif places:
            problems.append("Rename or remove the one that is not.")
    if table.separator and not (table.roles or rivals):
        place = f"among the first {HEADER_SEARCH_ROWS} rows"
        if value := repeated_heading(table):
            problem = f"It seems to have no header, since {value[:40]!r} comes again. Put one {place}."
            return ask(table, problem, [])
        problems.append(f"If these are not its headings, put those {place}.")
    return ask(table, " ".join(problems), options)
