"""Many van der Pol oscillators, each with its own adaptive steps, by the method of Bogacki and Shampine."""

import numpy as np

import trine as tr


def slope(state, damping):
    position, speed = state
    return np.array([speed, damping * (1 - position**2) * speed - position])


@tr.kernel(fma=True)
def integrate(i, states, dampings, duration, tolerance):
    """Advances each state in place, and gives the number of steps that it tried."""
    y, damping = states[i].copy(), dampings[i]
    k1 = slope(y, damping)
    left, step, tries = duration, 0.01, 0
    while left > 0:
        step = min(step, left)
        k2 = slope(y + step / 2 * k1, damping)
        k3 = slope(y + step * 3 / 4 * k2, damping)
        trial = y + step / 9 * (2 * k1 + 3 * k2 + 4 * k3)
        k4 = slope(trial, damping)
        error = step / 72 * np.linalg.norm(-5 * k1 + 6 * k2 + 8 * k3 - 9 * k4) / tolerance
        if error <= 1:
            y, k1, left = trial, k4, left - step
        elif not step > 1e-12:
            raise ArithmeticError("the step has vanished")
        step *= min(max(0.9 / np.cbrt(error), 0.2), 5.0)
        tries += 1
    states[i] = y
    return tries


if __name__ == "__main__":
    count = 1000
    states = tr.zeros((count, 2)) + tr.asarray([2.0, 0.0])
    tries = integrate(count, states, tr.linspace(0, 5, count), 5.0, 1e-6)
    print(f"{tries.min()} to {tries.max()} steps on {states.device}; undamped position {states[0, 0]:.3f}")
