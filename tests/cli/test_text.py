import os
import subprocess
import sys


def test_romanize_answers_line_by_line(curate):
    done = curate("text", "romanize", stdin="\ufeffमैं नहीं करता\r\n\nऑफिस time")
    assert done.stdout == "main nahi karta\n\noffice time\n"


def test_tag_prints_one_tag_a_word(curate):
    assert curate("text", "tag", stdin="kal  office jana hai\n\n").stdout == "hi en hi hi\n\n"


def test_json(curate):
    assert curate("text", "romanize", "--json", stdin="चलो\n").rows == [{"text": "चलो", "roman": "chalo"}]
    [row] = curate("text", "tag", "--json", stdin="चलो office\n").rows
    assert (row["tags"], row["hindi_share"], row["mixing_index"]) == (["hi", "en"], 0.5, 50)


def romanize_in_an_ascii_locale(given):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "toxcurate", "text", "romanize"]
    return subprocess.run(command, input=given, capture_output=True, env=os.environ | locale, check=False)


def test_text_is_utf8_whatever_the_locale():
    assert romanize_in_an_ascii_locale("चलो 🙂\n".encode()).stdout.decode().strip() == "chalo 🙂"


def test_other_encodings_are_refused():
    done = romanize_in_an_ascii_locale("चलो".encode("utf-16"))
    assert done.returncode == 1
    assert b"not UTF-8" in done.stderr
