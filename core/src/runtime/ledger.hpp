// The figures of a profile, and their two forms: a table and a trace.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace trine::detail {

enum class Activity : std::uint8_t { compile, copy, run };

/// One line of the table.
struct Account {
  std::string device;
  std::string name;
  std::int64_t calls = 0;
  std::int64_t bytes = 0;
  std::array<double, 3> seconds{};  ///< For each Activity.
};

/// Any thread may use it.
class Ledger {
 public:
  explicit Ledger(bool keeps_spans) : keeps_spans_(keeps_spans) {}

  /// It is never moved or freed.
  Account& account(const std::string& device, const std::string& name);
  /// For work of this thread's that has just ended.
  void charge(Account& account, Activity activity, double seconds, std::int64_t bytes);

  /// True the first time.
  bool meets_device(const std::string& device);
  void set_copy_rate(const std::string& device, double bytes_per_second);
  /// Forgets the parent's work, whatever its other threads were doing.
  void restart_in_child();

  bool empty();
  std::string table();
  /// In the Trace Event Format, which Chrome and Perfetto open.
  std::string trace();

 private:
  struct Span {
    const Account* account;
    Activity activity;
    int thread;
    double end;
    double seconds;
    std::int64_t bytes;
  };

  const bool keeps_spans_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Account> accounts_;
  std::map<std::string, double> copy_rates_;
  std::vector<Span> spans_;
};

}  // namespace trine::detail
