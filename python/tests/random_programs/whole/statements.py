"""Writes the program of a seed. Each function adds one statement, or a few that belong together."""

import math

from .expressions import (
    MAKERS,
    PARTS,
    broadcastable,
    elementwise,
    expression,
    formula,
    indices,
    kind,
    number,
    operand,
    operation,
    reduced,
    widened,
)
from .scope import Scope, Variable, is_fixed, may_be_empty, replaced

UPDATES = {"f": "++--", "c": "+-", "i": "++--^", "u": "++--^", "b": "^|&"}
LONG_SHARE = 0.015


def _depth(scope):
    return scope.pick([0, 0, 1, 1, 2])


def _value(scope, shape, dtype):
    """What can be assigned to a view of this shape and dtype."""
    if scope.chance(0.3):
        return f"held({operand(scope, shape, dtype, 0)})"
    other = scope.dtype()
    # A float may be narrowed by the assignment itself.
    return operation(scope, shape, other if kind(other) == kind(dtype) == "f" else dtype, _depth(scope))


def _write_to(scope, base, key, shape, dtype):
    target = f"{base}[{key}]"
    match scope.pick(["assign"] * 4 + ["update"] * 4 + ["itself", "scale", "out"]):
        case "update":
            # A bare name goes through `__iadd__` alone, and a subscript through `__setitem__` too.
            bare = key == "..." and base.isidentifier() and scope.chance(0.8)
            symbol = scope.pick(UPDATES[kind(dtype)])
            scope.emit(f"{base if bare else target} {symbol}= {_value(scope, shape, dtype)}")
        case "itself":
            symbol = scope.pick(UPDATES[kind(dtype)])
            scope.emit(f"{target} = {target} {symbol} {operand(scope, shape, dtype, _depth(scope))}")
        case "scale" if kind(dtype) in "fiu":
            scope.emit(f"{target} *= {'0.75' if kind(dtype) == 'f' else '3'}")
        case "out" if shape and dtype != "bool":
            left, right = expression(scope, shape, dtype, 1), operand(scope, shape, dtype, 0)
            scope.emit(f"xp.{scope.pick(['add', 'subtract'])}({left}, {right}, out={target})")
        case _:
            scope.emit(f"{target} = {_value(scope, shape, dtype)}")


def _result(scope, text, shape, dtype):
    return scope.bind(text, shape, dtype, writable=bool(shape))


# Writes


def write(scope):
    variable = scope.array()
    shape = scope.part_of(variable.shape)
    view = (
        scope.cut(variable, shape) if scope.chance(0.8) else scope.view(shape, variable.dtype, writable=True)
    )
    _write_to(scope, *view, shape, variable.dtype)


def shift(scope):
    """Both sides are views of one array."""
    variable = scope.array()
    shape = scope.part_of(variable.shape)
    target, source = ("{}[{}]".format(*scope.cut(variable, shape)) for _ in range(2))
    scope.emit(f"{target} {scope.pick(['', UPDATES[kind(variable.dtype)][0]])}= held({source})")


def elements(scope):
    variable = scope.array()
    for _ in range(scope.between(1, 3)):
        _write_to(scope, *scope.cut(variable, ()), (), variable.dtype)


def boundaries(scope, variable=None):
    variable = variable or scope.array()
    for axis in scope.rng.sample(range(len(variable.shape)), len(variable.shape)):
        face = f"{variable.name}[{':, ' * axis}{{}}]".format
        for edge, inside, opposite in [(0, 1, -2), (-1, -2, 1)]:
            if variable.shape[axis] > 1 and scope.chance(0.6):
                scope.emit(f"{face(edge)} = held({face(scope.pick([inside, inside, opposite]))})")
            elif scope.chance(0.8):
                scope.emit(f"{face(edge)} = {_value(scope, replaced(variable.shape, axis), variable.dtype)}")


def stencil(scope):
    """In place, from a copy, or into a copy that then takes the array's name."""
    variable = scope.array()
    if variable.dtype == "bool":
        return
    source = target = variable
    style = scope.pick(["in place", "from a copy", "into a copy"])
    if style != "in place":
        copy = scope.bind(f"{variable.name}.copy()", variable.shape, variable.dtype, row_major=True)
        source, target = (copy, variable) if style == "from a copy" else (variable, copy)
    inner = tuple("1:-1" if n > 2 else ":" for n in variable.shape)
    keys = [
        replaced(inner, axis, side) for axis, key in enumerate(inner) if key != ":" for side in ("2:", ":-2")
    ]
    total = " + ".join(f"{source.name}[{', '.join(key)}]" for key in keys or [inner, inner])
    scale = f" / {max(len(keys), 2)}" if kind(variable.dtype) == "f" else ""
    scope.emit(f"{target.name}[{', '.join(inner)}] = ({total}){scale}")
    if scope.chance(0.5):
        boundaries(scope, target)
    if style == "into a copy":
        scope.emit(f"{variable.name} = {copy.name}")
    if style != "in place" and scope.chance(0.6):
        scope.drop(copy)


def same_points(scope):
    """A run of statements that one pass could do, but for the few that look at other points."""
    variable = scope.array()
    shape, dtype = scope.part_of(variable.shape) or variable.shape, variable.dtype
    scope.usual_windows, variety, scope.variety = {}, scope.variety, scope.variety / 4
    for _ in range(scope.between(2, 5)):
        dtype = dtype if scope.chance(0.8) else scope.dtype()
        if scope.chance(0.25):
            _result(scope, elementwise(scope, shape, dtype, 1), shape, dtype)
        else:
            _write_to(scope, *scope.view(shape, dtype, writable=True), shape, dtype)
    if dtype != "bool":
        for _ in range(scope.pick([0, 1, 1, 1, 2])):
            _result(scope, reduced(scope, expression(scope, shape, dtype, 1), shape, dtype), (), dtype)
    scope.usual_windows, scope.variety = None, variety


def along_rows(scope):
    """Reductions that are spread over their own input again, as in a softmax."""
    variable = scope.array()
    shape, dtype = variable.shape, variable.dtype
    if dtype == "bool":
        return
    options = f"axis={scope.pick([-1, -1, 0])}, keepdims=True"
    rows = variable.name
    if kind(dtype) == "f" and scope.chance(0.5):
        rows = _result(scope, f"xp.exp({rows} - {rows}.max({options}))", shape, dtype).name
        symbol, totals = "/", f"xp.sum({rows}, {options})"
    else:
        symbol, totals = "-", reduced(scope, rows, shape, dtype, options)
    if scope.chance(0.5):
        scope.emit(f"{rows} {symbol}= {totals}")
    else:
        scope.emit("{}[{}] = ".format(*scope.view(shape, dtype, writable=True)) + f"{rows} {symbol} {totals}")


def scatter(scope):
    variable = scope.array()
    axis = scope.between(0, len(variable.shape) - 1)
    extent, dtype = variable.shape[axis], variable.dtype
    count = scope.pick([1, 3, extent, (extent + 1) // 2])
    picks, shape = indices(scope, extent, count), replaced(variable.shape, axis, count)
    if axis == 0 and kind(dtype) in "iu" and scope.chance(0.4):
        scope.emit(f"xp.add.at({variable.name}, {picks}, held({expression(scope, shape, dtype, 1)}))")
    else:
        symbol = scope.pick(["", "", UPDATES[kind(dtype)][0]])
        scope.emit(f"{variable.name}[{':, ' * axis}{picks}] {symbol}= {_value(scope, shape, dtype)}")


def launch_kernel(scope):
    dtype = scope.pick([dtype for dtype in scope.dtypes if dtype in ("float64", "int32")] or [None])
    if dtype:
        shape = (max(scope.shape),)
        target = "{}[{}]".format(*scope.view(shape, dtype, writable=True))
        scope.emit(f"kernels.differences({shape[0] - 1}, {expression(scope, shape, dtype, 1)}, {target})")


# Masks


def _selection(scope, mask, shape, dtype, depth, usual):
    """An elementwise formula of arrays of this shape, each subscripted by the mask."""
    if depth == 0:
        return scope.pick([*usual, f"{expression(scope, shape, dtype, scope.pick([0, 0, 1]))}[{mask}]"])

    def part():
        return _selection(scope, mask, shape, dtype, scope.between(0, depth - 1), usual)

    def other():
        return scope.pick([part, part, lambda: number(scope, dtype), lambda: scope.leaf((), dtype)])()

    def condition():
        return f"({part()}{'.real' * (kind(dtype) == 'c')} > 0)"

    return formula(scope, dtype, {"X": part, "A": part, "Y": other, "C": condition})


def _masked_reduction(scope, mask, shape, dtype):
    source = expression(scope, shape, dtype, 1)
    if kind(dtype) in "iu":
        return widened(f"{source}[{mask}].sum()", dtype)
    # A masked sum may add in another order than the compacted one, so the terms are whole and small.
    terms = f"xp.floor(xp.clip({source} * 8, -64, 64))[{mask}]"
    return f"xp.nan_to_num(xp.{scope.pick(['sum', 'mean'])}({terms}) / 64)"


def masked(scope):
    variable = scope.array()
    dtype, shape = variable.dtype, scope.part_of(variable.shape) or variable.shape
    if dtype == "bool":
        return
    base, key = scope.cut(variable, shape)
    target = base if key == "..." else f"{base}[{key}]"
    covered = shape if scope.chance(0.85) else shape[:1]
    mask = elementwise(scope, covered, "bool", scope.pick([0, 0, 1]))
    if scope.chance(0.15):
        scope.emit(f"{target}[{mask}] = {scope.pick([number(scope, dtype), f'{target}[{mask}] + 1'])}")
        return
    # Neither name is among the variables, so other statements leave the selection's length alone.
    name, saved = scope.new_name("k"), scope.new_name("t")
    scope.emit(f"{name} = {mask}")
    usual = [f"{target}[{name}]"]
    if scope.chance(0.4):
        scope.emit(f"{saved} = {_selection(scope, name, shape, dtype, scope.between(0, 1), usual)}")
        usual.append(saved)
        scope.pick([write, shift, elements])(scope)
    for _ in range(scope.between(1, 3)):
        match scope.pick(["assign", "assign", "update", "fill", "reduce"]):
            case "reduce" if kind(dtype) != "c":
                _result(scope, _masked_reduction(scope, name, shape, dtype), (), dtype)
            case "fill":
                fill = broadcastable(scope, shape[len(covered) :], dtype, 1)
                scope.emit(f"{target}[{name}] = {scope.pick([number(scope, dtype), f'held({fill})'])}")
            case style:
                value = _selection(scope, name, shape, dtype, scope.between(0, 2), usual)
                scope.emit(f"{target}[{name}] {'-' * (style == 'update')}= {value}")
    if scope.chance(0.3):
        scope.emit(f"{name} ^= {elementwise(scope, covered, 'bool', 0)}")
        if scope.chance(0.5):
            scope.emit(f"{target}[{name}] += 1")
    if saved in usual:
        scope.emit(
            scope.pick([f"kept.append({saved})", f"del {saved}", f"{saved} += 1; kept.append({saved})"])
        )
    if scope.chance(0.5):
        scope.emit(f"del {name}")
    elif scope.chance(0.5):
        scope.variables.append(Variable(name, covered, "bool"))


# Names


def compute(scope):
    shape, dtype = scope.part_of(scope.shape), scope.dtype()
    _result(scope, operation(scope, shape, dtype, _depth(scope)), shape, dtype)


def accumulate(scope):
    """Reductions that outlive their statement, in a list or in a running total."""
    totals = [v for v in scope.variables if not v.shape and v.dtype != "bool"]
    if totals and scope.chance(0.5):
        total = scope.pick(totals)
        scope.emit(f"{total.name} += {operation(scope, (), total.dtype, 1)}")
    else:
        variable = scope.array()
        if variable.dtype != "bool":
            scope.emit(f"kept.append({reduced(scope, variable.name, variable.shape, variable.dtype)})")


def rebind(scope):
    variable = scope.array()
    variable.row_major = False
    scope.emit(f"{variable.name} = {operation(scope, variable.shape, variable.dtype, _depth(scope))}")


def swap(scope):
    one = scope.array()
    alike = [v for v in scope.variables if (v.shape, v.dtype, v.writable) == (one.shape, one.dtype, True)]
    other = scope.pick(alike)
    one.row_major = other.row_major = False
    if other is not one:
        scope.emit(f"{one.name}, {other.name} = {other.name}, {one.name}")


def copy(scope):
    variable = scope.array()
    shape = scope.pick([variable.shape, scope.part_of(variable.shape) or variable.shape])
    base, key = scope.cut(variable, shape)
    source = base if key == "..." else f"{base}[{key}]"
    made = scope.bind(f"{source}.copy()", shape, variable.dtype, row_major=True)
    if scope.chance(0.6):
        _write_to(scope, *scope.cut(scope.pick([variable, made]), shape), shape, variable.dtype)
    if scope.chance(0.4):
        scope.drop(scope.pick([variable, made]))


def create(scope):
    dtype = scope.dtype()
    text = scope.pick(["xp.zeros({}, dtype='{}')", "xp.ones({}, dtype='{}')", "xp.full({}, 3, dtype='{}')"])
    made = scope.bind(text.format(scope.shape, dtype), scope.shape, dtype, row_major=True)
    shape = scope.part_of(scope.shape)
    _write_to(scope, *scope.cut(made, shape), shape, dtype)


def name_a_view(scope):
    variable = scope.array()
    name, shape, dtype = variable.name, variable.shape, variable.dtype
    match scope.pick(
        ["slice", "slice", "slice", "transpose", "reshape", "reshape", "part", "part", "repeat"]
    ):
        # A later statement of a loop may bind the name to an array of another order.
        case "reshape" if variable.row_major and not scope.iterations:
            other = scope.pick([(math.prod(shape),), shape[::-1]])
            scope.bind(f"{name}.reshape({other})", other, dtype, row_major=True)
        case "transpose":
            scope.bind(f"{name}.T", shape[::-1], dtype)
        case "part" if dtype in PARTS:
            scope.bind(f"{name}.{scope.pick(['real', 'imag'])}", shape, PARTS[dtype])
        case "repeat":
            scope.bind(f"xp.broadcast_to({name}[:1], {shape})", shape, dtype, writable=False)
        case _:
            part = scope.part_of(shape)
            base, key = scope.cut(variable, part)
            scope.bind(f"{base}[{key}{'' if part else ', ...'}]", part, dtype)
    if scope.chance(0.25):
        scope.drop(variable)


def drop(scope):
    if len(scope.variables) > 2:
        scope.drop(scope.pick(scope.variables))


# Statements that look at values, or only change when work runs


def observe(scope):
    variable = scope.array()
    several = ", ".join(scope.pick(scope.variables).name for _ in range(scope.pick([1, 1, 2, 3, 5])))
    part = "{}[{}]".format(*scope.cut(variable, scope.part_of(variable.shape)))
    element = "{}[{}].item()".format(*scope.cut(variable, ()))
    one = scope.pick(scope.variables).name
    line = scope.pick(
        [
            f"read({one})",
            f"read({part})",
            f"read({element})",
            "xp.synchronize()",
            *[f"xp.eval({several})"] * 2,
        ]
    )
    rarely = scope.iterations and scope.chance(0.6)
    scope.emit(f"if i % {scope.between(2, max(scope.iterations, 2))} == 1: {line}" if rarely else line)


def share_memory(scope):
    """NumPy reads and writes an array's memory between Trine's statements."""
    name = scope.new_name("h")
    if scope.chance(0.7):
        variable = scope.array()
        scope.emit(f"{name} = share({variable.name})")
    else:
        dtype = scope.dtype()
        scope.emit(f"{name} = outside({scope.recipe(scope.shape, dtype)})")
        variable = scope.bind(f"borrow({name})", scope.shape, dtype)
    for _ in range(scope.between(1, 3)):
        scope.pick([write, shift, compute, copy, accumulate, same_points])(scope)
        key = scope.subscript(variable.shape, scope.part_of(variable.shape))
        scope.emit(scope.pick([f"read({name})", f"{name}[{key}] = {number(scope, variable.dtype)}"]))
    if scope.chance(0.7):
        scope.emit(f"del {name}")


def loop(scope, iterations=None):
    if scope.iterations:
        return
    iterations = iterations or scope.pick([2, 2, 3, 3, 4, 6, 11])
    scope.emit(f"for i in range({iterations}):")
    scope.iterations, scope.outer, start = iterations, list(scope.variables), len(scope.lines)
    # A long loop has to fill the queue, so it has some length, and mostly nothing that waits.
    is_long = iterations > 50
    silent = [observe, share_memory, launch_kernel] if is_long and scope.chance(0.8) else []
    wanted = 5 if is_long else scope.between(1, 4)
    while len(scope.lines) < start + wanted:
        if (statement := _statement(scope)) not in silent:
            statement(scope)
    scope.iterations = 0
    scope.variables = [v for v in scope.variables if is_fixed(*v.shape) and not may_be_empty(v.shape)]


WEIGHTS = {
    write: 14,
    shift: 4,
    elements: 2,
    boundaries: 2,
    stencil: 4,
    same_points: 8,
    along_rows: 2,
    scatter: 3,
    launch_kernel: 1,
    masked: 5,
    compute: 8,
    accumulate: 4,
    rebind: 4,
    swap: 2,
    copy: 4,
    create: 2,
    name_a_view: 6,
    drop: 5,
    observe: 6,
    share_memory: 1,
    loop: 9,
}


def _statement(scope):
    return scope.rng.choices(list(WEIGHTS), scope.weights)[0]


def generate(seed, shares_memory=True):
    scope = Scope(seed)
    # Each program favours some statements and operations, which brings them together more often.
    scope.weights = [weight * scope.pick([0.2, 1, 1, 3]) for weight in WEIGHTS.values()]
    scope.weights[list(WEIGHTS).index(share_memory)] *= shares_memory
    scope.makers = [scope.pick(MAKERS) for _ in range(4)]
    scope.variety = scope.pick([0.05, 0.2, 0.5])
    for _ in range(scope.between(1, 3)):
        scope.given(scope.shape, scope.dtype())
    length, has_long_loop = scope.between(3, 14), scope.chance(LONG_SHARE)
    while len(scope.lines) < length:
        _statement(scope)(scope)
        if has_long_loop:
            loop(scope, scope.between(80, 140))
            has_long_loop = False
    # A few results stay unread, and the order of the reads decides what is still pending at each.
    reads = [f"read({v.name})" for v in scope.variables if scope.chance(0.9)]
    reads += ["read(*kept)"] * any("kept" in line for line in scope.lines)
    scope.rng.shuffle(reads)
    return "\n".join([f"# Seed {seed}", *scope.inputs, *scope.lines, *reads]) + "\n"
