// The distances of all pairs of 25,000 random points on a sphere, or of as many as the argument says.
#include <iomanip>
#include <iostream>
#include <string>

#include <trine/trine.hpp>

int main(int count, char** arguments) try {
  using namespace trine;
  Array points = random::Generator(0).standard_normal({count > 1 ? std::stoi(arguments[1]) : 25'000, 3},
                                                      {.dtype = float32});
  points /= linalg::vector_norm(points, {.axis = 1, .keepdims = true});

  const Array distances = spatial::pdist(points);
  std::cout << "distances on " << points.device().name() << ": " << distances.size() << " pairs, mean "
            << std::setprecision(3) << mean(distances).item<float>() << '\n';
} catch (const std::exception& error) {
  std::cerr << "distances: " << error.what() << '\n';
  return 1;
}
