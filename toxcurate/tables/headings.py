"""The usual headings of each role that a column can have."""

import re
from functools import lru_cache

_RATERS = ("annotator", "rater", "worker", "coder", "labeler", "labeller", "judge", "reviewer")

USUAL_HEADINGS: dict[str, tuple[str, ...]] = {
    "id": (
        *("id", "item", "item_id", "text_id", "sample_id", "example_id", "row_id", "uid", "uuid"),
        *("comment_id", "post_id", "tweet_id", "status_id"),
    ),
    "published_id": ("published_id",),  # in our exports, beside `id`
    "text": (
        *("text", "comment", "comments", "comment_text", "tweet", "post", "content", "body", "message"),
        *("sentence", "utterance", "transcript", "transcription", "textOriginal", "textDisplay"),
    ),
    "roman": ("roman",),
    "split": ("split",),
    "corpus": ("corpus", "dataset"),
    # Where the row comes from.
    "url": (
        *("url", "urls", "video_url", "youtube_url", "webpage_url"),
        *("link", "links", "video_link", "youtube_link"),
    ),
    "video_id": ("video_id", "youtube_id", "yt_id"),
    "site": ("site", "platform"),
    "recording": ("recording",),
    "group": ("group", "group_id"),
    "channel": ("channel", "channel_id"),
    "speaker": ("speaker", "speaker_id", "client_id", "spk"),
    "author": ("author", "author_name", "authorDisplayName", "username", "user", "commenter", "name"),
    "author_id": ("author_id", "authorChannelId", "user_id"),
    # Its media.
    "file": ("file", "file_name", "file_path", "path", "name", "clip", "video_file_name", "wav"),
    "video": ("video", "video_path"),
    "audio": ("audio", "audio_path", "audio_file", "audio_filepath"),
    "start": ("start", "start_time", "start_seconds", "starting", "begin"),
    "end": ("end", "end_time", "end_seconds", "ending", "stop"),
    # What people and models say of it.
    "label": ("label", "labels", "class", "category", "choice", "hard_label"),
    "annotator": (
        *(f"{rater}{ending}" for rater in _RATERS for ending in ("", "_id", "_name")),
        *("completed_by", "annotated_by"),
    ),
    "question": ("question",),
    "raters": ("raters", "n_raters", "num_raters"),  # how many people a share is of
    "correction": (
        *("corrected_text", "corrected_transcript", "corrected_transcription"),
        *("transcript_correction", "transcript_fix"),
    ),
    "rationale": ("rationale",),
    "prediction": ("prediction", "predictions", "predicted", "pred", "preds", "y_pred", "y_hat", "answer"),
    "truth": ("truth", "ground_truth", "y_true", "true", "true_label", "gold", "gold_label", "actual"),
    "probability": ("probability", "probabilities", "prob", "probs", "proba", "p", "score", "scores"),
}


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """Headings are compared without case, spaces or punctuation."""
    return re.sub(r"[\s_\-.,=:#\"'*]+", "", heading).casefold()


def heading_words(heading: str) -> list[str]:
    """`WorkerId_2` is worker, id and 2, and `HITId` is hit and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id$)", " ", heading)
    return re.findall(r"\d+|[^\s\d_.:()\[\]#/-]+", spaced.casefold())
