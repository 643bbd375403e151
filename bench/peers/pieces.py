"""Making and checking a billion elements takes longer than any job, so it is spread over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
PIECE = 2**20  # elements, so that temporaries stay in the cache


def in_pieces(size: int, work: Callable[[slice], Result]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, (slice(first, first + PIECE) for first in range(0, size, PIECE))))
