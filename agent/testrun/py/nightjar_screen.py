"""Find which edits of functions let some tests pass, in a fork for each edit."""

import ast
import contextlib
import functools
import gc
import importlib.machinery
import importlib.util
import itertools
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import nightjar_report

report = nightjar_report.record

# Where a function starts and ends, and the text that puts it in its class and at its line.
Part = tuple[int, int, bytes]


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


def identity(code: CodeType) -> object:
    return code.co_name, code.co_firstlineno, code.co_varnames, code.co_names


class Source:
    """A file whose functions may be loaded already."""

    def __init__(self, file: Path) -> None:
        self.file, self.text = str(file), file.read_bytes()
        self.loaded = {
            f: identity(f.__code__)
            for f in gc.get_objects()
            if type(f) is FunctionType and f.__code__.co_filename == self.file
        }
        self.offsets = [0, *itertools.accumulate(map(len, self.text.splitlines(True)))]
        self.parts = [
            *self.divide(ast.parse(self.text).body, b""),
            (0, sys.maxsize, b""),
        ]

    def divide(self, body: list[ast.stmt], header: bytes) -> Iterator[Part]:
        """Yield the functions and methods, which compile far sooner than the file."""
        for node in body:
            if isinstance(node, ast.ClassDef) and not header:
                yield from self.divide(node.body, f"class {node.name}:".encode())
            elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                above = min(n.lineno for n in (node, *node.decorator_list)) - 1
                end = self.offsets[node.end_lineno or -1]
                yield self.offsets[above], end, header + b"\n" * above

    @functools.cache  # noqa: B019 (a source lives as long as the process)
    def paths(self, part: Part) -> dict[FunctionType, tuple[str, ...]]:
        start, end, above = part
        compiled = codes(above + self.text[start:end], self.file)
        known = {identity(code): path for path, code in compiled.items()}
        return {f: known[key] for f, key in self.loaded.items() if key in known}

    def prepare(self, start: int, end: int, new: bytes) -> Callable[[], None]:
        """Compile an edit, and return what puts it into effect."""
        first, last, above = part = next(
            p for p in self.parts if p[0] <= start <= end <= p[1]
        )
        text = above + self.text[first:start] + new + self.text[end:last]
        paths, edited = self.paths(part), codes(text, self.file)

        def become() -> None:
            for function, path in paths.items():
                function.__code__ = edited.get(path, function.__code__)
            loader = importlib.machinery.SourceFileLoader
            read, whole = loader.get_data, self.text[:start] + new + self.text[end:]

            def get_data(loader: Any, path: str) -> bytes:
                return whole if path == self.file else read(loader, path)

            loader.get_data = get_data  # type: ignore[assignment]

        return become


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

        def passes(become: Callable[[], None], seconds: float) -> bool:
            child = os.fork()
            if child == 0:
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.setitimer(signal.ITIMER_REAL, seconds)
                    become()
                    run_tests()
                finally:
                    os._exit(1)
            return os.waitpid(child, 0)[1] == 0

        gc.freeze()  # or each fork would copy the heap
        start = time.monotonic()
        passes(lambda: None, 6)
        usual = time.monotonic() - start
        seconds = 0.3 + 3 * usual if usual < 6 else 1  # the bug may be a hang
        for number, edit in enumerate(self.edits):
            source, new = sources[edit["File"]], edit["Text"].encode()
            with contextlib.suppress(SyntaxError, ValueError):
                if passes(source.prepare(edit["Start"], edit["End"], new), seconds):
                    report(passing=number)

    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo:  # and spare the time of describing it
            os._exit(1)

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
