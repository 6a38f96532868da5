"""Runs the component under wasmtime-py, with no other part of linquant.

    linquant component linquant.wasm
    python bare_component.py linquant.wasm

It shows what any host needs to do. For real work in Python use the `linquant` package, which
moves arrays in and out of the sandbox far faster.
"""

import array
import sys
from typing import Any

from wasmtime import Engine, Store
from wasmtime.component import Component, Linker, Record, Variant

engine = Engine()
store = Store(engine)
# The component imports nothing, so the linker stays empty.
instance = Linker(engine).instantiate(store, Component.from_file(engine, sys.argv[1]))
arrays = instance.get_export_index(store, "linquant:codec/arrays@1.0.0")


def call(name: str, *arguments: object) -> Any:
    index = instance.get_export_index(store, name, arrays)
    function = instance.get_func(store, index) if index else None
    if function is None:
        raise SystemExit(f"{sys.argv[1]} does not export linquant's {name}")
    result = function(store, *arguments)
    # wasmtime-py tags a result only where its two cases have the same Python type.
    value: Any = result.payload if isinstance(result, Variant) else result
    if hasattr(value, "message"):
        raise SystemExit(f"{value.kind}: {value.message}")
    return value


def record(**fields: object) -> Record:
    result = Record()
    for name, value in fields.items():
        setattr(result, name.replace("_", "-"), value)
    return result


values = array.array("f", [280.0, 281.3, 282.7, 283.1, 284.9, 285.2])
array_type = record(element="float32", shape=[2, 3])

stream = call("encode", '{"abs_error": 0.25}', record(array_type=array_type, data=values.tobytes()))
decoded = call("decode", stream, record(config=None, expected=None), None)

print(stream.hex())
print(array.array("f", decoded.data).tolist())
