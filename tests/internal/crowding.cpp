#include "backends/openmp/crowding.hpp"

#include <thread>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using std::chrono::milliseconds;

/// A team of 16, whose regions take 8 ms by a clock of its own.
struct Timeline {
  void run(int regions, int latecomers, milliseconds pause = {}) {
    for (int region = 0; region < regions; ++region) {
      const auto start = now + pause;
      now = start + milliseconds(8);
      crowding.note_region(start, now, latecomers);
    }
  }
  int size(milliseconds later = {}) const { return crowding.team_size(16, now + later); }

  openmp::Crowding crowding;
  openmp::Clock::time_point now{std::chrono::hours(1)};
};

TEST_SUITE_BEGIN("crowding");

TEST_CASE("a thread is late only if it keeps one that has finished waiting") {
  openmp::Latecomers latecomers;
  latecomers.note_start();
  std::this_thread::sleep_for(milliseconds(2));
  latecomers.note_start();
  CHECK_EQ(latecomers.count(), 0);
  latecomers.note_finish();
  std::this_thread::sleep_for(milliseconds(2));
  latecomers.note_finish();
  latecomers.note_start();
  CHECK_EQ(latecomers.count(), 1);
}

TEST_CASE("three stalls in a row take the late threads out of the team for a quarter of a second") {
  Timeline team;
  team.run(2, 2);
  CHECK_EQ(team.size(), 16);
  team.run(1, 2);
  CHECK_EQ(team.size(), 14);
  team.run(10, 0);
  CHECK_EQ(team.size(milliseconds(169)), 14);
  CHECK_EQ(team.size(milliseconds(170)), 16);
}

TEST_CASE("stalls with a pause or a prompt region between them change nothing") {
  Timeline team;
  team.run(10, 15, milliseconds(11));
  CHECK_EQ(team.size(), 16);
  for (int turn = 0; turn < 5; ++turn) {
    team.run(1, 0);
    team.run(2, 1);
    CHECK_EQ(team.size(), 16);
  }
}

TEST_CASE("a smaller team that stalls shrinks again, and a whole one starts afresh") {
  Timeline team;
  team.run(3, 2);
  team.run(3, 1);
  CHECK_EQ(team.size(), 13);
  team.run(1, 1, milliseconds(250));
  CHECK_EQ(team.size(), 16);
  team.run(2, 1);
  CHECK_EQ(team.size(), 15);
}

TEST_CASE("a team keeps at least half its threads") {
  Timeline team;
  team.run(9, 15);
  CHECK_EQ(team.size(), 8);
  CHECK_EQ(team.crowding.team_size(3, team.now), 2);
  CHECK_EQ(team.crowding.team_size(2, team.now), 1);
  CHECK_EQ(team.crowding.team_size(1, team.now), 1);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
