"""Storing a corrected transcript, with all that follows from its words."""

from toxcurate.curate.redactions import keep_typed_contacts
from toxcurate.text.lexicon import Lexicon
from toxcurate.text.mixing import measure_mixing
from toxcurate.text.romanize import romanize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.corrections import store_correction


def add_correction(
    workspace: Workspace,
    item_id: str,
    text: str,
    author: str,
    lexicon: Lexicon | None = None,
    written_at: str | None = None,
) -> None:
    """Makes `text` the item's transcript. The raw transcript and earlier corrections stay stored."""
    mixing = measure_mixing(text)
    shares = mixing.hindi_share, mixing.mixing_index
    store_correction(workspace, item_id, text, romanize(text, lexicon), shares, author, written_at)
    keep_typed_contacts(workspace, item_id, text)
