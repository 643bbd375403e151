"""Keeps a program's arguments and results in files. Large arrays are mapped, as each library reads them."""

import itertools
import mmap
import pickle
from pathlib import Path
from typing import Any

import numpy as np


def _elements(file: Path, number: int) -> Path:
    return file.with_suffix(f".{number}.elements")


def write(file: Path, case: Any) -> None:
    written: list[Path] = []

    def keeps_inside(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < mmap.PAGESIZE:
            return True
        written.append(_elements(file, len(written)))
        written[-1].write_bytes(buffer.raw())
        return False

    unfinished = file.with_suffix(".part")
    unfinished.write_bytes(pickle.dumps(case, protocol=5, buffer_callback=keeps_inside))
    unfinished.rename(file)


def read(file: Path) -> Any:
    with file.open("rb") as opened:
        return pickle.load(
            opened, buffers=(np.memmap(_elements(file, n), mode="c") for n in itertools.count())
        )


def remove(file: Path) -> None:
    for each in [file, *file.parent.glob(f"{file.stem}.*.elements")]:
        each.unlink()
