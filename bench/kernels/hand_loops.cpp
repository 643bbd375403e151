// The examples as plain OpenMP loops, after hand_points.hpp. They are built with FMA, and no fast math.

extern "C" void bitonic_sort(float* rows, i64 count) {
#pragma omp parallel for
  for (i64 row = 0; row < count; ++row) {
    float* tile = rows + row * 256;
    for (int run = 2; run <= 256; run *= 2) {
      for (int gap = run / 2; gap > 0; gap /= 2) {
        for (int t = 0; t < 256; ++t) {
          const int partner = t ^ gap;
          const float own = tile[t], other = tile[partner];
          if (partner > t && (own > other) == ((t & run) == 0)) tile[t] = other, tile[partner] = own;
        }
      }
    }
  }
}

extern "C" void tiled_product(const float* a, const float* b, float* out, i64 n) {
#pragma omp parallel for collapse(2)
  for (i64 top = 0; top < n; top += 16) {
    for (i64 left = 0; left < n; left += 16) {
      float of_a[16][16], of_b[16][16], sums[16][16] = {};
      for (i64 start = 0; start < n; start += 16) {
        for (int y = 0; y < 16; ++y) {
          for (int x = 0; x < 16; ++x) {
            of_a[y][x] = top + y < n && start + x < n ? a[(top + y) * n + start + x] : 0;
            of_b[y][x] = start + y < n && left + x < n ? b[(start + y) * n + left + x] : 0;
          }
        }
        for (int y = 0; y < 16; ++y) {
          for (int x = 0; x < 16; ++x) {
            for (int k = 0; k < 16; ++k) sums[y][x] += of_a[y][k] * of_b[k][x];
          }
        }
      }
      for (int y = 0; y < 16 && top + y < n; ++y) {
        for (int x = 0; x < 16 && left + x < n; ++x) out[(top + y) * n + left + x] = sums[y][x];
      }
    }
  }
}

extern "C" void median_filter(const unsigned char* image, unsigned char* out, i64 height, i64 width) {
#pragma omp parallel for
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) out[y * width + x] = median_at(y, x, image, height, width);
  }
}

extern "C" void lennard_jones(const double* position, const i64* members, const i64* starts, i64 cells,
                              double box, double* force, double* energy, i64 count) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i) energy[i] = interact_at(i, position, members, starts, cells, box, force);
}

extern "C" void random_walk(i64 seed, i64 steps, double* out, i64 count) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i) out[i] = walk_at(i, seed, steps);
}

extern "C" void ode_ensemble(double* states, const double* dampings, double duration, double tolerance,
                             i64* tries, i64 count) {
#pragma omp parallel for schedule(dynamic, 256)  // The oscillators differ in cost.
  for (int i = 0; i < count; ++i) tries[i] = integrate_at(states + 2 * i, dampings[i], duration, tolerance);
}
