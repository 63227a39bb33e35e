"""CPU seconds to read a synthetic table of ratings in each format, and to measure its agreement.

python -m benchmarks.tables [ROWS]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import toxcurate as tc
from toxcurate.tables import TABLE_SUFFIXES, read_table, write_table


def main(count: int) -> None:
    draw = random.Random(0)
    rows = [
        (
            f"i{n // 3}",
            f"rater{n % 3}",
            draw.choice(["toxic", "clean"]),
            f"a made-up comment, number {n // 3}",
        )
        for n in range(count)
    ]
    print("format\twrite\tread\tagreement")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in TABLE_SUFFIXES:
            path, times = Path(folder, f"ratings{suffix}"), [time.process_time()]
            write_table(path, ["item", "annotator", "label", "text"], rows)
            times.append(time.process_time())
            read_table(path, ["item", "text"])
            times.append(time.process_time())
            tc.annotate.agreement(path, "label")
            times.append(time.process_time())
            print(suffix, *(f"{times[step + 1] - times[step]:.2f}" for step in range(3)), sep="\t")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300_000)
