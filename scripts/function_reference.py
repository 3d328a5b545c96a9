"""Usage: python3 scripts/function_reference.py > docs/functions.md

Prints the function reference, from the function table in build/weir.
"""

import itertools
import operator
from typing import Any

from harness import Weir

HEAD = """# Function reference

<!-- Generated from the function table by scripts/function_reference.py. Change that, and run it. -->

`weir functions WORD` searches the same. Names are in any letter case, and a function gives NULL for a NULL argument
unless its line says otherwise. [SQL](sql.md#expressions) has the rules for types, and
[Flink compatibility](flink-compatibility.md#expressions) the differences.
"""


def function_row(function: dict[str, Any]) -> str:
    cells = [f"`{function['usage']}`", function["doc"].replace("*", "\\*").replace("<", "\\<")]
    if function["alias"]:
        cells[1] += f" Also written `{function['alias']}`."
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def reference(weir: Weir) -> str:
    functions = weir.call("functions", "--output", "json").json_lines()
    text = HEAD
    for section, rows in itertools.groupby(functions, key=operator.itemgetter("section")):
        text += f"\n## {section}\n\n| usage | gives |\n| --- | --- |\n" + "".join(map(function_row, rows))
    return text


if __name__ == "__main__":
    with Weir() as launcher:
        print(reference(launcher), end="")
