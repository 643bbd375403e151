"""Writes the program of a seed. Each function adds one kind of step, after any inputs that it needs."""

import math
from contextlib import suppress

import numpy as np
from oracle import DTYPES, quietly

from .pool import Pool, Unsuitable, require
from .reference import ANALYTIC
from .steps import mentioned

# The kinds of dtype that operations take.
ANY, ORDERED, NUMBERS, REALS, BITS = "biufc", "biuf", "iufc", "iuf", "biu"


def _table(groups):
    return [(form, kinds) for kinds, forms in groups for form in forms]


def _calls(names, arguments):
    return [f"xp.{name}({arguments})" for name in names.split()]


UNARY = _table(
    [
        (ANY, [*_calls("abs isnan isinf isfinite logical_not copy", "{0}")]),
        (NUMBERS, ["-{0}", "+{0}", *_calls("conj round", "{0}")]),
        (REALS, _calls("floor ceil trunc sign square", "{0}")),
        (BITS, ["~{0}"]),
        ("fc", _calls("sqrt nan_to_num", "{0}")),
        # The sign of a NaN is not specified.
        ("f", ["xp.reciprocal({0})", "xp.signbit({0}) & ({0} == {0})"]),
    ]
)
INEXACT = _table([(ORDERED, _calls(ANALYTIC, "{0}")), ("c", _calls("exp log sin cos tanh", "{0}"))])
BINARY = _table(
    [
        (ANY, ["{0} + {1}", "{0} - {1}", *_calls("multiply divide", "{0}, {1}")] * 4),
        (ANY, ["{0} == {1}", "{0} != {1}", *_calls("logical_and logical_or logical_xor", "{0}, {1}")]),
        (ORDERED, ["{0} * {1}", "{0} < {1}", "{0} >= {1}", "{0} % {1}"]),
        (ORDERED, _calls("minimum maximum floor_divide", "{0}, {1}")),
        (BITS, ["{0} & {1}", "{0} | {1}", "{0} ^ {1}", "{0} << {1}", "{0} >> {1}"]),
        ("f", [*_calls("pow hypot atan2", "{0}, {1}"), "xp.copysign({0}, xp.nan_to_num({1}))"]),
    ]
)
# Writes are exact, since what they change is compared through every view.
UPDATES = _table(
    [
        (ANY, ["+", "-"] * 3),
        (ORDERED, ["*", "*", "%"]),
        ("f", ["/"]),
        (BITS, ["&", "|", "^", "<<", ">>", "//"]),
    ]
)
REDUCTIONS = _table(
    [
        (ANY, ["sum", "sum", "sum", "mean", "prod", "var", "std", "any", "all", "count_nonzero"]),
        (ORDERED, ["min", "max", "argmin", "argmax"]),
    ]
)
SCANS = _table([(ANY, ["cumsum", "cumsum", "cumprod"]), (ORDERED, ["cumulative_min", "cumulative_max"])])


def _cast(pool, name, dtype):
    """Complex numbers do not convert to real ones."""
    drops_a_part = pool[name].dtype.kind == "c" and np.dtype(dtype).kind not in "bc"
    return f"xp.astype({name}{'.real' if drops_a_part else ''}, '{dtype}')"


def _assignable(pool, shape, dtype):
    name = pool.partner(shape)
    direct = pool[name].dtype.kind in BITS or np.can_cast(pool[name].dtype, dtype, "same_kind")
    return pool.pick(["0", "1", *[f"held({name})" if direct else _cast(pool, name, dtype)] * 8])


def _condition(pool, shape):
    name = pool.partner(shape, ORDERED)
    return name if pool[name].dtype == bool else f"{name} {pool.pick(['>', '<='])} {pool.pick('01')}"


def _mask(pool, name):
    shape = pool[name].shape[: pool.rng.randint(1, max(pool[name].ndim, 1))]
    return f"xp.broadcast_to({_condition(pool, shape)}, {shape})"


def _picking_key(pool, name):
    """A subscript with index arrays, and the shape that it selects."""
    shape = pool[name].shape
    axis = pool.axis(name) % len(shape)
    indices, count = pool.indices(shape[axis])
    require(count * math.prod(shape) <= pool.largest * shape[axis])
    key = [":"] * axis + [f"held({indices})"]
    if axis + 1 < len(shape) and pool.chance(0.3):
        key += [":"] * pool.rng.randrange(len(shape) - axis - 1)
        picked = pool.shape_of(indices)
        key.append(f"held({pool.indices(shape[len(key)], picked)[0]})")
    key = ", ".join(key)
    return key, pool.shape_of(f"{name}[{key}]")


# Steps that make an array


def create(pool):
    shape, dtype = pool.shape, pool.pick(pool.dtypes)
    match pool.pick(["given", "given", "transposed", "full", "range"]):
        case "given":
            pool.given(shape if pool.large or pool.chance(0.8) else pool.small_shape())
        case "transposed":
            pool.make(f"{pool.given(shape[::-1])}.T")
        case "full":
            pool.make(f"xp.full({shape}, {pool.pick('013')}, dtype='{dtype}')")
        case "range":
            pool.make(f"xp.reshape(xp.arange({math.prod(shape)}), {shape})")


def view(pool):
    name = pool.array()
    x, read_only = pool[name], name in pool.read_only
    match pool.pick(["slice"] * 4 + ["permute", "reshape"] * 2 + ["index", "flip", "new", "repeat", "part"]):
        case "slice":
            expression = f"{name}[{pool.region(x.shape, pool.part_of(x.shape))}]"
        case "permute":
            expression = f"xp.permute_dims({name}, {tuple(pool.rng.sample(range(x.ndim), x.ndim))})"
        case "reshape":
            shapes = [(x.size,), x.shape[::-1], (*x.shape[:-2], math.prod(x.shape[-2:])), (1, *x.shape)]
            shapes += [(n, x.size // n) for n in (2, 3, 5) if x.size % n == 0]
            expression = f"xp.reshape({name}, {pool.pick(shapes)})"
        case "index":
            axis = pool.axis(name) % x.ndim
            require(x.shape[axis])
            place = pool.rng.randrange(-x.shape[axis], x.shape[axis])
            expression = f"{name}[{':, ' * axis}{place}{pool.pick(['', ', ...'])}]"
        case "flip":
            expression = f"xp.flip({name}, axis={pool.axis(name)})"
        case "new":
            require(x.ndim < 5)
            expression = f"xp.expand_dims({name}, axis={pool.rng.randint(0, x.ndim)})"
        case "repeat":
            require(x.ndim < 5)
            shape = (*pool.pick([(), (2,)]), *(pool.pick([1, 3]) if n == 1 else n for n in x.shape))
            expression, read_only = f"xp.broadcast_to({name}, {shape})", True
        case "part" if x.dtype.kind == "c":
            expression = f"{name}.{pool.pick(['real', 'imag'])}"
        case "part":
            expression, read_only = f"xp.diagonal({name})", True
    result = pool.make(expression)
    if read_only:
        pool.read_only.add(result)


def unary(pool):
    form, kinds = pool.pick(pool.pick([UNARY, INEXACT]))
    pool.make(form.format(pool.array(kinds)))


def binary(pool):
    form, kinds = pool.pick(BINARY)
    name = pool.array(kinds)
    operands = [name, pool.operand(pool[name].shape, kinds, may_grow=True)]
    pool.make(form.format(*pool.rng.sample(operands, 2)))


def choose(pool):
    name = pool.array()
    shape = pool[name].shape
    if pool[name].dtype.kind in REALS and pool.chance(0.25):
        low, high = (pool.partner(shape, dtype=pool[name].dtype) for _ in range(2))
        pool.make(f"xp.clip({name}, {low}, {high})")
    else:
        pool.make(f"xp.where({_condition(pool, shape)}, {name}, {pool.operand(shape)})")


def cast(pool):
    pool.make(_cast(pool, pool.array(), pool.pick(pool.pick([DTYPES, pool.dtypes]))))


def chain(pool):
    """Now and then longer, or with more operands, than one launch may be."""
    name = pool.array(REALS)
    shape, dtype, text = pool[name].shape, pool[name].dtype, name
    for _ in range(pool.pick([2, 3, 5] if pool.large else [2, 3, 3, 5, 5, 10, 10, 40, 140])):
        other = pool.pick(["1", "3", f"{name}[{pool.region(shape, shape)}]", None])
        text = f"({text} {pool.pick('++--*')} {other or pool.partner(shape, dtype=dtype)})"
    pool.make(text)


def reduce(pool):
    function, kinds = pool.pick(REDUCTIONS)
    name = pool.array(kinds)
    axes = [None, pool.axis(name), pool.axis(name)] if pool[name].ndim else [None]
    if not function.startswith("arg"):
        axes.append(tuple(axis for axis in range(pool[name].ndim) if pool.chance(0.6)))
    pool.make(f"xp.{function}({name}, axis={pool.pick(axes)}, keepdims={pool.chance(0.5)})")


def along_rows(pool):
    """Reductions that are spread over their own input again, as in a softmax."""
    name = pool.array(REALS)
    axis = pool.pick([-1, -1, pool.axis(name)])
    for _ in range(pool.pick([1, 2, 3, 5])):
        function = pool.pick(["sum", "max", "min", "mean"])
        total = pool.make(f"xp.{function}({name}, axis={axis}, keepdims=True)", usable=False)
        name = pool.make(f"{name} {pool.pick('+-*')} {total}", usable=pool.chance(0.5))


def scan(pool):
    function, kinds = pool.pick(SCANS)
    name = pool.array(kinds)
    pool.make(f"xp.{function}({name}, axis={pool.axis(name)})")


def sort(pool):
    name = pool.array()
    if pool[name].dtype.kind in ORDERED and pool.chance(0.25):
        wanted = pool.array(suits=lambda x: x.dtype == pool[name].dtype)
        side = pool.pick(["left", "right"])
        pool.make(f"xp.searchsorted(xp.sort(xp.ravel({name})), {wanted}, side='{side}')")
    else:
        pool.make(f"xp.{pool.pick(['sort', 'argsort'])}({name}, axis={pool.axis(name)}, stable=True)")


def gather(pool):
    name = pool.array()
    shape, axis = pool[name].shape, pool.axis(name)
    match pool.pick(["subscript", "subscript", "take", "along", "mask"]):
        case "subscript":
            pool.make(f"{name}[{_picking_key(pool, name)[0]}]")
        case "take":
            indices, count = pool.indices(shape[axis])
            require(count * math.prod(shape) <= pool.largest * shape[axis])
            pool.make(f"xp.take({name}, {indices}, axis={axis})")
        case "along":
            indices = f"xp.broadcast_to({pool.indices(shape[axis], shape)[0]}, {shape})"
            pool.make(f"xp.take_along_axis({name}, {indices}, axis={axis})")
        case "mask":
            # Its shape depends on values, so no later step can rely on it.
            pool.make(f"{name}[{_mask(pool, name)}]", usable=False)


def rearrange(pool):
    name = pool.array()
    shape, axis = pool[name].shape, pool.axis(name)
    match pool.pick(["concat", "stack", "roll", "repeat", "tril"]):
        case "concat" | "stack" as function:
            require(len(shape) < 5)
            other = f"xp.broadcast_to({pool.partner(shape)}, {shape})"
            pool.make(f"xp.{function}([{name}, {other}], axis={axis})")
        case "roll":
            pool.make(f"xp.roll({name}, {pool.rng.randint(-9, 9)}, axis={axis})")
        case "repeat":
            pool.make(f"xp.repeat({name}, 2, axis={axis})")
        case "tril":
            require(len(shape) > 1)
            pool.make(f"xp.tril({name}, k={pool.rng.randint(-2, 2)})")


def call_function(pool):
    name = pool.array(REALS)
    x = pool[name]
    match pool.pick(["blend", "blend", "pair", "bits", "totals", "rises"]):
        case "blend":
            pool.make(f"kernels.blend({name}, {pool.partner(x.shape, dtype=x.dtype, may_grow=True)})")
        case "pair":
            pool.make(
                f"kernels.sum_and_difference({name}, {pool.partner(x.shape, REALS)})[{pool.pick('01')}]"
            )
        case "bits":
            pool.make(f"kernels.count_low_bits({pool.array('iu')})")
        case "totals":
            require(x.ndim == 2 and 0 < x.shape[1] < 600)
            pool.make(f"kernels.alternating_totals({len(x)}, {name})")
        case "rises":
            pool.make(f"kernels.count_rises(xp.ravel({name}))")


# Steps that write


def write(pool):
    symbol, kinds = pool.pick(UPDATES)
    name = pool.array(kinds, writable=True)
    shape, dtype = pool[name].shape, pool[name].dtype
    part = shape if pool.chance(0.4) else pool.part_of(shape)
    target = f"{name}[{'...' if part == shape and pool.chance(0.7) else pool.region(shape, part)}]"
    overlapping = f"{name}[{pool.region(shape, part)}]"
    if part == part[::-1] and pool.chance(0.5):
        overlapping += ".T"
    match pool.pick(["assign", "assign", "shift", "expression", "update", "update", "overlap", "out"]):
        case "assign":
            pool.do(f"{target} = {_assignable(pool, part, dtype)}")
        case "shift":
            pool.do(f"{target} = held({overlapping})")
        case "expression":
            first = pool.pick([target, overlapping])
            pool.do(f"{target} = {first} {symbol} {pool.partner(part, dtype=dtype)}")
        case "update":
            target = name if part == shape != () and pool.chance(0.5) else target
            pool.do(f"{target} {symbol}= held({pool.operand(part, kinds)})")
        case "overlap":
            pool.do(f"{target} {symbol}= held({overlapping})")
        case "out":
            function = pool.pick(["add", "subtract"])
            pool.do(f"xp.{function}(held({overlapping}), held({pool.operand(part)}), out={target})")


def scatter(pool):
    name = pool.array(writable=True, suits=lambda x: x.ndim)
    dtype = pool[name].dtype
    match pool.pick(["assign", "assign", "update", "mask", "add", "add"]):
        case "assign":
            key, shape = _picking_key(pool, name)
            pool.do(f"{name}[{key}] = {_assignable(pool, shape, dtype)}")
        case "update":
            key, shape = _picking_key(pool, name)
            pool.do(f"{name}[{key}] += {pool.partner(shape, dtype=dtype)}")
        case "mask":
            pool.do(f"{name}[held({_mask(pool, name)})] = {_assignable(pool, (), dtype)}")
        case "add":
            require(dtype != "float16")
            # Floats are added in any order, so both sides have to be whole.
            inexact = dtype.kind in "fc"
            name = pool.given(pool[name].shape, dtype, "whole") if inexact else name
            indices, count = pool.indices(len(pool[name]))
            require(count * pool[name].size <= pool.largest * len(pool[name]))
            shape = pool.shape_of(f"{name}[{indices}]")
            added = pool.given(shape, dtype, "whole") if inexact else pool.partner(shape, dtype=dtype)
            pool.do(f"xp.add.at({name}, {indices}, xp.broadcast_to(held({added}), {shape}))")


def launch_kernel(pool):
    name = pool.array(REALS, lambda x: x.ndim and x.size, writable=True)
    x = pool[name]
    line = f"{name}[{', '.join(':' if n == np.argmax(x.shape) else '0' for n in range(x.ndim))}]"
    match pool.pick(["differences", "transpose", "tally"]):
        case "differences":
            source = pool.pick([line, f"{line}[::-1]", None])
            source = (
                source or f"xp.broadcast_to({pool.partner((max(x.shape),), dtype=x.dtype)}, {max(x.shape)})"
            )
            pool.do(f"kernels.differences({max(x.shape) - 1}, {source}, {line})")
        case "transpose":
            require(x.ndim == 2)
            shape = x.shape[::-1]
            source = (
                name
                if shape == x.shape
                else f"xp.broadcast_to({pool.partner(shape, dtype=x.dtype)}, {shape})"
            )
            pool.do(f"kernels.add_transpose({x.shape}, {source}, {name})")
        case "tally":
            require(x.dtype.kind in "iu")
            source = pool.array("iu")
            pool.do(f"kernels.tally({pool[source].size}, xp.ravel({source}), {line})")


# Steps that only change when work runs


def drop(pool):
    require(len(pool.usable) > 2)
    pool.drop(pool.pick(pool.usable[:-1]))


def observe(pool):
    several = ", ".join(f"{pool.array()}" for _ in range(pool.pick([2, 2, 4, 9])))
    pool.do(
        pool.pick(["read({0})", "read({0})", "xp.eval({1})", "export({0})"]).format(pool.array(), several)
    )


WEIGHTS = {
    create: 2,
    view: 14,
    unary: 9,
    binary: 16,
    choose: 4,
    cast: 5,
    chain: 2,
    reduce: 9,
    along_rows: 2,
    scan: 3,
    sort: 3,
    gather: 7,
    rearrange: 3,
    call_function: 5,
    write: 16,
    scatter: 7,
    launch_kernel: 5,
    drop: 3,
    observe: 3,
}


def generate(seed):
    pool = Pool(seed)
    # Each program favours some kinds of step, which brings them together more often than an even mix would.
    weights = [weight * pool.pick([0.2, 1, 1, 3]) for weight in WEIGHTS.values()]
    remaining, dropping = pool.rng.randint(4, 9 if pool.large else 24), pool.pick([0, 0.4, 0.8])
    with quietly():
        pool.given(pool.shape)
        while remaining:
            with suppress(Unsuitable):
                pool.rng.choices(list(WEIGHTS), weights)[0](pool)
                remaining -= 1
                # As with the temporaries of an expression, the handles of operands often go at once.
                operands = mentioned(pool.steps[-1]) if not pool.steps[-1].startswith("del") else ()
                for name in [name for name in pool.usable[1:-1] if name in operands]:
                    if pool.chance(dropping):
                        pool.drop(name)
    return pool.steps
