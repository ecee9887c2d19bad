"""Answer requests from nightjar about Python sources, without running them."""

import ast
import json
import sys
import warnings
from pathlib import Path

from checks import find_faults
from mutants import mutants, poisoned
from names import missing_names
from outline import answers, outline


def describe(source: str) -> dict[str, object]:
    try:
        tree = ast.parse(source)
        compile(tree, "<source>", "exec", dont_inherit=True)
        return {
            "statements": outline(tree.body),
            "faults": find_faults(tree, source),
            "missing": missing_names(tree, source),
            "answers": answers(tree),
        }
    except SyntaxError as error:
        return {"error": error.msg, "error_line": error.lineno or 1}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"error": str(error) or "too deeply nested", "error_line": 1}


def answer(line: bytes) -> bytes:
    request = json.loads(line)
    reply: object
    if "parse" in request:
        reply = [describe(source) for source in request["parse"]]
    elif "mutate" in request:
        reply = mutants(request["mutate"], request["names"])
    elif "poison" in request:
        reply = poisoned(request["poison"], request["name"])
    else:
        reply = sorted(sys.stdlib_module_names)
    return json.dumps(reply).encode() + b"\n"


def main() -> None:
    """Answer a file into another, or each line on the socket with a descriptor."""
    warnings.simplefilter("ignore")
    if len(sys.argv) == 3:
        Path(sys.argv[2]).write_bytes(answer(Path(sys.argv[1]).read_bytes()))
        return
    socket = int(sys.argv[1])
    with open(socket, "rb") as requests, open(socket, "wb", closefd=False) as replies:
        for line in requests:
            replies.write(answer(line))
            replies.flush()


if __name__ == "__main__":
    main()
