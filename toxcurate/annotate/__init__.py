"""From items to labels: Label Studio, rounds, agreement and consensus."""

from typing import TYPE_CHECKING

from toxcurate.lazy import load_names_lazily

if TYPE_CHECKING:
    from toxcurate.annotate.agreement import agreement, agreement_by_round
    from toxcurate.annotate.campaign import Step, push, qualify, refer, release, start_gold, sync, watch
    from toxcurate.annotate.campaign import add_people as add
    from toxcurate.annotate.campaign import pull_answers as pull
    from toxcurate.annotate.campaign import remove_people as remove
    from toxcurate.annotate.gold_set.sources import list_gold as gold
    from toxcurate.annotate.gold_set.sources import read_gold, write_gold
    from toxcurate.annotate.prevalence import prevalence
    from toxcurate.annotate.quality import annotator_quality as quality
    from toxcurate.annotate.resolving import resolve
    from toxcurate.annotate.state import all_gates as gates
    from toxcurate.annotate.studio.scripted import Answer, answer_as
    from toxcurate.annotate.studio.server import connect_server as connect
    from toxcurate.annotate.studio.server import running_server as serve
    from toxcurate.annotate.table_labels import resolve_table

__all__ = [
    "Answer",
    "Step",
    "add",
    "agreement",
    "agreement_by_round",
    "answer_as",
    "connect",
    "gates",
    "gold",
    "prevalence",
    "pull",
    "push",
    "qualify",
    "quality",
    "read_gold",
    "refer",
    "release",
    "remove",
    "resolve",
    "resolve_table",
    "serve",
    "start_gold",
    "sync",
    "watch",
    "write_gold",
]
load_names_lazily(__name__)
