"""Turning a source into items, without disturbing the items that people have worked on."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from math import ceil

from toxcurate.curate.items import describe, with_words
from toxcurate.curate.segmenting import SENTENCE_ENDS, find_utterances, flags_of, in_turns, speaker_of
from toxcurate.schemas.flags import DOUBT_FLAGS, OVERLAPPING_SPEECH
from toxcurate.schemas.recipe import CutSettings, Recipe
from toxcurate.schemas.records import Item, Outcome, Source, Span, Word
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.text.mixing import measure_mixing
from toxcurate.text.spacing import join_words
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import (
    add_items,
    current_item_ids,
    delete_untouched_cuts,
    fill_in_text,
    is_precut,
    item_spans,
    items_awaiting_text,
    span_item_id,
)
from toxcurate.workspace.queries.sources import (
    get_source,
    spans_of,
    transcript_origin,
    update_source,
    words_of,
)
from toxcurate.workspace.queries.stage_runs import CUT, cut_settings, finished_key, record_run, transcript_key

# A last window may fall short by this much: containers round their length to a frame.
_WINDOW_SLACK_SECONDS = 0.1
# Subtitles with fewer full stops than this for each cue are taken to have left them out.
_STOPS_PER_CUE = 0.2
# A shorter voice without words is too often a breath or a laugh to be an item of its own.
_WORDLESS_SECONDS = 0.8

_Piece = tuple[float, float, Sequence[Word], tuple[str, ...]]  # start, end, words and flags

_EXPLANATIONS = {
    "no_audio": "it has no sound",
    "no_video": "it has no picture, so its clips are sound only",
    "no_speech": "no speech was found in it",
    "truncated": "it breaks off early, so its items are kept from annotators",
    "unheard_track": "it has another sound track that differs, and is not heard",
    "too_short": "it is shorter than one window",
    "mostly_english": "it is mostly English, so its items are kept from annotators",
}


def update_items(workspace: Workspace, source_id: str, lexicon: Lexicon | None = None) -> Outcome:
    """Brings a source's items in line with its transcript and the recipe. Encodes no clips.

    A command that cuts many sources loads the workspace's `lexicon` once, and passes it.
    """
    lexicon = lexicon or load_lexicon(workspace.recipe.lexicon, workspace.root)
    with workspace.transaction():
        key = f"{cut_settings(workspace.recipe)}:{transcript_key(workspace, source_id)[1]}"
        source = get_source(workspace, source_id)
        if source is None or finished_key(workspace, CUT, source_id) == key:
            return Outcome(source_id, "skipped")
        if not is_precut(workspace, source_id):
            words = words_of(workspace, source_id)
            source = _assess(source, words, workspace.recipe)
            mixing = {"hindi_share": source.hindi_share, "mixing_index": source.mixing_index}
            update_source(workspace, source_id, flags=source.flags, **mixing)
            # Before the commit, so that a kill leaves none behind. One that is still wanted is made again.
            for clip in _replace_items(workspace, source, words, lexicon):
                workspace.path(clip).unlink(missing_ok=True)
        fill_in_texts(workspace, source_id)
        counts = {"items": len(current_item_ids(workspace, source_id))}
        detail = "; ".join(_EXPLANATIONS.get(flag, flag) for flag in source.flags) or None
        reason = source.flags[0].replace("_", "-") if source.flags else None
        return record_run(workspace, CUT, key, Outcome(source.id, "done", reason, detail, counts))


def give_way_to_rows(workspace: Workspace, source_id: str) -> int:
    """Leaves a source as if its imported rows had come before it was cut. Returns how many items went."""
    cuts = delete_untouched_cuts(workspace, source_id)
    for clip in filter(None, chain.from_iterable(cuts.values())):
        workspace.path(clip).unlink(missing_ok=True)
    fill_in_texts(workspace, source_id)
    return len(cuts)


def words_between(words: Sequence[Word], start: float, end: float) -> Sequence[Word]:
    """The words whose middle lies in the span, so that spans which touch never share a word."""
    first, last = (bisect_left(words, edge, key=lambda w: (w.start + w.end) / 2) for edge in (start, end))
    return in_turns(words[first:last])


def _assess(source: Source, words: list[Word], recipe: Recipe) -> Source:
    mixing = measure_mixing(join_words(in_turns(words)))
    by_utterance = recipe.unit == "utterance"
    found = {
        "no_audio": by_utterance and not source.has_audio,
        "no_speech": by_utterance and source.has_audio and not words,
        "too_short": not by_utterance and not _window_spans(source, recipe),
        "mostly_english": recipe.language == "hi"
        and source.chosen_language in (None, "hi")
        and mixing.words
        and mixing.hindi_share < recipe.cut.min_hindi_share,
        "no_video": "video" in recipe.modalities and not source.has_video,
    }
    flags = [flag for flag in found if found[flag]] + [flag for flag in source.flags if flag not in found]
    share, index = (mixing.hindi_share, mixing.mixing_index) if mixing.words else (None, None)
    return replace(source, flags=tuple(flags), hindi_share=share, mixing_index=index)


def fill_in_texts(workspace: Workspace, source_id: str) -> None:
    """Items that came before the transcript, and have no text, get its words and its doubts."""
    if not (items := items_awaiting_text(workspace, source_id)):
        return
    lexicon, words = load_lexicon(workspace.recipe.lexicon, workspace.root), words_of(workspace, source_id)
    doubts = [span for span in spans_of(workspace, source_id) if span.reason in DOUBT_FLAGS]
    with workspace.transaction():
        for item in items:
            start, end = item.start or 0, item.end or float("inf")
            said = words_between(words, start, end)
            doubted = (doubt.reason for doubt in doubts if doubt.start < end and start < doubt.end)
            flags = tuple(dict.fromkeys([*item.flags, *flags_of(said), *doubted]))
            filled = replace(item, text=join_words(said), flags=flags)
            fill_in_text(workspace, with_words(describe(filled, lexicon), said))


def _replace_items(workspace: Workspace, source: Source, words: list[Word], lexicon: Lexicon) -> list[str]:
    """Returns the clips that no item needs any more."""
    clips = delete_untouched_cuts(workspace, source.id)
    # Superseded items count too: what a curator trimmed away must not come back as a new item.
    kept = item_spans(workspace, source.id)
    gaps = list(_gaps(kept, source.duration or 0))
    spans = spans_of(workspace, source.id)
    doubts = [span for span in spans if span.reason != "speech"]
    speech = [span for span in spans if span.reason == "speech"]
    if transcript_origin(workspace, source.id) == "subtitles":  # its spans are cues, not detected speech
        unpunctuated = sum(word.text.endswith(SENTENCE_ENDS) for word in words) < _STOPS_PER_CUE * len(speech)
        if unpunctuated and workspace.recipe.unit != "window":
            gaps = list(_between_cues(gaps, speech))
        speech = []
    items = []
    pieces = list(_pieces(workspace.recipe, source, words, speech, gaps))
    if workspace.recipe.unit != "window":
        pieces = sorted([*pieces, *_crosstalk(workspace.recipe, source, words, kept)], key=lambda p: p[0])
    if workspace.recipe.unit == "utterance" and workspace.recipe.modalities != ("text",):
        taken = sorted([*kept, *(Span(*piece[:2]) for piece in pieces)], key=lambda span: span.start)
        wordless = _wordless(doubts, list(_gaps(taken, source.duration or 0)), workspace.recipe.cut)
        pieces = sorted([*pieces, *((span.start, span.end, (), ()) for span in wordless)], key=lambda p: p[0])
    for start, end, said, flags in pieces:
        item_id = span_item_id(source.content_hash or source.id, start, end)
        video, audio = clips.pop(item_id, (None, None))
        flags += (
            *source.flags,
            *(doubt.reason for doubt in doubts if doubt.start < end and start < doubt.end),
        )
        text, flags = join_words(said), tuple(dict.fromkeys(flags))
        speaker = speaker_of(said)
        item = Item(
            item_id,
            source.id,
            "cut",
            start,
            end,
            text,
            speaker=speaker,
            flags=flags,
            video=video,
            audio=audio,
        )
        items.append(with_words(describe(item, lexicon), said))
    add_items(workspace, items)
    return [path for paths in clips.values() for path in paths if path]


def _pieces(
    recipe: Recipe, source: Source, words: list[Word], speech: list[Span], gaps: list[Span]
) -> Iterator[_Piece]:
    if recipe.unit == "window":
        for window in _window_spans(source, recipe):
            place = bisect_left(gaps, window.end, key=lambda gap: gap.end)
            if place < len(gaps) and gaps[place].start <= window.start:
                yield window.start, window.end, words_between(words, window.start, window.end), ()
        return
    for gap in gaps:
        said = [w for w in words_between(words, gap.start, gap.end) if OVERLAPPING_SPEECH not in w.flags]
        for utterance in find_utterances(said, speech, source.duration or 0, recipe.cut) if said else []:
            start, end = round(max(utterance.start, gap.start), 3), round(min(utterance.end, gap.end), 3)
            squeezed = end - start < min(recipe.cut.min_seconds, utterance.end - utterance.start) - 0.002
            flags = (*utterance.flags, "too_short") if squeezed else utterance.flags
            if end > start:
                yield start, end, utterance.words, flags


def _crosstalk(recipe: Recipe, source: Source, words: list[Word], kept: list[Span]) -> Iterator[_Piece]:
    """Utterances that are spoken at once share their time, so a kept item blocks only its own."""
    if not any(OVERLAPPING_SPEECH in word.flags for word in words):
        return
    taken = set(kept)
    for said in find_utterances(words, [], source.duration or 0, recipe.cut):
        if OVERLAPPING_SPEECH in said.flags and Span(said.start, said.end) not in taken:
            yield said.start, said.end, said.words, said.flags


def _wordless(doubts: list[Span], gaps: list[Span], settings: CutSettings) -> Iterator[Span]:
    """Items for the voice that got no words and lies in no other item, so that someone hears it."""
    for doubt in doubts:
        for gap in gaps[bisect_right(gaps, doubt.start, key=lambda gap: gap.end) :]:
            if gap.start >= doubt.end:
                break
            start, end = max(doubt.start, gap.start), min(doubt.end, gap.end)
            if end - start >= max(settings.min_seconds, _WORDLESS_SECONDS):
                count = ceil((end - start) / settings.max_seconds)
                edges = [round(start + (end - start) * n / count, 3) for n in range(count + 1)]
                yield from (Span(*pair) for pair in pairwise(edges))


def _between_cues(gaps: list[Span], cues: list[Span]) -> Iterator[Span]:
    """The gaps, divided where cues meet. Any other cut would fall at a time that is only a guess."""
    borders = [round((before.end + after.start) / 2, 3) for before, after in pairwise(cues)]
    for gap in gaps:
        inner = borders[bisect_right(borders, gap.start) : bisect_left(borders, gap.end)]
        yield from (Span(*edges) for edges in pairwise([gap.start, *inner, gap.end]))


def _window_spans(source: Source, recipe: Recipe) -> list[Span]:
    """Whole windows only, so that every item has the same length."""
    length, duration = recipe.cut.window_seconds, source.duration or 0
    count = int((duration + _WINDOW_SLACK_SECONDS) // length)
    return [Span(round(n * length, 3), round((n + 1) * length, 3)) for n in range(count)]


def _gaps(taken: list[Span], duration: float) -> Iterator[Span]:
    """What `taken`, in order of start, leaves free. The last gap is open-ended."""
    position = 0.0
    for span in taken:
        if span.start > position:
            yield Span(position, span.start)
        position = max(position, span.end)
    if position < duration:
        yield Span(position, float("inf"))
