"""moviepy and pydub, at their defaults. Arguments: VIDEO, and a JSON list of [name, start, end]."""

import json
import sys

from moviepy import VideoFileClip
from pydub import AudioSegment

video = VideoFileClip(sys.argv[1])
video.audio.write_audiofile("whole.wav", logger=None)
sound = AudioSegment.from_wav("whole.wav").set_channels(1).set_frame_rate(16000)
for name, start, end in json.loads(sys.argv[2]):
    video.subclipped(start, end).write_videofile(f"{name}.mp4", audio_codec="aac", logger=None)
    sound[start * 1000 : end * 1000].export(f"{name}.wav", format="wav")
