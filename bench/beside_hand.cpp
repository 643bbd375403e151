// Times each job at full size beside a hand-written version, Thrust or Eigen, and the copy rate, and checks
// that all agree.
#include <algorithm>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "bench/benchmarks.hpp"
#include "bench/jobs.hpp"

namespace trine::bench {
namespace {

constexpr double budget_ms = 150;
constexpr int least_runs = 7;
constexpr int rounds = 3;

using Block = std::unique_ptr<void, void (*)(void*)>;

Block allocate(const Hand& hand, std::size_t bytes) { return {hand.allocate(bytes), hand.deallocate}; }
std::size_t bytes_of(const Array& array) {
  return static_cast<std::size_t>(array.size() * itemsize(array.dtype()));
}
double gigabytes_per_second(std::size_t bytes, double ms) { return static_cast<double>(bytes) / ms / 1e6; }

/// Counting the bytes read and the bytes written.
double copy_rate(const Hand& hand) {
  const std::vector<char> pattern(std::size_t{1} << 30U, 1);
  const Block source = allocate(hand, pattern.size());
  const Block destination = allocate(hand, pattern.size());
  hand.copy(source.get(), pattern.data(), pattern.size());
  const auto copy = [&] { hand.copy(destination.get(), source.get(), pattern.size()); };
  double best_ms = milliseconds(copy);
  for (int round = 0; round < rounds; ++round)
    best_ms = std::min(best_ms, median_milliseconds(copy, budget_ms, least_runs));
  return gigabytes_per_second(2 * pattern.size(), best_ms);
}

/// A job's inputs and output in the hand-written version's own memory.
class HandJob {
 public:
  HandJob(const Hand& hand, const Job& job, const Inputs& inputs, const Array& model)
      : hand_(hand), kind_(job.kind), model_(model) {
    for (const Array& input : inputs) {
      std::vector<char> bytes(bytes_of(input));
      input.copy_to_host(bytes.data(), input.size(), input.dtype());
      void* address = buffers_.inputs[blocks_.size()] = hand.allocate(bytes.size());
      blocks_.emplace_back(address, hand.deallocate);
      hand.copy(address, bytes.data(), bytes.size());
    }
    buffers_.output = blocks_.emplace_back(allocate(hand, bytes_of(model))).get();
    buffers_.points = job.points;
  }

  void run() const { hand_.run(kind_, buffers_); }
  /// It first wipes the result, which would otherwise be right already.
  bool tries_library() const {
    const std::vector<char> zeros(bytes_of(model_));
    hand_.copy(buffers_.output, zeros.data(), zeros.size());
    return run_library();
  }
  bool run_library() const { return hand_.run_library(kind_, buffers_); }

  Array result() const {
    std::vector<char> bytes(bytes_of(model_));
    hand_.copy(bytes.data(), buffers_.output, bytes.size());
    return from_host(bytes.data(), model_.shape(), model_.dtype());
  }

 private:
  const Hand& hand_;
  Kind kind_;
  Array model_;
  std::vector<Block> blocks_;
  Buffers buffers_{};
};

/// Prints the job's row, and returns whether the results agree.
bool measure(const Job& job, const Hand& hand, double rate_of_copy) {
  const Inputs inputs = job.inputs();
  finish_compiling();
  Array first;
  const double first_ms = milliseconds([&] { first = run(job, inputs); });
  median_milliseconds([&] { run(job, inputs); }, 0, 16);
  finish_compiling();

  const HandJob by_hand(hand, job, inputs, first);
  by_hand.run();
  // Taking turns lets both see the same state of the machine.
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < rounds; ++round) {
    ours.push_back(median_milliseconds([&] { run(job, inputs); }, budget_ms, least_runs));
    theirs.push_back(median_milliseconds([&] { by_hand.run(); }, budget_ms, least_runs));
  }
  std::sort(ours.begin(), ours.end());
  std::sort(theirs.begin(), theirs.end());
  const double our_ms = ours[rounds / 2];
  const double their_ms = theirs[rounds / 2];

  std::size_t bytes = bytes_of(first);
  for (const Array& input : inputs) bytes += bytes_of(input);
  const Array expected = by_hand.result();
  double difference =
      std::max(relative_difference(first, expected), relative_difference(run(job, inputs), expected));
  std::string library_ms;
  if (by_hand.tries_library()) {
    difference = std::max(difference, relative_difference(by_hand.result(), expected));
    library_ms =
        fmt::format("{:.3g}", median_milliseconds([&] { by_hand.run_library(); }, budget_ms, rounds));
  }
  fmt::print(
      "| {:<13} | {:<14} | {:>10.3g} | {:>8.3g} | {:>8.3g} | {:>8} | {:>12.2f} | {:>11.0f}% | {:>10.0e} |\n",
      job.name, job.size, first_ms, our_ms, their_ms, library_ms, our_ms / their_ms,
      100 * gigabytes_per_second(bytes, our_ms) / rate_of_copy, difference);
  std::fflush(stdout);
  return difference < agreement_limit;
}

bool measure_backend(const std::string& name, const Hand& hand, const std::vector<Job>& chosen) {
  const auto scope = use_device(name);
  const DeviceInfo info = default_device().info();
  const double rate_of_copy = copy_rate(hand);
  fmt::print("\n{}: {}{}. Copy rate {:.0f} GB/s.\n\n", default_device().name(), info.description,
             info.threads > 0 ? fmt::format(", {} threads", info.threads) : "", rate_of_copy);
  fmt::print(
      "| Job           | Size           | First (ms) | Trine    | Hand     | {:<8} | Trine / hand | Of copy "
      "rate | "
      "Difference |\n"
      "|---------------|----------------|-----------:|---------:|---------:|---------:|-------------:|-------"
      "------:|---"
      "--------:|\n",
      hand.library);
  bool agreed = true;
  for (const Job& job : chosen) agreed = measure(job, hand, rate_of_copy) && agreed;
  return agreed;
}

const Hand* hand_for([[maybe_unused]] const std::string& backend) {
#ifdef TRINE_HAND_CUDA
  if (backend == "cuda") return &hand_cuda();
#endif
#ifdef TRINE_HAND_OPENMP
  if (backend == "openmp") return &hand_openmp();
#endif
  return nullptr;
}

}  // namespace

bool time_beside_hand(const Words& backends, const Words& words) {
  std::vector<Job> chosen = jobs(1);
  for (const std::string& word : words) {
    if (std::ranges::count(chosen, word, &Job::name) == 0)
      throw ValueError("'" + word + "' is neither a backend nor a job");
  }
  if (!words.empty())
    std::erase_if(chosen, [&](const Job& job) { return std::ranges::count(words, job.name) == 0; });
  bool agreed = true;
  for (const std::string& backend : backends) {
    if (const Hand* hand = hand_for(backend)) agreed = measure_backend(backend, *hand, chosen) && agreed;
  }
  return agreed;
}

}  // namespace trine::bench
