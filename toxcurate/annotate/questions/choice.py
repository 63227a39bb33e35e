"""Questions that are answered with one class: a recipe's tasks, and its tick boxes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from toxcurate.annotate.questions.base import Ask, Column, Consensus, Question, voters_expected
from toxcurate.annotate.studio.controls import Controls
from toxcurate.errors import CurateError
from toxcurate.schemas.tasks import FEATURE_SPELLINGS, Feature, Task, TaskClass, look_up, spelling_key

NO_MAJORITY = "no majority"


def majority(votes: Mapping[str, int], size: int = 0) -> str | None:
    """The class with more than half of the votes. Of `size` voters, those yet to vote count against it."""
    total = max(size, sum(votes.values()))
    return next((name for name, count in votes.items() if 2 * count > total), None)


def count_votes(asks: Sequence[Ask]) -> dict[str, int]:
    return dict(Counter(ask.value for ask in asks if ask.value is not None))


def _class_in_cell(cell: str, spellings: Mapping[str, str]) -> str:
    from toxcurate.tables.classes import class_key  # Tables are slow to import, and `status` reads none.

    return look_up(cell, spellings) or spellings.get(class_key(cell), cell)


class Choice(Question):
    """A task. More than half of the votes settle it, and no tie is ever broken."""

    def __init__(self, task: Task) -> None:
        self.name, self.prompt, self.is_asked = task.name, task.question, task.asked
        self.meaning = f"{task.question} One of: {', '.join(task.class_names)}"
        self._task, self._spellings = task, task.spellings()

    def add_control(self, controls: Controls) -> None:
        required = {"required": "true", "requiredMessage": f"Please answer: {self.prompt}"}
        block = controls.add_block(self.name, self._task.only_if)
        group = controls.add_group(block, self.name, self.prompt, required)
        for entry in self._task.classes:
            controls.add_option(group, entry)

    def consensus(self, votes: Sequence[Ask], size: int, *, is_final: bool) -> Consensus:
        winner = majority(count_votes(votes), size)
        return Consensus(winner, None if winner else NO_MAJORITY)

    def describe(self, votes: Sequence[Ask]) -> list[str]:
        counts = count_votes(votes)
        cast = [
            f"{counts[name]} for {self.title_of(name)}" for name in self._task.class_names if name in counts
        ]
        return [f"{self.prompt} {'; '.join(cast)}"] if cast else []

    def vote_columns(self) -> dict[str, Column]:
        counts = f"Votes for each class of {self.name}, in the order of its classes"
        shares = "Each class's share of those votes; without votes, 1 for the label"
        return {
            f"{self.name}_votes": Column("list<int64>", counts),
            f"{self.name}_soft": Column("list<float64>", shares),
        }

    def vote_cells(self, label: str, votes: Mapping[str, float]) -> Sequence[object]:
        tally: dict[str, float] = dict.fromkeys(self._task.class_names, 0)
        for value, count in votes.items():
            tally[self.from_stored(value)] += count
        if not (total := sum(tally.values())):
            return None, [float(name == label) for name in tally]
        # An imported table may give each class's share of the votes, and not their number.
        are_counts = all(isinstance(count, int) for count in tally.values())
        return list(tally.values()) if are_counts else None, [count / total for count in tally.values()]

    def applies(self, values: Mapping[str, str | None], undecided: Sequence[str] = ()) -> bool:
        return self._task.applies(values, undecided)

    def votes_lacking(self, asks: Sequence[Ask], size: int, *, stops_early: bool) -> int:
        unheard = size - len(self.heard(asks))
        if not stops_early:
            return unheard
        leading = max(count_votes(asks).values(), default=0)
        return min(unheard, voters_expected(asks, size) // 2 + 1 - leading)

    def from_stored(self, value: str) -> str:
        if (name := self._spellings.get(spelling_key(value))) is None:
            raise CurateError(
                f"Stored answers or labels give {self.name} the class {value!r}, which curate.toml "
                "no longer has. Put it back, or list it among the aliases of the class that replaces it."
            )
        return name

    def from_cell(self, cell: str) -> str:
        return _class_in_cell(cell, self._spellings)

    def title_of(self, value: str) -> str:
        return self._task.title_of(value)


class TickBox(Question):
    """A feature: a choice of yes or no, which is "not-sure" without a majority and holds no item back."""

    is_required = False

    def __init__(self, feature: Feature) -> None:
        self.name, self.prompt, self._hotkey = feature.name, feature.question, feature.hotkey
        self.meaning = f"{feature.question}: yes, no or not-sure"

    def add_control(self, controls: Controls) -> None:
        option = TaskClass(name=self.name, title=self.prompt, hotkey=self._hotkey)
        controls.add_option(controls.if_asked(controls.tick_boxes, self.name), option)

    def consensus(self, votes: Sequence[Ask], size: int, *, is_final: bool) -> Consensus:
        counts = count_votes(votes)
        return Consensus((majority(counts) or "not-sure") if is_final else majority(counts, size))

    def describe(self, votes: Sequence[Ask]) -> list[str]:
        ticked = count_votes(votes).get("yes")
        return [f"{self.prompt}: {ticked} of {len(votes)} ticked it"] if ticked else []

    def from_cell(self, cell: str) -> str:
        return _class_in_cell(cell, FEATURE_SPELLINGS)
