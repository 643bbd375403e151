#include "tests/starved/jobs.hpp"

#include <trine/trine.hpp>

namespace trine::test {

Belongings::Belongings(const std::string& directory)
    : stored(asarray({1.0, 2.0, 3.0, 4.0})),
      pending(stored * 2),
      file(directory + "/a.npy"),
      archive(directory + "/a.npz"),
      png(directory + "/a.png"),
      jpeg(directory + "/a.jpg") {}

namespace {

using Have = const Belongings&;

/// Its determinant is 5, and its eigenvalues add up to 5.
Array matrix() { return asarray({{2.0, 1.0}, {1.0, 3.0}}); }

Array long_chain(Have have) {
  Array x = have.pending;
  for (int step = 0; step < 130; ++step) x = x + 1;
  return x;
}

Array overlapping_write(Have have) {
  Array square = copy(reshape(have.pending, {2, 2}));
  const Array reader = square + 1;
  square += permute_dims(square, {1, 0});
  return square + reader;
}

Array rows_and_siblings(Have have) {
  const Array rows = reshape(have.pending, {2, 2});
  const Array centred = rows - mean(rows, 1, {.keepdims = true});
  const Array above = centred + 1;
  const Array below = centred - 2;
  eval(centred);
  eval(above, below);
  return above * below;
}

Array scatter(Have have) {
  const Array picks = asarray({1, 1, 3, 0});
  const Array target = zeros(4);
  add_at(target, {picks}, have.pending);
  assign_at(target, {picks[Slice{2}]}, 1);
  return target[target > 0];
}

Array bad_index(Have have) try {
  sum(have.pending[asarray({0, 4})]).item<double>();
  return zeros(1);
} catch (const IndexError&) {
  return have.pending[asarray({0, 3})];
}

Array looping_kernel(Have have) {
  const Array out = zeros(4);
  kernel("repeat", [](auto i, auto x, auto y) { for_(i, [&](auto /*turn*/) { y(i) += x(i); }); })(
      {4}, have.pending, out);
  return vectorize([](auto v) { return where(v > 10, v, 0); })(out);
}

Array on_a_stream(Have have) {
  const Timer timer;
  const Stream stream;
  Array result;
  {
    const auto scope = use_stream(stream);
    result = have.pending + have.stored;
  }
  Stream::current().wait(stream.record());
  return result + (timer.seconds() < 0);
}

Array files(Have have) {
  save(have.file, have.pending);
  savez_compressed(have.archive, {{"x", have.stored}});
  return load(have.file) + NpzFile(have.archive)["x"];
}

Array pictures(Have have) {
  image::write(have.png, full({2, 2, 3}, 7, uint8));
  image::write(have.jpeg, full({2, 2, 3}, 128, uint8));
  return image::read(have.png) + image::read(have.jpeg);
}

}  // namespace

const std::vector<Job>& jobs() {
  static const std::vector<Job> all{
      {"fusion", 64, [](Have have) { return have.pending * have.stored + 1; }},
      {"long chain", 540, long_chain},
      {"threaded work", 200'000, [](Have) { return cumulative_sum(ones(200'000))[-1]; }},
      {"threaded reduction", 600'000,
       [](Have) {
         return sum(ones({300'000, 2}), 0);
       }},
      {"overlapping write", 64, overlapping_write},
      {"rows and siblings", -4, rows_and_siblings},
      {"scatter", 8, scatter},
      {"bad index", 10, bad_index},
      {"kernels", 36, looping_kernel},
      {"streams", 30, on_a_stream},
      {"sharing", 20, [](Have have) { return from_dlpack(to_dlpack(copy(have.pending))); }},
      {"moving", 20, [](Have have) { return have.pending.to_device("serial"); }},
      {"printing", 13, [](Have have) { return full(1, to_string(have.pending).size()); }},
      {"sorting", 9,
       [](Have have) { return argsort(-have.pending)[0] + unique_values(have.stored)[-1] + 2; }},
      {"statistics", 10, [](Have have) { return median(have.pending) + var(have.pending); }},
      {"random numbers", 10, [](Have have) { return random::default_rng(1).permutation(have.stored); }},
      {"products", 90'000,
       [](Have) {
         return matmul(ones({100, 9}), ones({9, 100}));
       }},
      {"systems", 12,
       [](Have) {
         return linalg::solve(matrix(), asarray({3.0, 4.0})) + linalg::det(matrix());
       }},
      {"spectra", 10, [](Have) { return linalg::eigvalsh(matrix()) + linalg::svdvals(matrix()); }},
      {"transforms", 134,
       [](Have have) {
         return real(fft::fft(tile(have.pending, {17})[Slice{0, 67}]));
       }},
      {"filters", 40,
       [](Have have) {
         return signal::lfilter(ones(1), asarray({1, -1}), have.pending);
       }},
      {"distances", 20,
       [](Have have) {
         return spatial::pdist(reshape(have.pending, {4, 1}));
       }},
      {"resizing", 5,
       [](Have have) {
         return image::resize(reshape(have.pending, {2, 2}), {.scale = 0.5});
       }},
      {"files", 30, files},
      {"pictures", 12 * 135, pictures},
  };
  return all;
}

}  // namespace trine::test
