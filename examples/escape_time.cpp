// Your own loop, as a function that broadcasts and fuses: the area of the Mandelbrot set.
#include <iostream>

#include <trine/trine.hpp>

int main() try {
  auto escape_time = trine::vectorize([](auto c, auto limit) {
    auto z = trine::var(c);
    auto n = trine::var(0);
    trine::while_([&] { return n < limit && abs(z) < 2; },
                  [&] {
                    z = z * z + c;
                    n += 1;
                  });
    return n;
  });

  const trine::Array side = trine::linspace(-2.0, 2.0, 400);
  const trine::Array plane = side + side[{trine::ellipsis, trine::newaxis}] * std::complex(0.0, 1.0);
  const trine::Array area = trine::mean(escape_time(plane, 200) == 200) * 16;
  std::cout << "area on " << area.device() << ": " << area.item<float>() << '\n';
} catch (const std::exception& error) {
  std::cerr << "escape_time: " << error.what() << '\n';
  return 1;
}
