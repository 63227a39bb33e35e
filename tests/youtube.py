"""Canned replies for yt-dlp's real YouTube extractors. Media comes from a server on loopback.

    with canned_youtube() as youtube:
        url = youtube.add("abcdefghijk", make_video(...), title="A talk")  # its watch URL
        youtube.refuse("abcdefghijk", REMOVED)

While it is active, a request for anything but YouTube or loopback fails, so nothing leaves this machine.
"""

import io
import json
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

from tests.web import serve_site

REMOVED = "Video unavailable. This video has been removed by the uploader"
PRIVATE = "Private video. Sign in if you've been granted access to this video"
AGE_GATED = "Sign in to confirm your age. This video may be inappropriate for some users"
BOT_CHECK = "Sign in to confirm you’re not a bot"
RATE_LIMITED = "Video unavailable. This content isn't available, try again later"

CHANNEL_ID = "UC" + "c" * 22
PAGE = 10  # videos or comments in one reply
EMPTY = "empty"  # a fault: a reply with nothing in it
MIME_TYPES = {
    "both": 'video/mp4; codecs="avc1.42001E, mp4a.40.2"',
    "picture": 'video/mp4; codecs="avc1.4d401e"',
    "sound": 'audio/mp4; codecs="mp4a.40.2"',
}


def text(words):
    return {"simpleText": str(words)}


def continuation(*token):
    return {"continuationCommand": {"token": json.dumps(token)}}


def more(*token):
    return {"continuationItemRenderer": {"continuationEndpoint": continuation(*token)}}


class YouTube:
    def __init__(self, site):
        self.site = site
        self.videos, self.lists = {}, {}
        self.block = None  # what every video is refused with
        self.faults = {}  # (a video's id or a list's name, page from 0): an HTTP status, or EMPTY
        self.watched = Counter()

    def add(self, video_id, file=None, **facts):
        """`facts` are title, channel, date, seconds, licence, live, streams, comments and comment_count."""
        if file:
            facts["streams"] = {"formats": [self.stream(file, "both")]}
        self.videos[video_id] = facts
        return f"https://www.youtube.com/watch?v={video_id}"

    def stream(self, file, holds, **fields):
        number = len(self.site.pages) + 100
        size = {} if holds == "sound" else {"width": 640, "height": 360}
        url = self.site.add(f"/media/{number}", file)
        return (
            {"itag": number, "url": url, "mimeType": MIME_TYPES[holds], "quality": "medium"} | size | fields
        )

    def refuse(self, video_id, reason, **facts):
        return self.add(video_id, refusal=reason, **facts)

    def add_list(self, name, video_ids):
        """A channel's tab ("@name/videos"), a playlist ("PL...") or a search's results. Returns its URL."""
        self.lists[name] = video_ids
        return f"https://www.youtube.com/{name if name[0] == '@' else f'playlist?list={name}'}"

    def asked(self, video_id):
        return self.watched[video_id]

    def reply(self, url, body):
        """A page's data, an API's JSON, or an HTTP status."""
        path, query = urlsplit(url).path, {k: v[0] for k, v in parse_qs(urlsplit(url).query).items()}
        if body.get("continuation", "[")[0] != "[":  # yt-dlp's own token, where a page offers no comments
            return {
                "onResponseReceivedEndpoints": [
                    {"appendContinuationItemsAction": {"continuationItems": [{}]}}
                ]
            }
        if "continuation" in body:
            kind, name, page = json.loads(body["continuation"])
            if fault := self.faults.get((name, page)):
                return {"responseContext": {}} if fault == EMPTY else fault
            items = {"videos": self._listed, "comments": self._comments}[kind](name, page)
            key = "onResponseReceivedActions" if kind == "videos" else "onResponseReceivedEndpoints"
            return {key: [{"appendContinuationItemsAction": {"continuationItems": items}}]}
        if path.endswith("/player"):
            return self._player(body["videoId"])
        if path.endswith("/browse"):
            return self._tabs(body["browseId"].removeprefix("VL"))
        if path.endswith("/search"):
            results = {"itemSectionRenderer": {"contents": [*map(self._line, self.lists[body["query"]])]}}
            found = {"primaryContents": {"sectionListRenderer": {"contents": [results]}}}
            return {"contents": {"twoColumnSearchResultsRenderer": found}}
        if path == "/watch":
            self.watched[query["v"]] += 1
            return self._page(self._watch(query["v"]), self._player(query["v"]))
        if path == "/playlist" or path.startswith("/@"):
            return self._page(self._tabs(query.get("list") or path.strip("/")))
        return self._page({}) if path in ("", "/", "/tv") or "embed" in path else 404

    def _page(self, data, player=None):
        values = {"ytInitialData": data, "ytInitialPlayerResponse": player or {}}
        script = "".join(f"var {name} = {json.dumps(value)};" for name, value in values.items())
        return f'<script>ytcfg.set({{"INNERTUBE_CONTEXT": {{"client": {{}}}}}});{script}</script>'

    def _player(self, video_id):
        video = self.videos.get(video_id, {"streams": {"formats": [self.stream(b"", "both")]}})
        details = {"videoId": video_id, "title": video.get("title", video_id), "channelId": CHANNEL_ID}
        if refusal := self.block or video.get("refusal"):
            return {"playabilityStatus": {"status": "UNPLAYABLE", "reason": refusal}, "videoDetails": details}
        return {
            "playabilityStatus": {"status": "OK"},
            "videoDetails": details
            | {"lengthSeconds": video.get("seconds"), "isLive": video.get("live", False)},
            "microformat": {"playerMicroformatRenderer": {"uploadDate": video.get("date")}},
            "streamingData": video.get("streams", {}),
        }

    def _watch(self, video_id):
        video = self.videos.get(video_id, {})
        licence = {"title": text("License"), "contents": [text(video.get("licence", ""))]}
        about = {
            "owner": {"videoOwnerRenderer": {"title": text(video.get("channel", "A channel"))}},
            "metadataRowContainer": {
                "metadataRowContainerRenderer": {"rows": [{"metadataRowRenderer": licence}]}
            },
        }
        count = {"commentsEntryPointHeaderRenderer": {"commentCount": text(video.get("comment_count", ""))}}
        off = {"messageRenderer": {"text": text("Comments are turned off.")}}
        first = more("comments", video_id, -1) if "comments" in video else off
        section = {"sectionIdentifier": "comment-item-section", "contents": [first, count]}
        is_shown = "comments" in video or "refusal" not in video
        contents = [{"videoSecondaryInfoRenderer": about}, *[{"itemSectionRenderer": section}] * is_shown]
        return {"contents": {"twoColumnWatchNextResults": {"results": {"results": {"contents": contents}}}}}

    def _comments(self, video_id, page):
        if page < 0:
            order = {"serviceEndpoint": continuation("comments", video_id, 0)}
            menu = {"sortFilterSubMenuRenderer": {"subMenuItems": [order, order]}}
            return [{"commentsHeaderRenderer": {"sortMenu": menu}}]

        def thread(comment):
            fields = {"commentId": comment["id"], "contentText": text(comment["text"])}
            fields["authorText"] = text(comment.get("author", ""))
            fields["authorEndpoint"] = {
                "browseEndpoint": {"browseId": comment.get("author_id", "").ljust(24, "_")}
            }
            return {"commentThreadRenderer": {"comment": {"commentRenderer": fields}}}

        return self._paged("comments", video_id, page, [*map(thread, self.videos[video_id]["comments"])])

    def _tabs(self, name):
        channel = name.partition("/")[0]
        names = [listed for listed in self.lists if listed.partition("/")[0] == channel]
        tabs = [
            {
                "title": listed.partition("/")[2].title(),
                "selected": listed == (name if name in names else names[0]),
                "endpoint": {"commandMetadata": {"webCommandMetadata": {"url": f"/{listed}"}}},
                "content": {"richGridRenderer": {"contents": self._listed(listed, 0)}},
            }
            for listed in names
        ]
        about = {"channelMetadataRenderer": {"title": channel, "externalId": CHANNEL_ID}}
        return {
            "contents": {"twoColumnBrowseResultsRenderer": {"tabs": [{"tabRenderer": tab} for tab in tabs]}},
            "metadata": about if name[0] == "@" else {"playlistMetadataRenderer": {"title": name}},
        }

    def _listed(self, name, page):
        lines = [{"richItemRenderer": {"content": self._line(video)}} for video in self.lists[name]]
        return self._paged("videos", name, page, lines)

    def _line(self, video_id):
        return {"videoRenderer": {"videoId": video_id, "title": text(video_id)}}

    def _paged(self, kind, name, page, items):
        return items[page * PAGE :][:PAGE] + [more(kind, name, page + 1)] * (len(items) > (page + 1) * PAGE)


@contextmanager
def canned_youtube():
    from yt_dlp import YoutubeDL
    from yt_dlp.networking import Request, Response
    from yt_dlp.networking.exceptions import HTTPError

    real = YoutubeDL.urlopen

    def urlopen(ydl, request):
        request = Request(request) if isinstance(request, str) else request
        if (host := urlsplit(request.url).hostname) == "127.0.0.1":
            return real(ydl, request)
        assert host.endswith("youtube.com"), request.url
        reply = youtube.reply(request.url, json.loads(request.data or "{}"))
        if isinstance(reply, int):
            raise HTTPError(Response(io.BytesIO(), request.url, {}, reply))
        return Response(
            io.BytesIO((reply if isinstance(reply, str) else json.dumps(reply)).encode()), request.url, {}
        )

    with (
        serve_site() as site,
        patch.object(YoutubeDL, "urlopen", urlopen),
        patch("toxcurate.curate.scraping.pacing.YOUTUBE_PAUSE_SECONDS", 0.0),
    ):
        youtube = YouTube(site)
        yield youtube
