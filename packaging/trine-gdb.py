"""Shows Trine's arrays and shapes in gdb, which finds this script beside the library.

The printers only read memory, at offsets that the library publishes. So they work on a core dump, and cannot
wait for a lock, run pending work or change what fuses. Only `trine-print` runs the program's code.
"""

import math
import os
import struct
from collections.abc import Callable
from typing import Any

import gdb  # type: ignore[import-untyped]

# In the order of trine::DType, with their codes for `struct`.
DTYPES = [
    ("bool", "?"),
    ("int8", "b"),
    ("int16", "h"),
    ("int32", "i"),
    ("int64", "q"),
    ("uint8", "B"),
    ("uint16", "H"),
    ("uint32", "I"),
    ("uint64", "Q"),
    ("float16", "e"),
    ("float32", "f"),
    ("float64", "d"),
    ("complex64", "ff"),
    ("complex128", "dd"),
]
MOST_AXES = 64
INLINE_AXES = 6
EDGE = 3


def read(code: str, address: int) -> tuple[Any, ...]:
    return struct.unpack(code, gdb.selected_inferior().read_memory(address, struct.calcsize(code)))


def number_at(code: str, address: int) -> int:
    return int(read(code, address)[0])


def text_at(address: int) -> str:
    return str(gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string())


def symbol(name: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long) &{name}"))


def fields() -> dict[str, int]:
    found, entry = {}, symbol("trine_debugger_fields")
    while name := number_at("P", entry):
        found[text_at(name)] = read("PN", entry)[1]
        entry += struct.calcsize("PN")
    return found


def device_at(address: int) -> tuple[str, bool]:
    """Its name, and whether gdb can read its arrays."""
    note = number_at("P", symbol("trine_debugger_devices"))
    while note:
        note, device, name, readable = read("PPP?", note)
        if device == address:
            return text_at(name), readable
    raise ValueError("no such device")


def shape_at(address: int) -> tuple[int, ...]:
    size, *inline, spilled = read(f"N{INLINE_AXES}qP", address)
    if size > MOST_AXES or (size > INLINE_AXES and not spilled):
        raise ValueError("too many axes")
    return read(f"{size}q", spilled) if spilled else tuple(inline[:size])


def shortest(value: float, code: str) -> str:
    """With the fewest digits that tell the value from its neighbours in its own precision."""
    for digits in range(1, 18):
        rounded = float(f"{value:.{digits}g}")
        try:
            if struct.unpack(code, struct.pack(code, rounded))[0] == value:
                return repr(rounded)
        except OverflowError:
            continue
    return repr(value)


def element_at(code: str, address: int) -> str:
    if code == "?":
        return "true" if number_at("B", address) else "false"
    parts = [shortest(x, code[0]) if isinstance(x, float) else str(x) for x in read(code, address)]
    return "+".join(parts).replace("+-", "-") + ("j" if len(parts) == 2 else "")


def elements(code: str, first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> str:
    """Past the limit of `set print elements`, it shows only each axis's edges, and at most that many."""
    limit = gdb.parameter("print elements")
    room = limit if isinstance(limit, int) and limit > 0 else math.prod(shape)
    shortened = math.prod(shape) > room

    def nested(address: int, axis: int) -> str:
        nonlocal room
        if axis == len(shape):
            room -= 1
            return element_at(code, address)
        parts, position = [], 0
        while position < shape[axis]:
            if room == 0:
                parts.append("...")
                break
            if shortened and position == EDGE and shape[axis] > 2 * EDGE:
                parts.append("...")
                position = shape[axis] - EDGE
            parts.append(nested(address + position * strides[axis] * struct.calcsize(code), axis + 1))
            position += 1
        return "{" + ", ".join(parts) + "}"

    return nested(first, 0)


def has_failed(storage: int, at: dict[str, int]) -> bool:
    """Whether a check, as of an index, failed in the work that the values come from."""
    begin, end = read("PP", storage + at["storage.faults"])
    records = (number_at("P", entry) for entry in range(begin, end, struct.calcsize("PP")))
    return any(number_at("Q", number_at("P", record + at["record.fault"])) for record in records)


def array_at(address: int) -> str:
    state = number_at("P", address)
    if not state:
        return "<no array>"
    at = fields()
    dtype, code = DTYPES[number_at("B", state + at["state.dtype"])]
    if number_at("B", state + at["state.deferred"]):
        return (
            f"{dtype} (?,) on {device_at(number_at('P', state + at['state.deferred_device']))[0]} = <pending>"
        )
    storage = number_at("P", state + at["state.storage"])
    device, readable = device_at(number_at("P", storage + at["storage.device"]))
    shape, data = shape_at(state + at["state.shape"]), number_at("P", storage + at["storage.data"])
    # A compiled function pins the arrays that it uses, and puts off its writes to them until it returns.
    busy = any(number_at("i", storage + at[f"storage.{x}"]) for x in ("writers", "launches_writing", "pins"))
    if 0 in shape:
        values = "{}"
    elif busy or not data or number_at("P", storage + at["storage.producer"]):
        values = "<pending>"
    elif not readable:
        values = "<in the device's memory>"
    elif has_failed(storage, at):
        values = "<failed>"
    else:
        first = data + number_at("q", state + at["state.offset"])
        values = elements(code, first, shape, shape_at(state + at["state.strides"]))
    return f"{dtype} {shape} on {device} = {values}"


class Printer:
    def __init__(self, describe: Callable[[int], object], address: int) -> None:
        self._describe, self._address = describe, address

    def to_string(self) -> str:
        try:
            return str(self._describe(self._address))
        except (gdb.MemoryError, IndexError, ValueError):
            # gdb also lists the variables that have not been constructed yet, and they hold anything.
            return "<invalid>"


def referent(value: gdb.Value) -> tuple[str | None, int | None]:
    """The name of the value's class, and its address if it is in memory."""
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    return value.type.strip_typedefs().tag, None if value.address is None else int(value.address)


def printer_for(value: gdb.Value) -> Printer | None:
    describers: dict[str | None, Callable[[int], object]] = {
        "trine::Array": array_at,
        "trine::Shape": shape_at,
    }
    try:
        name, address = referent(value)
    except gdb.error:
        return None
    return Printer(describers[name], address) if name in describers and address is not None else None


def is_inside_trine() -> bool:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        if os.path.basename(gdb.solib_name(frame.pc()) or "").startswith("libtrine"):
            return True
        frame = frame.older()
    return False


class PrintCommand(gdb.Command):  # type: ignore[misc]
    """Compute a trine::Array, fetch it from its device, and print it.
    Usage: trine-print EXPRESSION
    This calls into the program, and its other threads run meanwhile."""

    def __init__(self) -> None:
        super().__init__("trine-print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            gdb.write(self.text_of(argument) + "\n")
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None

    @staticmethod
    def text_of(expression: str) -> str:
        name, address = referent(gdb.parse_and_eval(expression))
        if name != "trine::Array" or address is None:
            raise gdb.GdbError(f"{expression} is not a trine::Array in memory")
        if Printer(array_at, address).to_string() == "<invalid>":
            raise gdb.GdbError(f"{expression} has not been constructed")
        if is_inside_trine():
            raise gdb.GdbError("this thread is inside Trine, and may hold its lock: finish that call first")
        if gdb.parameter("scheduler-locking") == "on":
            raise gdb.GdbError("Trine's threads must run for this: set scheduler-locking off")
        call = f"((unsigned long (*)(unsigned long)) trine_debugger_text)({address})"
        return text_at(int(gdb.parse_and_eval(call)))


library = gdb.current_objfile()
(gdb.pretty_printers if library is None else library.pretty_printers).append(printer_for)
PrintCommand()
