"""Makes a failing program as short as it can be while the same comparison fails."""

from oracle import quietly

from .checking import Disagreement, check
from .steps import defined, input_step, mentioned, numpy_run, outline


def _without(program, start, count):
    """Steps that need an array which is no longer made go too."""
    kept, names = [], set()
    for step in program[:start] + program[start + count :]:
        if mentioned(step) - {defined(step)} <= names:
            kept.append(step)
            names.add(defined(step))
    return kept


def _simpler(program):
    count = len(program)
    while count := count // 2:
        for start in reversed(range(0, len(program), count)):
            yield _without(program, start, count)
    # An input in place of a result frees the steps that led to it.
    run = numpy_run()
    for place, step in enumerate(program):
        with quietly():
            outline(run, step)
        name = defined(step)
        if name and len(mentioned(step)) > 1:
            for flavour in ("whole", "ordinary", "special"):
                given = input_step(name, run.arrays[name].shape, run.arrays[name].dtype, place, flavour)
                yield [*program[:place], given, *program[place + 1 :]]


def shrink(program, failure):
    """A program that cannot lose another step, and its own failure."""
    while True:
        for candidate in _simpler(program):
            try:
                check(candidate)
            except Disagreement as found:
                if found.comparison == failure.comparison:
                    program, failure = candidate, found
                    break
        else:
            return program, failure


def report(program, failure):
    """Python source that repeats the failure, when it is run in python/tests."""
    program, failure = shrink(program, failure)
    lines = [f"# {line}" for line in str(failure).splitlines()]
    lines += [
        "from random_programs import check",
        "",
        "check([",
        *(f"    {step!r}," for step in program),
        "])",
    ]
    return "\n".join(lines) + "\n"
