"""Band-passes 128 channels of 3,000 samples, and then applies a kernel of one's own."""

import trine as tr


@tr.kernel
def teager_energy(channel, t, y):
    return y[channel, t + 1] ** 2 - y[channel, t] * y[channel, t + 2]


# Each channel is an offset plus a tone, which rises with the channel toward half the sample rate.
frequencies = (tr.arange(128)[:, None] + 0.5) / 128
x = 1 + tr.sin(tr.pi * frequencies * tr.arange(3000))

sos = tr.signal.butter(5, [0.1, 0.9], btype="band", output="sos")
energy = teager_energy((128, 2998), tr.signal.sosfilt(sos, x)).mean(axis=1)
print(f"band-pass on {x.device}: energy {energy[4]:.6f} below the band, {energy[40]:.6f} inside it")
