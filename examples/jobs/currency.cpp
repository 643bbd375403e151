// Converts dated prices by exchange rates that are known on other dates.
#include <iostream>

#include <trine/trine.hpp>

int main() try {
  using namespace trine;
  const Array dates = asarray({1, 2, 3});
  const Array prices = asarray({10, 20, 30});
  const Array rate_dates = asarray({1, 3, 4});
  const Array rates = asarray({2.0, 0.5, 9.0});

  const series::Joined exact = series::inner_join(dates, prices, rate_dates, rates);
  std::cout << "currency on " << dates.device().name() << ": dates " << exact.keys << " give "
            << exact.left * exact.right << '\n';

  const series::Joined latest = series::asof_join(dates, prices, rate_dates, rates);
  std::cout << "at the latest rate, dates " << latest.keys << " give " << latest.left * latest.right << '\n';
} catch (const std::exception& error) {
  std::cerr << "currency: " << error.what() << '\n';
  return 1;
}
