"""Run a project's tests with unittest alone, and report each to nightjar."""

import importlib
import inspect
import os
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nightjar_report import FILES, ROOT, explain, record, relative


class Result(unittest.TestResult):
    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path

    def report(self, test: unittest.TestCase, status: str, err: Any = None) -> None:
        facts = {}
        if err:
            traceback.print_exception(*err)
            facts = explain(err[1])
        name = "::".join([self.path, *test.id().split(".")[-2:]])
        record(id=name, status=status, **facts)

    def startTest(self, test: unittest.TestCase) -> None:
        self.report(test, "running")

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.report(test, "passed")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.report(test, "failed", err)

    addError = addFailure

    def addSubTest(self, test: unittest.TestCase, subtest: object, err: Any) -> None:
        if err:
            self.report(test, "failed", err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.report(getattr(test, "test_case", test), "skipped")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.report(test, "skipped")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.report(test, "failed")


def is_test_file(name: str) -> bool:
    return name.endswith(".py" if name.startswith("test") else "_test.py")


def discover() -> list[Path]:
    found = []
    for folder, folders, files in os.walk(ROOT):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        found += [Path(folder, name) for name in files if is_test_file(name)]
    return sorted(found)


class PlainTest(unittest.TestCase):
    """A test written for pytest. One that needs a fixture is skipped."""

    def __init__(self, function: Callable[..., object], owner: type | None) -> None:
        super().__init__()
        self.function, self.owner = function, owner

    def id(self) -> str:
        prefix = f"{self.owner.__name__}." if self.owner else ""
        return prefix + self.function.__name__

    def runTest(self) -> None:
        call = self.function
        if self.owner:
            instance = self.owner()
            call = getattr(instance, call.__name__)
            if setup := getattr(instance, "setup_method", None):
                setup(*[call][: len(inspect.signature(setup).parameters)])
        if inspect.signature(call).parameters or inspect.iscoroutinefunction(call):
            self.skipTest("needs pytest")
        call()


def plain_tests(space: object, owner: type | None = None) -> Iterator[PlainTest]:
    for name, member in list(vars(space).items()):
        if name.startswith("test") and inspect.isfunction(member):
            yield PlainTest(member, owner)
        elif name.startswith("Test") and not owner and is_plain_class(member):
            yield from plain_tests(member, member)


def is_plain_class(member: object) -> bool:
    return inspect.isclass(member) and not issubclass(member, unittest.TestCase)


def run(path: Path) -> None:
    top = path.parent
    while top != ROOT and (top / "__init__.py").exists():
        top = top.parent
    if str(top) not in sys.path:
        sys.path.append(str(top))
    try:
        name = ".".join(path.relative_to(top).with_suffix("").parts)
        module = importlib.import_module(name)
    except unittest.SkipTest:
        return
    except (Exception, SystemExit) as error:  # noqa: BLE001
        traceback.print_exc()
        record(id=relative(path), status="error", **explain(error))
        return
    suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    suite.addTests(plain_tests(module))
    suite.run(Result(relative(path)))


def main() -> None:
    record(framework="unittest")
    for path in FILES or discover():
        run(path)
    record(finished=True)
