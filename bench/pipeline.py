"""Times an audit of a pipeline's table, by tracing and by replay, beside the pipeline itself.

pipeline.py FOLDER TABLE -- COMMAND, where COMMAND writes TABLE and both are as seen from FOLDER.
"""

import argparse
import contextlib
import json
from pathlib import Path

from speed import BINARY, Command, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    audit: Command = [arguments.binary.resolve(), "audit", "--train", arguments.table, "--json", "-"]
    with contextlib.chdir(arguments.folder):
        pipeline = measure(arguments.command, arguments.runs)
        traced = measure(audit, arguments.runs)
        replayed = measure([*audit, "--", *arguments.command], 1)
    runs = json.loads(replayed.output)["replay"]["runs"]
    print("| Work | Time | Times the pipeline's |\n|---|--:|--:|")
    for work, timing in {"The pipeline": pipeline, "Tracing": traced, f"Replay, in {runs} runs": replayed}.items():
        print(f"| {work} | {timing.seconds:.1f} s | {timing.seconds / pipeline.seconds:.1f}x |")


if __name__ == "__main__":
    main()
