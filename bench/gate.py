"""Prints the gate's rates of false passes and false alarms, and its results on fifty seeds of the demo.

Both simulations are tests, which the suite runs at a small size.
"""

import subprocess
from pathlib import Path


def main() -> None:
    command = ["cargo", "test", "--release", "--test", "cli", "--", "--ignored", "--nocapture", "false_pass", "fifty"]
    subprocess.run(command, check=True, cwd=Path(__file__).parent)


if __name__ == "__main__":
    main()
