// The peaks of a signal, with the names and results of scipy.signal. docs/spectra.md is the guide.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::signal {

/// Each end is included, and is a number, or an array with a value for each sample.
struct Interval {
  std::optional<Operand> min = std::nullopt;
  std::optional<Operand> max = std::nullopt;
};

/// The conditions apply in this order. One that is given, even with no ends, adds its properties to the
/// result.
struct PeakOptions {
  ByName by_name = {};
  std::optional<Interval> plateau_size = std::nullopt;  ///< Adds plateau_sizes, left_edges and right_edges.
  std::optional<Interval> height = std::nullopt;        ///< Adds peak_heights.
  /// Of the steps down to the two neighbours. Adds left_thresholds and right_thresholds.
  std::optional<Interval> threshold = std::nullopt;
  /// From the highest down, each peak removes those that are nearer than this. Of equals, the later is first.
  std::optional<double> distance = std::nullopt;
  /// Of the height above the higher base. A base is the lowest point before any higher sample on its side.
  /// Adds prominences, left_bases and right_bases.
  std::optional<Interval> prominence = std::nullopt;
  /// Adds widths, width_heights, left_ips and right_ips, and the properties of `prominence`.
  std::optional<Interval> width = std::nullopt;
  std::optional<double> wlen = std::nullopt;  ///< Bases lie in a window of this length around their peak.
  double rel_height = 0.5;                    ///< Widths are measured this share of the prominence down.
};

struct Peaks {
  Array indices;
  std::map<std::string, Array> properties;
};

/// The samples that are above both neighbours, and the middles of such plateaus. It waits for the device.
TRINE_API Peaks find_peaks(Array x, const PeakOptions& options = {});

}  // namespace trine::signal
