"""Converts dated prices by exchange rates that are known on other dates."""

import trine as tr

dates, prices = tr.asarray([1, 2, 3]), tr.asarray([10, 20, 30])
rate_dates, rates = tr.asarray([1, 3, 4]), tr.asarray([2, 0.5, 9])

exact = tr.series.inner_join(dates, prices, rate_dates, rates)
print(f"currency on {dates.device}: dates {exact.keys} give {exact.left * exact.right}")

latest = tr.series.asof_join(dates, prices, rate_dates, rates)
print(f"at the latest rate, dates {latest.keys} give {latest.left * latest.right}")
