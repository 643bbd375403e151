#include "validation/judge.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/fail.hpp"
#include "runtime/counters.hpp"
#include "runtime/registry.hpp"
#include "support/text.hpp"

namespace trine::validation {

using namespace detail;

namespace {

struct Summary {
  std::mutex turns;
  std::mutex mutex;  ///< Of the figures.
  std::string reference;
  std::int64_t unchecked = 0;
  std::int64_t disagreements = 0;
  long double largest_share = 0;
  std::string largest_error = "0";
};

Summary& summary() {
  static Summary& figures = *new Summary;  // Never destroyed: other threads may be at work during exit.
  return figures;
}

void print_summary() {
  Summary& figures = summary();
  const std::lock_guard lock(figures.mutex);
  const std::string line = fmt::format(
      "TRINE_VALIDATE: {} launches agree with {}, {} disagree, and {} could not be judged; the largest error "
      "is {}\n",
      counters.launches_validated.load(), figures.reference, figures.disagreements, figures.unchecked,
      figures.largest_error);
  std::fputs(line.c_str(), stderr);
}

std::string text_of(Number value) {
  const auto part = [](long double x) {
    return std::abs(x) < 0x1p64L && x != 0 && x == std::trunc(x) ? fmt::format("{:.0f}", x)
                                                                 : fmt::format("{}", static_cast<double>(x));
  };
  return value.imag() == 0 ? part(value.real())
                           : fmt::format("({}, {})", part(value.real()), part(value.imag()));
}

long double gap_between(long double a, long double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? HUGE_VALL : std::abs(a - b);
}

}  // namespace

DeviceState* reference_for(const DeviceState& device) {
  if (!validating()) return nullptr;
  static DeviceState& reference = []() -> DeviceState& {
    DeviceState& opened = open_device(support::setting("TRINE_VALIDATE"), "TRINE_VALIDATE");
    summary().reference = opened.name();
    std::atexit(print_summary);
    return opened;
  }();
  return &reference != &device ? &reference : nullptr;
}

Judge::Judge(DeviceState& own, DeviceState& other, std::string name)
    : tested(own), reference(other), turn_(summary().turns), operation_(std::move(name)) {}

Judge::~Judge() {
  Summary& figures = summary();
  const std::lock_guard lock(figures.mutex);
  counters.launches_validated += passed_ ? 1 : 0;
  figures.unchecked += passed_ || std::uncaught_exceptions() > 0 ? 0 : 1;
  if (largest_share_ <= figures.largest_share) return;
  figures.largest_share = largest_share_;
  figures.largest_error = std::move(largest_error_);
}

void Judge::object(std::string_view complaint) const {
  {
    const std::lock_guard lock(summary().mutex);
    ++summary().disagreements;
  }
  fail<ValidationError>("TRINE_VALIDATE: {}: {}", operation_, complaint);
}

void Judge::note_error(std::string_view what, long double error, long double bound) {
  if (error == 0 || error <= largest_share_ * bound) return;
  largest_share_ = error / bound;
  largest_error_ = fmt::format("{:.2g}, of {:.2g} allowed ({}: {})", error, bound, operation_, what);
}

void Judge::compare(std::string_view what, std::int64_t index, Number actual, Number expected,
                    long double bound) {
  const long double error =
      std::hypot(gap_between(actual.real(), expected.real()), gap_between(actual.imag(), expected.imag()));
  // Only an exact result has a defined sign of zero.
  const bool flipped =
      bound == 0 && expected.real() == 0 && std::signbit(actual.real()) != std::signbit(expected.real());
  if (error > bound || flipped) {
    object(fmt::format("{} {} is {} on {} and {} on {}, and may differ by {:.3g}", what, index,
                       text_of(actual), tested.name(), text_of(expected), reference.name(), bound));
  }
  note_error(what, error, bound);
}

void Judge::compare_unbounded(Number actual, Number expected) {
  if (gap_between(actual.real(), expected.real()) + gap_between(actual.imag(), expected.imag()) > 0)
    leave_open();
}

void Judge::require_small(std::string_view what, std::int64_t index, long double size, long double bound) {
  if (!(size <= bound))
    object(fmt::format("{} {} is {:.3g} on {}, and may be {:.3g}", what, index, size, tested.name(), bound));
  note_error(what, size, bound);
}

void Judge::require_no_stray_writes(Snapshot& before, Snapshot& after, std::span<void* const> written) const {
  for (std::size_t i = 0; i < before.regions().size(); ++i) {
    const Snapshot::Region& region = before.regions()[i];
    const auto changed = [&](std::int64_t begin, std::int64_t end) {
      return !std::equal(region.bytes.begin() + begin, region.bytes.begin() + end,
                         after.regions()[i].bytes.begin() + begin);
    };
    const std::int64_t end = std::ssize(region.bytes) - region.guard;
    if (changed(0, region.guard)) object(tested.name() + " wrote before the start of an array");
    if (changed(end, end + region.guard)) object(tested.name() + " wrote past the end of an array");
    if (std::ranges::none_of(written, [&](void* address) { return region.holds(address); }) &&
        changed(region.guard, end))
      object(tested.name() + " wrote to an array that it should only read");
  }
}

}  // namespace trine::validation
