"""Find the names that a module uses and never binds."""

import ast
import builtins
import datetime
import symtable
import sys

# Where the standard library keeps the names that are often used bare.
HOMES = {
    "abc": "ABC abstractmethod",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "dataclasses": "dataclass field",
    "datetime": "timedelta timezone",
    "decimal": "Decimal",
    "enum": "Enum auto",
    "fractions": "Fraction",
    "functools": "cache cmp_to_key lru_cache partial reduce wraps",
    "heapq": "heapify heappop heappush",
    "itertools": "accumulate combinations groupby permutations zip_longest",
    "math": "ceil floor gcd isclose isqrt sqrt",
    "pathlib": "Path",
    "typing": "Any Callable Dict Iterable Iterator List Optional Sequence Set Tuple Union",
}

# Modules whose names are more often a variable that was never set.
AMBIGUOUS = {"array", "code", "cmd", "keyword", "numbers", "queue", "this", "token"}


def missing_names(tree: ast.Module, source: str) -> dict[str, str]:
    """Map each unbound global name to the import that would supply it, or to ""."""
    dotted, called = set[str](), set[str]()
    for node in ast.walk(tree):
        match node:
            case ast.alias(name="*"):
                return {}
            case ast.Attribute(value=ast.Name(id="datetime"), attr=attr):
                (dotted if hasattr(datetime, attr) else called).add("datetime")
            case ast.Attribute(value=ast.Name(id=name)):
                dotted.add(name)
            case ast.Call(func=ast.Name(id=name)):
                called.add(name)
    used, bound = set(), set(dir(builtins))
    top = symtable.symtable(source, "<source>", "exec")
    scopes = [top]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if scope is not top and not symbol.is_global():
                continue
            if symbol.is_assigned() or symbol.is_imported():
                bound.add(symbol.get_name())
            elif symbol.is_referenced():
                used.add(symbol.get_name())
    return {
        name: supplier(name, name in dotted, name in called)
        for name in used - bound
        if name.isidentifier() and not name.startswith("__")
    }


def supplier(name: str, has_attributes: bool, is_called: bool) -> str:
    if name in ("date", "datetime") and is_called:  # else it may be a variable
        return f"from datetime import {name}"
    is_module = name in sys.stdlib_module_names and name not in AMBIGUOUS
    if has_attributes and (is_module or name == "pytest"):
        return f"import {name}"
    homes = (module for module, names in HOMES.items() if name in names.split())
    return next((f"from {module} import {name}" for module in homes), "")
