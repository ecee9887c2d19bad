"""Report what each of some calls gives, in a fork for each."""

import contextlib
import itertools
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nightjar_report

LONGEST = 2000
SECONDS = 1.5


def outcome(setup: str, call: str) -> dict[str, object]:
    names: dict[str, Any] = {"__name__": "__main__"}
    exec(setup, names)  # noqa: S102 (it runs in the sandbox)
    try:
        result = eval(call, names)
        if listed := isinstance(result, Iterator):
            result = list(itertools.islice(result, LONGEST))
    except Exception as error:
        files = [Path(f.filename) for f in traceback.extract_tb(error.__traceback__)]
        if not any(file.is_relative_to(nightjar_report.ROOT) for file in files):
            raise  # the call itself is wrong
        return {"Error": type(error).__name__}
    shown = {"Repr": repr(result)[:LONGEST], "Text": str(result)[:LONGEST]}
    return {**shown, "Listed": listed}


def main() -> None:
    sys.path[0] = os.getcwd()
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for number, trial in enumerate(json.loads(Path(sys.argv[1]).read_bytes())):
        for line in trial["Setup"].splitlines():
            if line.startswith(("import ", "from ")):  # once, for all the forks
                with contextlib.suppress(BaseException):
                    exec(line, {})  # noqa: S102
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        try:
            signal.setitimer(signal.ITIMER_REAL, SECONDS)
            found = outcome(trial["Setup"], trial["Call"])
            nightjar_report.record(trial=number, **found)
        finally:
            os._exit(0)


if __name__ == "__main__":
    main()
