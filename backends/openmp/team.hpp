// Runs work on OpenMP threads, in whatever state the process is: pinned, forked, or already parallel.
#pragma once

#include <functional>

namespace trine::openmp {

/// Notes the state of the process. Call it once, when the plug-in is loaded.
void set_up_teams();
/// Ends our workers, so that other libraries' regions do not hang in the child.
void end_teams_before_fork();
/// Call it in a forked child.
void note_fork();

/// The threads that the caller could use now. It applies the affinity policy.
int available_threads();

/// Calls `work(thread, threads)` on each thread of a team, which may be the caller alone, and passes on an
/// exception.
using Work = std::function<void(int thread, int threads)>;
void run_on_team(const Work& work);
/// Called once, before any work, with a number of threads that the team will not exceed.
using Plan = std::function<void(int most_threads)>;
void run_on_planned_team(const Plan& plan, const Work& work);
/// `run_on_planned_team` for work that may never end, and so asks `should_stop`. The calling thread looks out
/// for Ctrl-C until every other has finished.
void run_interruptibly(const Plan& plan, const Work& work);

/// Whether the user has pressed Ctrl-C, or another thread of the team has failed. The work must then throw.
bool should_stop();

}  // namespace trine::openmp
