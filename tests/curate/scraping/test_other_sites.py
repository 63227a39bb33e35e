"""The refusals of other sites than YouTube, from their real extractors on canned replies."""

import io
import json
from unittest.mock import patch

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.networking import Response

TIKTOK, X = "https://www.tiktok.com/@cook/video/123", "https://x.com/cook/status/123"
REDDIT, INSTAGRAM = "https://www.reddit.com/r/cooks/comments/abc/", "https://www.instagram.com/p/abc/"


def tiktok(status):
    data = json.dumps({"__DEFAULT_SCOPE__": {"webapp.video-detail": {"statusCode": status}}})
    return f'<script id="__UNIVERSAL_DATA_FOR_REHYDRATION__">{data}</script>'


def tweet(reason):
    result = {"__typename": "TweetUnavailable", "reason": reason}
    return json.dumps({"guest_token": "1", "data": {"tweetResult": {"result": result}}})


@pytest.mark.parametrize(
    ("url", "reply", "reason", "remedy"),
    [
        (TIKTOK, tiktok(10204), "geo-blocked", "--proxy"),
        (TIKTOK, tiktok(10216), "sign-in", "--cookies"),
        (X, tweet("NsfwLoggedOut"), "sign-in", "--cookies"),
        (X, tweet("Protected"), "sign-in", "--cookies"),
        (REDDIT, "<html>", "sign-in", "--cookies"),
        (REDDIT, '{"error": 403, "reason": "quarantined"}', "sign-in", "--cookies"),
        (REDDIT, '{"error": 403, "reason": "private"}', "sign-in", "--cookies"),
        (INSTAGRAM, '["LSD",[],{"token":"1"}]', "sign-in", "--cookies"),
    ],
)
def test_a_refusal_names_its_own_remedy(curate, workspace, url, reply, reason, remedy):
    def urlopen(_, request):
        return Response(io.BytesIO(reply.encode()), getattr(request, "url", request), {})

    with patch.object(YoutubeDL, "urlopen", urlopen):
        [row] = curate(workspace, "scrape", url, "--pause", 0, "--json", ok=False).rows
    advice = row["detail"].partition("(yt-dlp: ")[0]
    assert row["reason"] == reason and remedy in advice and "Update" not in advice
