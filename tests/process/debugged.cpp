// The program that the suite `debugger` stops and looks at.
#include <complex>
#include <iostream>

#include <trine/trine.hpp>

// gdb stops here.
extern "C" __attribute__((noinline)) void stop_here() { asm(""); }

using namespace trine;

int main() try {
  const Array matrix = asarray({0.1F, 2.F, -3.F, 4.F, 5.F, 6.5F});
  const Array view = transpose(reshape(matrix, {2, 3}))[Slice{.step = -2}];
  [[maybe_unused]] const Array& reference = view;
  const std::vector<Array> others{asarray({true, false}), asarray({std::complex(1.0, -2.5)}),
                                  full({}, -7, int8),     full({1, 1, 1, 1, 1, 1, 2}, 0.1, float16),
                                  zeros({0, 3}),          Array()};
  const Array large = arange(1'000'000);
  const Array deep = broadcast_to(large[5], Shape::filled(40, 2));
  eval(matrix, large);
  eval(std::span(others).first(5));
  const Array lazy = large * 2;
  const Array masked = large[large < 3];
  const Array faulty = large[large + 1];
  const Array picked = large[asarray({7, -1})];
  eval(faulty);
  eval(picked);
  stop_here();

  auto step = compile([](Array x) {
    x += 1;
    stop_here();
  });
  const Array stepped = copy(matrix);
  for (int i = 0; i < 3; ++i) step(stepped);
  std::cout << "ended with " << sum(lazy) << '\n';
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
}
