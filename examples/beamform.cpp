// Delay-and-sum beamforming: each output point adds up one weighted sample from every channel.
#include <iostream>

#include <trine/trine.hpp>

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::cerr << "usage: beamform DATA.npy INDEX.npy COEF.npy RESULT.npy\n"
                 "Writes sum(data[index] * coef, axis=0). DATA has the samples; INDEX and COEF are channels "
                 "x points.\n";
    return 2;
  }
  const trine::Array data = trine::load(argv[1]);
  const trine::Array index = trine::load(argv[2]);
  const trine::Array coef = trine::load(argv[3]);

  const trine::Array result = trine::sum(data[index] * coef, 0);
  trine::save(argv[4], result);

  const trine::Stats stats = trine::stats();
  std::cout << result.dtype() << ' ' << result.shape() << " on " << result.device().name() << ": "
            << stats.launches << " launch, " << stats.peak_bytes - stats.bytes_in_use
            << " bytes of temporaries\n";
} catch (const std::exception& error) {
  std::cerr << "beamform: " << error.what() << '\n';
  return 1;
}
