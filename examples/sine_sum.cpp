// c++ -std=c++20 sine_sum.cpp $(pkg-config --cflags --libs trine) && TRINE_BACKEND=cuda ./a.out
#include <iostream>

#include <trine/trine.hpp>

int main() {
  trine::Array x = trine::linspace(0.0, 1.0, 1'000'000, trine::float32);
  trine::Array y = trine::sum(trine::sin(x) * x + 1);  // one pass, no temporaries
  std::cout << y.device().name() << ' ' << y.item<float>() << '\n';
}
