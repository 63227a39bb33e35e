"""Reading a licence's name as the id that the Hugging Face Hub knows it by. The Hub refuses any other."""

import re

from toxcurate.errors import CurateError

# From https://huggingface.co/docs/hub/repositories-licenses, less those that are for models alone.
_HUB_IDS = """afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc0-1.0 cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0
    cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0
    cc-by-sa-3.0 cc-by-sa-4.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0 ecl-2.0 epl-1.0
    epl-2.0 etalab-2.0 eupl-1.1 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit
    mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 pddl postgresql unlicense wtfpl zlib
    other unknown"""
_RESPELLINGS = {
    r"^(https?://)?(www\.)?creativecommons\.org/(licenses|publicdomain)|creative commons": "cc ",
    r"attribution": "by",
    r"non-? ?commercial": "nc",
    r"share-? ?alike": "sa",
    r"no-? ?deriv(ative)?s": "nd",
    r"\bcc\W*zero": "cc0",
    r"\b(the|gnu|licen[cs]e|version|international|universal|unported)\b": " ",
    r"v\.?(?=\d)": " ",
    r"^\W*(odbl|odc\W*by|pddl)\W*1(\.0)?$": r"\1",  # The Hub gives these no version.
}
_CURRENT_CC_VERSION = "4"


def standard_name(name: str) -> str:
    """The Hub's id, or else `name`. A Creative Commons licence without a version is the current one."""
    known, words = {_words(id): id for id in _HUB_IDS.split()}, _words(name)
    if found := known.get(words) or known.get((*words, _CURRENT_CC_VERSION)):
        return found
    choices = [id for spelt, id in known.items() if spelt[: len(words)] == words]
    if len(choices) > 1:
        example = ", ".join(choices) if words else "cc-by-4.0, cc0-1.0, mit"
        raise CurateError(f"{name!r} does not say which licence is meant. Name one, such as: {example}.")
    return choices[0] if choices else name


def hub_metadata(name: str | None) -> dict[str, str]:
    """The card's entries for a `standard_name`."""
    if not name or name in _HUB_IDS.split():
        return {"license": name or "unknown"}
    return {"license": "other", "license_name": "-".join(re.findall(r"[a-z0-9.]+", name.lower())) or "other"}


def _words(name: str) -> tuple[str, ...]:
    """For CC BY-SA 4.0, these are cc, by, sa and 4."""
    name = name.strip().lower()
    for pattern, replacement in _RESPELLINGS.items():
        name = re.sub(pattern, replacement, name)
    return tuple(word.removesuffix(".0") for word in re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+|\+", name))
