"""Degrees to metres, by Lambert's azimuthal equal-area projection: a helper, and two outputs."""

from math import cos, radians, sin, sqrt

import trine as tr

RADIUS = 6_371_007.2  # of the sphere that has the Earth's area


def sine_and_cosine(degrees):
    return sin(radians(degrees)), cos(radians(degrees))


@tr.kernel(fma=True)
def project(i, longitude, latitude, centre_longitude, centre_sine, centre_cosine, x, y):
    east_sine, east_cosine = sine_and_cosine(longitude[i] - centre_longitude)
    sine, cosine = sine_and_cosine(latitude[i])
    scale = RADIUS * sqrt(2 / (1 + centre_sine * sine + centre_cosine * cosine * east_cosine))
    x[i] = scale * cosine * east_sine
    y[i] = scale * (centre_cosine * sine - centre_sine * cosine * east_cosine)


if __name__ == "__main__":
    longitude, latitude = tr.asarray([10.0, 2.35, 24.94]), tr.asarray([52.0, 48.86, 60.17])
    x, y = tr.empty(3), tr.empty(3)
    project(3, longitude, latitude, 10.0, *sine_and_cosine(52.0), x, y)
    print(f"kilometres east and north on {x.device}: {tr.round(x / 1000)} {tr.round(y / 1000)}")
