#include "runtime/ledger.hpp"

#include <algorithm>
#include <new>

#include <fmt/core.h>
#include <unistd.h>

#include "support/text.hpp"

namespace trine::detail {
namespace {

constexpr std::size_t most_spans = 1'000'000;

double seconds_of(const Account& account, Activity activity) {
  return account.seconds.at(static_cast<std::size_t>(activity));
}

std::string figure(double value, int decimals, const char* unit = "") {
  return value > 0 ? fmt::format("{:.{}f}{}", value, decimals, unit) : "-";
}

std::string line_of(const Account& account, double copy_rate) {
  const double copying = seconds_of(account, Activity::copy);
  const double running = seconds_of(account, Activity::run);
  const double rate = static_cast<double>(account.bytes) / (copying + running);
  return fmt::format("{:>8} {:>11} {:>10} {:>10} {:>8} {:>8}  {}\n", account.calls,
                     figure(1e3 * seconds_of(account, Activity::compile), 1), figure(1e3 * copying, 3),
                     figure(1e3 * running, 3), figure(rate / 1e9, 2),
                     figure(running > 0 && copy_rate > 0 ? 100 * rate / copy_rate : 0, 0, "%"), account.name);
}

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const char letter : text) {
    const bool plain = static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\';
    result += plain ? std::string(1, letter) : fmt::format("\\u{:04x}", static_cast<int>(letter));
  }
  return result + '"';
}

}  // namespace

Account& Ledger::account(const std::string& device, const std::string& name) {
  const std::lock_guard lock(mutex_);
  return accounts_.try_emplace({device, name}, Account{device, name}).first->second;
}

void Ledger::charge(Account& account, Activity activity, double seconds, std::int64_t bytes) {
  const std::chrono::duration<double> now = std::chrono::steady_clock::now() - start_;
  const std::lock_guard lock(mutex_);
  account.seconds.at(static_cast<std::size_t>(activity)) += seconds;
  account.bytes += bytes;
  account.calls += activity == Activity::compile ? 0 : 1;
  if (keeps_spans_ && spans_.size() < most_spans)
    spans_.push_back({&account, activity, gettid(), now.count(), seconds, bytes});
}

bool Ledger::meets_device(const std::string& device) {
  const std::lock_guard lock(mutex_);
  return copy_rates_.try_emplace(device, 0).second;
}

void Ledger::set_copy_rate(const std::string& device, double bytes_per_second) {
  const std::lock_guard lock(mutex_);
  copy_rates_[device] = bytes_per_second;
}

void Ledger::restart_in_child() {
  // Only a compiling thread can have been in here, and it changes nothing but the spans and the figures.
  new (&mutex_) std::mutex;
  new (&spans_) std::vector<Span>;
  for (auto& [key, account] : accounts_) {
    account.calls = account.bytes = 0;
    account.seconds = {};
  }
}

bool Ledger::empty() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(accounts_, [](const auto& entry) { return entry.second.calls == 0; });
}

std::string Ledger::table() {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [device, copy_rate] : copy_rates_) {
    std::vector<const Account*> lines;
    for (const auto& [key, account] : accounts_) {
      if (account.device == device && account.calls > 0) lines.push_back(&account);
    }
    if (lines.empty()) continue;
    std::ranges::sort(lines, std::greater(), [](const Account* account) {
      return seconds_of(*account, Activity::copy) + seconds_of(*account, Activity::run);
    });
    text += fmt::format("trine: profile of {}, whose copy rate is {}\n", device,
                        copy_rate > 0 ? figure(copy_rate / 1e9, 2, " GB/s") : "unknown");
    text += "   calls  compile ms    copy ms     run ms     GB/s  of rate  kernel\n";
    for (const Account* account : lines) text += line_of(*account, copy_rate);
  }
  if (spans_.size() == most_spans) text += "trine: the trace has only the first million events\n";
  return text;
}

std::string Ledger::trace() {
  constexpr std::array categories{"compile", "copy", "run"};
  const std::lock_guard lock(mutex_);
  std::vector<std::string> events;
  events.reserve(spans_.size());
  for (const Span& span : spans_) {
    events.push_back(fmt::format(
        R"({{"name": {}, "cat": "{}", "ph": "X", "ts": {:.3f}, "dur": {:.3f}, "pid": {}, "tid": {}, )"
        R"("args": {{"device": {}, "bytes": {}}}}})",
        quoted((span.activity == Activity::compile ? "compiling " : "") + span.account->name),
        categories.at(static_cast<std::size_t>(span.activity)), 1e6 * (span.end - span.seconds),
        1e6 * span.seconds, getpid(), span.thread, quoted(span.account->device), span.bytes));
  }
  return "{\"traceEvents\": [\n" + support::join(events, ",\n") + "\n]}\n";
}

}  // namespace trine::detail
