// Runs the suite on the backend that TRINE_BACKEND names.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdlib>
#include <iostream>
#include <string>

#include <doctest/doctest.h>
#include <trine/trine.hpp>

#include "support/text.hpp"

namespace {

constexpr int skipped = 77;  // As Meson reads it.
unsigned cases_run = 0;

struct CaseCounter : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;
  void test_run_end(const doctest::TestRunStats& stats) override {
    cases_run = stats.numTestCasesPassingFilters;
    ConsoleReporter::test_run_end(stats);
  }
};
DOCTEST_REGISTER_REPORTER("counting", 0, CaseCounter);

/// TRINE_TEST_OPTIONAL names the backend that this run needs and that a machine may lack.
int status_without_backend(const std::string& name) {
  for (const trine::BackendInfo& backend : trine::backends()) {
    if (backend.name != name || !backend.devices.empty()) continue;
    std::cout << name << " cannot run here: " << backend.problem << '\n';
    for (const std::string& required :
         trine::support::split(trine::support::setting("TRINE_TEST_REQUIRE"), ", ")) {
      if (required == name) return EXIT_FAILURE;
    }
    return skipped;
  }
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) try {
  if (const std::string name = trine::support::setting("TRINE_TEST_OPTIONAL"); !name.empty()) {
    if (const int status = status_without_backend(name)) return status;
  }
  doctest::Context context;
  context.addFilter("reporters", "counting");
  context.applyCommandLine(argc, argv);
  const int status = context.run();
  return cases_run > 0 || context.shouldExit() ? status : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return EXIT_FAILURE;
}
