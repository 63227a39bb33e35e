"""Whether Hindi or English speech that stops at a word has left its thought unfinished."""

from collections.abc import Sequence

from toxcurate.text.normalize import normalize

# Hindi ends a clause on its verb, and neither language ends one on these.
_NEVER_LAST = frozenset(
    """
    a an the my your our their of to and but or if because unless ill youll im youre
    का के को से में ने पर और या लेकिन कि क्योंकि अगर जो जब तो वरना मैं हम तू तुम तुझे तुम्हें मुझे
    मेरा मेरी मेरे तेरा तेरी तेरे तुम्हारा तुम्हारी तुम्हारे अपना अपनी अपने इतना इतनी
    ka ke ko se mein ne aur lekin kyunki agar toh warna varna tu tum tujhe tera teri tere
    """.split()  # noqa: SIM905
)
# These go on from the clause before them: a consequence, a reason, or a noun's postposition.
_NEVER_FIRST = frozenset(
    """
    or else then otherwise unless because until than of
    तो वरना वर्ना तब कि क्योंकि ताकि का के की को से में ने
    toh warna varna kyunki ka ke ki ko se mein ne
    """.split()  # noqa: SIM905
)
_CONDITIONS = {"if", "unless", "अगर", "यदि", "agar"}
_CONSEQUENCES = {"then", "ill", "will", "youll", "तो", "तब", "toh"}


def is_unfinished(said: Sequence[str], following: str) -> bool:
    """`said` are the sentence's words so far, and `following` is the next word."""
    words = normalize(" ".join(said)).split()
    conditions = [place for place, word in enumerate(words) if word in _CONDITIONS]
    return (
        not _NEVER_LAST.isdisjoint(words[-1:])
        or normalize(following) in _NEVER_FIRST
        or (bool(conditions) and _CONSEQUENCES.isdisjoint(words[conditions[-1] :]))
    )
