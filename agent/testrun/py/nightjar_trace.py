"""Find the lines that some failing tests run, and how many passing tests run each."""

import json
import sys
from collections import Counter
from pathlib import Path
from types import FrameType
from typing import Any

import nightjar_main
import nightjar_report

Line = tuple[str, int]


class Tracer:
    def __init__(self, failing: set[str]) -> None:
        self.failing = failing
        self.root = f"{nightjar_report.ROOT}/"
        self.current: set[Line] = set()
        self.suspect: set[Line] = set()
        self.passes: Counter[Line] = Counter()

    def enter(self, frame: FrameType, _event: str, _arg: object) -> Any:
        return self.step if frame.f_code.co_filename.startswith(self.root) else None

    def step(self, frame: FrameType, _event: str, _arg: object) -> Any:
        self.current.add((frame.f_code.co_filename, frame.f_lineno or 0))
        return self.step

    def record(self, **fields: object) -> None:
        if fields.get("status") == "running":
            self.current = set()
            sys.settrace(self.enter)
            return
        sys.settrace(None)
        if fields.get("id") in self.failing:
            self.suspect |= self.current
        elif fields.get("status") == "passed":
            self.passes.update(self.current)

    def coverage(self) -> dict[str, dict[int, int]]:
        files: dict[str, dict[int, int]] = {}
        for file, line in self.suspect:
            lines = files.setdefault(nightjar_report.relative(file), {})
            lines[line] = self.passes[file, line]
        return files


def main() -> None:
    tracer = Tracer(set(json.loads(Path(sys.argv[1]).read_bytes())))
    report = nightjar_report.record
    nightjar_report.record = tracer.record
    try:
        nightjar_main.main()
    finally:
        report(coverage=tracer.coverage())


if __name__ == "__main__":
    main()
