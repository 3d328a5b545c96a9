"""Usage: python3 scripts/connector_reference.py > docs/connectors.md

Prints the connector reference, from the option tables in build/weir.
"""

import json
from typing import Any

from harness import Weir

HEAD = """# Connector reference

<!-- Generated from the option tables by scripts/connector_reference.py. Change those, and run it. -->

`weir connectors NAME` prints the same. For how they work, see [jdbc and gbase8c](jdbc.md), [mysql-cdc](mysql-cdc.md),
[filesystem](filesystem.md), and [datagen, print and blackhole](test-connectors.md).
"""


def option_row(option: dict[str, Any]) -> str:
    key = f"`{option['key']}`" + (f" (or `{option['old_key']}`)" if option["old_key"] else "")
    kind = ", ".join(f"`{choice}`" for choice in option["choices"].split("|")) if option["choices"] else option["type"]
    default = "required" if option["required"] else f"`{option['default']}`" if option["default"] else ""
    meaning = option["doc"].replace("|", "\\|").replace("*", "\\*")
    return f"| {key} | {kind} | {default} | {meaning} |\n"


def reference(weir: Weir) -> str:
    connectors = json.loads(weir.call("connectors", "--output", "json").stdout)
    text = HEAD
    for connector in connectors:
        text += f"\n## {connector['name']}\n\n{connector['doc']}\n\n"
        last = next(other for other in reversed(connectors) if other["options"] == connector["options"])
        if last is not connector and last["guarantees"] == connector["guarantees"]:
            text += f"Its guarantees and options are those of [{last['name']}](#{last['name']}).\n"
            continue
        text += f"**Guarantees.** {connector['guarantees']}\n\n"
        text += "| option | type | default | meaning |\n| --- | --- | --- | --- |\n"
        text += "".join(map(option_row, connector["options"]))
    return text


if __name__ == "__main__":
    with Weir() as launcher:
        print(reference(launcher), end="")
