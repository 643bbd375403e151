// What one point does, in the hand-written versions that are alike for CUDA and OpenMP. The file that follows
// this one in the source has the loops.

#ifdef __CUDACC__
#define POINT __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#else
#include <math.h>
#define POINT inline
#define UNROLLED _Pragma("GCC unroll 32")
#endif

using i64 = long long;
using u64 = unsigned long long;

template <class T>
POINT T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
POINT T greatest(T a, T b) {
  return a < b ? b : a;
}

POINT unsigned char median_at(int y, int x, const unsigned char* image, int height, int width) {
  unsigned char window[25];
  UNROLLED
  for (int k = 0; k < 25; ++k) {
    const int row = least(greatest(y + k / 5 - 2, 0), height - 1);
    window[k] = image[row * width + least(greatest(x + k % 5 - 2, 0), width - 1)];
  }
  UNROLLED
  for (int low = 0; low < 13; ++low) {
    UNROLLED
    for (int high = low + 1; high < 25; ++high) {
      const unsigned char a = window[low], b = window[high];
      window[low] = least(a, b);
      window[high] = greatest(a, b);
    }
  }
  return window[12];
}

POINT double interact_at(int i, const double* position, const i64* members, const i64* starts, int cells,
                         double box, double* force) {
  double own[3], total[3] = {}, energy = 0;
  int home[3];
  for (int axis = 0; axis < 3; ++axis) {
    own[axis] = position[3 * i + axis];
    home[axis] = static_cast<int>(own[axis] * cells / box) + cells - 1;
  }
  for (int shift = 0; shift < 27; ++shift) {
    const int cell = ((home[0] + shift / 9) % cells * cells + (home[1] + shift / 3 % 3) % cells) * cells +
                     (home[2] + shift % 3) % cells;
    for (i64 member = starts[cell]; member < starts[cell + 1]; ++member) {
      double gap[3], squared = 0;
      for (int axis = 0; axis < 3; ++axis) {
        gap[axis] = own[axis] - position[3 * members[member] + axis];
        gap[axis] -= box * rint(gap[axis] / box);
        squared += gap[axis] * gap[axis];
      }
      if (0 < squared && squared < 2.5 * 2.5) {
        const double sixth = 1 / (squared * squared * squared);
        const double pull = 24 * sixth * (2 * sixth - 1) / squared;
        for (int axis = 0; axis < 3; ++axis) total[axis] += gap[axis] * pull;
        energy += 2 * sixth * (sixth - 1);
      }
    }
  }
  for (int axis = 0; axis < 3; ++axis) force[3 * i + axis] = total[axis];
  return energy;
}

// Threefry-2x32 with 20 rounds, so that the walks are Trine's.
POINT u64 random_word(u64 counter, u64 key) {
  const unsigned first = key, second = key >> 32;
  const unsigned keys[3] = {first, second, first ^ second ^ 0x1BD11BDAU};
  const int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  unsigned low = counter + first, high = (counter >> 32) + second;
  UNROLLED
  for (int round = 0; round < 20; ++round) {
    low += high;
    high = (high << rotations[round % 8] | high >> (32 - rotations[round % 8])) ^ low;
    if (round % 4 == 3) {
      low += keys[(round / 4 + 1) % 3];
      high += keys[(round / 4 + 2) % 3] + round / 4 + 1;
    }
  }
  return low | static_cast<u64>(high) << 32;
}

POINT double walk_at(int i, u64 seed, int steps) {
  const u64 key = random_word(i, seed);
  double x = 0, y = 0, z = 0;
  for (u64 counter = 0; counter < 4ULL * steps; counter += 4) {
    // The stream's second word for the axis matters once in 2^62 draws, and is skipped.
    const u64 axis = random_word(counter, key) / (~0ULL / 3 + 1);
    const double radius = sqrt(-2 * log(1 - (random_word(counter + 2, key) >> 11) * 0x1p-53));
    const double step = radius * cos(6.283185307179586 * ((random_word(counter + 3, key) >> 11) * 0x1p-53));
    x += axis == 0 ? step : 0;
    y += axis == 1 ? step : 0;
    z += axis == 2 ? step : 0;
  }
  return x * x + y * y + z * z;
}

POINT i64 integrate_at(double* state, double damping, double duration, double tolerance) {
  const auto push = [=](double x, double v) { return damping * (1 - x * x) * v - x; };
  double x = state[0], v = state[1], a = push(x, v), left = duration, step = 0.01;
  i64 tries = 0;
  for (; left > 0; ++tries) {
    step = least(step, left);
    const double v2 = v + step / 2 * a, a2 = push(x + step / 2 * v, v2);
    const double v3 = v + step * 3 / 4 * a2, a3 = push(x + step * 3 / 4 * v2, v3);
    const double x4 = x + step / 9 * (2 * v + 3 * v2 + 4 * v3), v4 = v + step / 9 * (2 * a + 3 * a2 + 4 * a3);
    const double a4 = push(x4, v4);
    const double of_x = -5 * v + 6 * v2 + 8 * v3 - 9 * v4, of_v = -5 * a + 6 * a2 + 8 * a3 - 9 * a4;
    const double error = step / 72 * sqrt(of_x * of_x + of_v * of_v) / tolerance;
    if (error <= 1) {
      x = x4, v = v4, a = a4, left -= step;
    } else if (!(step > 1e-12)) {
      return -1;
    }
    step *= least(greatest(0.9 / cbrt(error), 0.2), 5.0);
  }
  state[0] = x, state[1] = v;
  return tries;
}
