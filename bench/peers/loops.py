"""Numba's versions: parallel loops, each with a fresh output."""

import math

import numba
import numpy as np
from numba import prange

from .formulas import RATE, VOLATILITY

parallel = numba.njit(parallel=True)
f32 = np.float32


@parallel
def add(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.empty_like(a)
    for i in prange(a.size):
        out[i] = a[i] + b[i]
    return out


@parallel
def power(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.empty_like(a)
    for i in prange(a.size):
        out[i] = a[i] ** b[i]
    return out


@parallel
def sine(x: np.ndarray) -> np.ndarray:
    out = np.empty_like(x)
    for i in prange(x.size):
        out[i] = math.sin(x[i])
    return out


@parallel
def total(x: np.ndarray) -> float:
    result = 0.0
    for i in prange(x.size):
        result += x[i]
    return result


@numba.njit
def normal_cdf(x: float) -> float:
    return f32(0.5) * (f32(1) + math.erf(x * f32(math.sqrt(0.5))))


@parallel
def black_scholes(spot: np.ndarray, strike: np.ndarray, years: np.ndarray) -> np.ndarray:
    out = np.empty_like(spot)
    for i in prange(spot.size):
        spread = f32(VOLATILITY) * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + f32(RATE + 0.5 * VOLATILITY**2) * years[i]) / spread
        discounted = strike[i] * math.exp(f32(-RATE) * years[i])
        out[i] = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return out


@parallel
def softmax(x: np.ndarray) -> np.ndarray:
    out = np.empty_like(x)
    for row in prange(x.shape[0]):
        largest, powers = x[row].max(), f32(0)
        for column in range(x.shape[1]):
            out[row, column] = math.exp(x[row, column] - largest)
            powers += out[row, column]
        for column in range(x.shape[1]):
            out[row, column] /= powers
    return out


@parallel
def beamform(data: np.ndarray, index: np.ndarray, coef: np.ndarray) -> np.ndarray:
    out = np.empty(index.shape[1], data.dtype)
    for point in prange(index.shape[1]):
        result = np.complex64(0)
        for channel in range(index.shape[0]):
            result += data[index[channel, point]] * coef[channel, point]
        out[point] = result
    return out


@parallel
def sparse_dot(a: np.ndarray, b: np.ndarray, index: np.ndarray) -> float:
    result = 0.0
    for i in prange(index.size):
        result += a[index[i]] * b[index[i]]
    return result


@parallel
def motion(before: np.ndarray, after: np.ndarray) -> int:
    first, second, result = before.reshape(-1), after.reshape(-1), 0
    for i in prange(first.size):
        difference = abs(np.int32(first[i]) - np.int32(second[i]))
        result += difference if difference >= 10 else 0
    return result


@parallel
def pdist(points: np.ndarray) -> np.ndarray:
    count, depth = points.shape
    distances = np.empty(count * (count - 1) // 2, points.dtype)
    for i in prange(count):
        origin = i * count - (i + 1) * (i + 2) // 2
        for j in range(i + 1, count):
            squares = f32(0)
            for k in range(depth):
                squares += (points[i, k] - points[j, k]) ** 2
            distances[origin + j] = np.sqrt(squares)
    return distances


LOOPS = {"pow": power, "sin": sine, "sum": total} | {
    loop.__name__: loop for loop in [add, black_scholes, softmax, beamform, sparse_dot, motion, pdist]
}
