"""Find which edits of functions let some tests pass, in a fork for each edit."""

import gc
import importlib.machinery
import importlib.util
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import nightjar_report

report = nightjar_report.record


def codes(source: bytes, file: str) -> dict[tuple[str, ...], CodeType]:
    """Map a file's compiled functions by the names that lead to them."""
    found: dict[tuple[str, ...], CodeType] = {}
    pending: list[tuple[tuple[str, ...], CodeType]] = [
        ((), compile(source, file, "exec", dont_inherit=True))
    ]
    for path, code in pending:
        path += (code.co_name,)
        while path in found:  # a namesake, such as a property's setter
            path += ("",)
        found[path] = code
        pending += [(path, c) for c in code.co_consts if isinstance(c, CodeType)]
    return found


class Source:
    """A file whose functions may be loaded already."""

    def __init__(self, file: Path) -> None:
        self.file, self.text = str(file), file.read_bytes()
        paths = {code: path for path, code in codes(self.text, self.file).items()}
        self.loaded = [
            (f, paths.get(f.__code__, ()))
            for f in gc.get_objects()
            if type(f) is FunctionType and f.__code__.co_filename == self.file
        ]

    def become(self, text: bytes) -> None:
        edited = codes(text, self.file)
        for function, path in self.loaded:
            function.__code__ = edited.get(path, function.__code__)
        loader = importlib.machinery.SourceFileLoader
        read = loader.get_data

        def get_data(loader: Any, path: str) -> bytes:
            return text if path == self.file else read(loader, path)

        loader.get_data = get_data  # type: ignore[assignment]


class Screen:
    def __init__(self, edits: list[dict[str, Any]], wanted: set[str]) -> None:
        self.edits, self.wanted = edits, wanted

    def record(self, **fields: object) -> None:
        """End a fork: with 0 once each wanted test has passed."""
        if fields.get("id") in self.wanted and fields["status"] != "running":
            self.wanted.remove(str(fields["id"]))
            if fields["status"] != "passed" or not self.wanted:
                os._exit(fields["status"] != "passed")

    def run(self, run_tests: Callable[[], object]) -> None:
        names = {edit["File"] for edit in self.edits}
        sources = {name: Source(nightjar_report.ROOT / name) for name in names}

        def passes(source: Source, text: bytes, seconds: float) -> bool:
            child = os.fork()
            if child == 0:
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.setitimer(signal.ITIMER_REAL, seconds)
                    source.become(text)
                    run_tests()
                finally:
                    os._exit(1)
            return os.waitpid(child, 0)[1] == 0

        gc.freeze()  # or each fork would copy the heap
        start, source = time.monotonic(), sources[min(names)]
        passes(source, source.text, 6)
        usual = time.monotonic() - start
        seconds = 0.3 + 3 * usual if usual < 6 else 1  # the bug may be a hang
        for number, edit in enumerate(self.edits):
            source = sources[edit["File"]]
            before, after = source.text[: edit["Start"]], source.text[edit["End"] :]
            if passes(source, before + edit["Text"].encode() + after, seconds):
                report(passing=number)

    def pytest_runtestloop(self, session: Any) -> bool:
        """Fork once pytest has started and collected, which takes far longer than a test."""
        from nightjar_pytest import Reporter

        name = Reporter(session.config.rootpath).name
        items = [item for item in session.items if name(item.nodeid) in self.wanted]
        run = session.config.hook.pytest_runtest_protocol
        self.run(lambda: [run(item=item, nextitem=None) for item in items])
        return True


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_bytes())
    screen = Screen(request["Edits"], set(request["Tests"]))
    nightjar_report.record = screen.record
    sys.path[0] = os.getcwd()
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    if importlib.util.find_spec("pytest"):
        import pytest

        options = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
        pytest.main(options, plugins=[screen])
    else:
        import nightjar_unittest

        screen.run(nightjar_unittest.main)


if __name__ == "__main__":
    main()
