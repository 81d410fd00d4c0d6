"""What one would write in an afternoon in place of diff-events, to time it against.

Usage: baseline.py CANARY OURS. It exits with 1 if the logs differ.
"""

import json
import sys
from collections import defaultdict
from typing import Any, Final

Event = dict[str, Any]

ENGINE_CHOSEN: Final = ("raw_handle_id", "child_tid", "handle_semantic_id", "handles_semantic_ids", "args", "out")


def threads_of(path: str) -> list[list[Event]]:
    """Returns each thread's events, in ascending tid."""
    by_tid: defaultdict[int, list[Event]] = defaultdict(list)
    with open(path, encoding="utf-8") as log:
        for event in map(json.loads, log):
            by_tid[event["tid"]].append(event)
    return [events for _, events in sorted(by_tid.items())]


def differ(canary: Event, ours: Event) -> bool:
    """Compares two events, but for the values that an engine chooses."""
    if canary["kind"] != ours["kind"]:
        return True
    return any(ours["payload"].get(key) != value for key, value in canary["payload"].items() if key not in ENGINE_CHOSEN)


def main(canary_path: str, ours_path: str) -> int:
    """Returns the exit code."""
    differences = 0
    for canary, ours in zip(threads_of(canary_path), threads_of(ours_path), strict=True):
        differences += abs(len(canary) - len(ours)) + sum(map(differ, canary, ours))
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
