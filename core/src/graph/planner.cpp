// The planner always takes the first statement that is to be stored, with as many of the next as can share
// its pass. Whenever it finds that some definition must be stored too, it marks that one and starts again, so
// that everything runs in the order of its call.
#include "graph/planner.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/fail.hpp"
#include "graph/alignment.hpp"
#include "graph/eager.hpp"
#include "graph/fuser.hpp"
#include "graph/recorder.hpp"
#include "graph/scope.hpp"
#include "ir/tiling.hpp"
#include "runtime/profile.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

using std::int64_t;

constexpr std::size_t most_members = 32;
constexpr std::size_t most_stages = 4;
// In additions. What the stages share is computed in each, which must cost less than storing it would.
constexpr int64_t most_stage_cost = 64;

/// Whether there are several rows, each of several points that follow one another.
bool has_rows(const ir::Domain& domain) {
  bool kept = false;
  bool reduced = false;
  for (const int64_t axis : domain.order) {
    if (domain.extents[axis] == 1) continue;
    if (reduced && !contains(domain.reduced, axis)) return false;
    (contains(domain.reduced, axis) ? reduced : kept) = true;
  }
  return kept && reduced;
}

/// A failure, or a loop that never ends, must not take other results with it.
bool runs_alone(const Statement& statement) {
  return statement.may_fail || statement.loops || statement.runs_at_call ||
         statement.destination.store >= Store::scattered;
}

bool same_points(const Statement& a, const Statement& b) {
  return a.points == b.points && a.node.domain.extents == b.node.domain.extents &&
         a.node.domain.order == b.node.domain.order && &a.storage().device == &b.storage().device &&
         a.scope == b.scope;
}

/// Small statements gain little from sharing a pass, and would need a program for each way of grouping them.
/// That pays only if the pass is replayed.
bool is_worth_merging(const Statement& statement) {
  return statement.points > ir::few_points || statement.scope != nullptr || eagerness() == Eagerness::never;
}

Recorder* recorder_of(const Statement& statement) {
  return statement.scope != nullptr ? statement.scope->recorder : nullptr;
}

class Planner {
 public:
  bool run(std::uint64_t schedule, bool may_leave_last, bool is_under_way, Batch& batch) {
    schedule_ = schedule;
    batch_ = &batch;
    promised_bytes_ = 0;
    while (Statement* first = next_stored(queue.first)) {
      if (!batch.has_room_for(first->storage().device)) return false;
      members_.assign(1, first);
      if (first->destination.store == Store::external || can_change_buffers(*first)) {
        if (!store_threatened()) hand_over(*first);
      } else if (const Stages stages = fuse_stages(*first); stages != Stages::marked) {
        if (stages == Stages::none && (!fuse(*first) || store_threatened())) continue;
        const bool may_grow =
            members_.size() < most_members && is_worth_merging(*first) && queue.last == members_.back();
        if (may_leave_last && may_grow && (is_under_way || batch.has_commands())) return true;
        if (stages == Stages::none && store_shared()) continue;
        if (!batch.has_memory_for(members_)) return false;
        emit(stages == Stages::fused);
      }
      if (!batch.tail.members.empty()) return next_stored(queue.first, batch.tail.members) == nullptr;
    }
    return true;
  }

 private:
  enum class Stages : std::uint8_t {
    none,
    fused,
    marked,  ///< Something must be stored first.
  };

  bool is_scheduled(const Statement& statement) const { return statement.notes.schedule == schedule_; }

  Statement* next_stored(Statement* statement, std::span<Statement* const> ignored = {}) const {
    while (statement != nullptr && !(is_scheduled(*statement) && statement->notes.stored &&
                                     std::ranges::find(ignored, statement) == ignored.end()))
      statement = statement->next;
    return statement;
  }

  /// Whether it copies the whole of an array that nothing else will read.
  bool can_change_buffers(const Statement& statement) const {
    const Node& node = statement.node;
    if (node.lower != pass_through || node.join || node.inputs[0].storage == nullptr) return false;
    const Input& input = node.inputs[0];
    const Storage& source = *input.storage;
    const Storage& target = statement.storage();
    const Recorder* recorder = recorder_of(statement);
    return !source.is_held() && source.readers == 1 && source.writers == 0 && source.producer == nullptr &&
           source.bytes == target.bytes && (!statement.is_write() || statement.replaces()) &&
           !source.exposed && !target.exposed && !statement.may_fail && input.dtype == node.result &&
           input.offset == statement.destination.offset &&
           same_mapping(node.domain.extents, input.strides, statement.destination.strides) &&
           !target.device.has_streams() && source.launches_reading == batch_->reads_of(source) &&
           source.scope == statement.scope && (recorder == nullptr || recorder->allows_hand_over(target));
  }

  /// Ends a statement that needs no command.
  void hand_over(Statement& statement) {
    if (statement.destination.store == Store::external) return dequeue(statement);
    Storage& source = *statement.node.inputs[0].storage;
    // Earlier commands of the batch may use either block.
    batch_->touch(source, true);
    batch_->touch(statement.storage(), true);
    if (Recorder* recorder = recorder_of(statement)) recorder->hand_over(source, statement.storage());
    std::swap(source.data, statement.storage().data);
    batch_->commit(members_);
  }

  /// Reductions of rows may run together with what follows them, as in a softmax.
  Stages fuse_stages(Statement& first) {
    if (!first.node.reduces || runs_alone(first) || !first.storage().device.can_launch_rows() ||
        !has_rows(first.node.domain))
      return Stages::none;
    for (Statement* next = &first; next->node.reduces && members_.size() < most_stages;) {
      next = next_stored(next->next);
      if (next == nullptr || next->is_write() || next->node.join || runs_alone(*next) ||
          !same_points(first, *next) ||
          (next->node.reduces && next->node.domain.reduced != first.node.domain.reduced))
        break;
      members_.push_back(next);
    }
    const auto is_cheap = [](const Pass& stage) { return plan_for(stage).cost <= most_stage_cost; };
    for (; members_.size() > 1; members_.pop_back()) {
      if (Statement* obstacle = fuser_.fuse_stages(members_)) {
        obstacle->notes.stored = true;
        return Stages::marked;
      }
      if (members_.size() < 2) break;
      if (fuser_.ends_in_reader() && std::ranges::all_of(fuser_.passes(), is_cheap)) return Stages::fused;
    }
    return Stages::none;
  }

  void gather_members(Statement& first, std::size_t most) {
    members_.assign(1, &first);
    if (runs_alone(first) || first.node.reduces || (first.is_write() && !is_worth_merging(first))) return;
    std::size_t passed = 0;
    for (Statement* next = &first; members_.size() < most && passed < most_members;) {
      if ((next = next_stored(next->next)) == nullptr) return;
      const bool is_plain = !next->is_write() && !next->node.reduces;
      const bool is_total = !next->node.reduces || next->storage().bytes == itemsize(next->node.result);
      if (same_points(first, *next) && !runs_alone(*next) && is_total &&
          (is_plain || (is_worth_merging(first) && passed == 0))) {
        members_.push_back(next);
        if (next->node.reduces) return;
      } else if (next->is_write()) {
        return;
      } else {
        // A definition can be overtaken by others, but not by a write.
        ++passed;
      }
    }
  }

  /// Returns false if it has marked something instead.
  bool fuse(Statement& first) {
    // Most attempts end at the second member, so the search for more is put off.
    for (std::size_t most = 2;; most *= 4) {
      gather_members(first, most);
      if (Statement* obstacle = fuser_.fuse(members_)) {
        if (fuse_aligned(first, obstacle)) return true;
        obstacle->notes.stored = true;
        return false;
      }
      if (members_.size() < most || most >= most_members) break;
    }
    if (!members_.empty()) return true;
    // It would overwrite what other points read. A copy that must be stored in any case may settle that.
    members_.assign(1, &first);
    if (store_threatened()) return false;
    for (const Input& input : first.node.inputs) {
      if (input.storage == nullptr || input.storage->producer == nullptr) continue;
      input.storage->producer->notes.stored = true;
      return false;
    }
    fail<ValueError>("{}: the destination overlaps the indices or the mask", first.node.name);
  }

  /// Writes may need a definition at several positions only because they shift their values differently.
  bool fuse_aligned(Statement& first, Statement*& obstacle) {
    if (members_.size() < 2 || !may_be_aligned(first)) return false;
    gather_members(first, most_members);
    const std::vector<Cell> cells = align(members_);
    return !cells.empty() && fuser_.fuse_cells(cells, obstacle);
  }

  static void count_reads(const Statement& reader, std::uint64_t walk, int Storage::Notes::*count) {
    for (const Input& input : reader.node.inputs) {
      if (input.storage != nullptr) ++(input.storage->notes(walk).*count);
    }
  }

  /// Marks the definitions that outlive the members, and that read what those overwrite. Of a chain, it
  /// stores those that something else needs. Returns whether there were any.
  bool store_threatened() {
    const auto last_write =
        std::find_if(members_.rbegin(), members_.rend(), std::mem_fn(&Statement::is_write));
    if (last_write == members_.rend()) return false;
    const std::uint64_t walk = begin_walk();
    const std::uint64_t end = (*last_write)->number;
    survivors_.clear();
    auto member = members_.rbegin();
    for (Statement* statement = *member; statement != nullptr; statement = statement->previous) {
      if (!is_scheduled(*statement)) continue;
      Storage& storage = statement->storage();
      const bool is_member = member != members_.rend() && *member == statement;
      member += is_member ? 1 : 0;
      statement->notes.threatened = false;
      if (is_member ||
          (!is_kept(storage) && !statement->notes.stored && storage.notes(walk).reads == storage.readers)) {
        count_reads(*statement, walk, &Storage::Notes::reads);
      } else if (statement->number < end) {
        count_reads(*statement, walk, &Storage::Notes::surviving_reads);
        survivors_.push_back(statement);
      }
    }
    bool any = false;
    for (Statement* each : std::views::reverse(survivors_)) {
      Statement& survivor = *each;
      if (!is_threatened(survivor)) continue;
      Storage& storage = survivor.storage();
      const Storage::Notes& notes = storage.notes(walk);
      const bool is_needed = is_kept(storage) || notes.reads + notes.surviving_reads < storage.readers;
      (is_needed ? survivor.notes.stored : survivor.notes.threatened) = true;
      any = any || is_needed;
    }
    return any;
  }

  static bool is_kept(const Storage& storage) { return storage.is_held() || storage.writers > 0; }

  bool is_threatened(const Statement& survivor) const {
    return std::ranges::any_of(survivor.node.inputs, [&](const Input& input) {
      if (input.storage == nullptr) return false;
      if (input.storage->producer != nullptr && input.storage->producer->notes.threatened) return true;
      return std::ranges::any_of(members_, [&](const Statement* member) {
        return member->is_write() && member->number > survivor.number &&
               member->may_change(survivor.node, input);
      });
    });
  }

  /// Marks the expensive definitions that other passes would compute again. Returns whether there were any.
  bool store_shared() {
    const auto is_suspect = [](const Statement* statement) {
      return statement->notes.cost >= expensive && statement->storage().readers > 1;
    };
    if (std::ranges::none_of(fuser_.fused(), is_suspect)) return false;
    const std::uint64_t walk = begin_walk();
    for (const Statement* member : members_) count_reads(*member, walk, &Storage::Notes::reads);
    for (const Statement* statement : fuser_.fused()) count_reads(*statement, walk, &Storage::Notes::reads);
    bool any = false;
    for (Statement* statement : fuser_.fused()) {
      Storage& storage = statement->storage();
      if (!is_suspect(statement) || storage.notes(walk).reads == storage.readers) continue;
      // To compute a few of its points again is cheap, and so is anything beside a growing pile.
      if (members_[0]->points < statement->points / 2) continue;
      if (!storage.is_held() && queue.retained_bytes + promised_bytes_ > most_retained_bytes) continue;
      promised_bytes_ += storage.is_held() ? 0 : storage.bytes;
      any = statement->notes.stored = true;
    }
    return any;
  }

  void emit(bool has_stages) {
    Batch& batch = *batch_;
    recorder_ = recorder_of(*members_[0]);
    for (Statement* member : members_) {
      if (recorder_ != nullptr && member->storage().data == nullptr)
        recorder_->add_buffer(member->storage(), false);
      batch.write_to(member->storage(), member->node.name);
    }
    if (recorder_ != nullptr)
      recorder_->begin_pass(members_[0]->loops || std::ranges::any_of(members_, &Statement::is_write));
    bool has_loop = false;
    bool is_piece = false;
    for (const Pass& pass : fuser_.passes()) {
      Plan& plan = plan_for(pass);
      has_loop = has_loop || plan.has_loop;
      for (const std::uint16_t operand : std::span(plan.lowered.operands).subspan(plan.lowered.written)) {
        if (Storage* storage = pass.operands[operand].storage) batch.touch(*storage, false);
      }
      add_commands(pass, plan, has_stages, is_piece);
    }
    if (recorder_ != nullptr) recorder_->end_pass(has_stages, has_loop, fuser_.passes()[0].sites);
    for (Statement* statement : fuser_.fused()) statement->fused_before = true;
    promised_bytes_ = 0;
    const bool is_watched = validating() || profiling();
    const Statement& first = *members_[0];
    if (!has_stages && !is_watched && !first.may_fail && !has_loop && !first.runs_at_call) {
      batch.prepare(members_.back()->node.name);
      return batch.commit(members_);
    }

    Batch::Tail& tail = batch.tail;
    tail.has_stages = has_stages;
    tail.has_loop = has_loop;
    tail.sites = fuser_.passes()[0].sites;
    for (const Pass::Operand& operand : fuser_.passes()[0].operands) {
      if (operand.storage != nullptr) tail.inherited.add(operand.storage->faults);
    }
    if (is_watched) {
      tail.description = describe();
      tail.bytes_moved = bytes_moved();
    }
    tail.members = members_;
  }

  void add_commands(const Pass& pass, Plan& plan, bool is_stage, bool& is_piece) {
    const auto add = [&](const ir::Domain& domain) {
      const Batch::Added added = batch_->add(plan, domain, walks_, pass.scalars, is_piece);
      if (recorder_ != nullptr) recorder_->add(pass, plan, added, is_piece);
      is_piece = true;
    };
    plan.place(pass, walks_);
    if (is_stage || element_count(pass.domain.extents) < ir::least_tiled_points) return add(pass.domain);
    std::vector<ir::Placement> placements;
    placements.reserve(walks_.size());
    for (const std::uint16_t operand : plan.lowered.operands)
      placements.emplace_back(walks_[placements.size()].address, pass.operands[operand].strides);
    const bool on_host = members_[0]->storage().device.memory() == TRINE_MEMORY_HOST;
    const std::vector<ir::Piece> tiles =
        ir::pieces_of(plan.lowered.program, pass.domain, placements, on_host);
    if (tiles.empty()) add(pass.domain);
    for (const ir::Piece& tile : tiles) {
      ir::walks_of(plan.lowered.program, tile.placements, walks_);
      add(tile.domain);
    }
  }

  /// Such as "sum, fused with sin, add".
  std::string describe() const {
    std::vector<const Statement*> others(fuser_.fused().begin(), fuser_.fused().end());
    others.insert(others.end(), members_.begin(), members_.end() - 1);
    std::ranges::sort(others, {}, &Statement::number);
    std::vector<std::string> names;
    for (const Statement* statement : others) {
      if (std::ranges::count(names, statement->node.name) == 0) names.emplace_back(statement->node.name);
    }
    return members_.back()->node.name + (names.empty() ? "" : ", fused with " + support::join(names, ", "));
  }

  /// The least that must be read and written: each storage counts once for each.
  int64_t bytes_moved() const {
    const bool has_pieces = members_[0]->points > element_count(fuser_.passes()[0].domain.extents);
    std::map<std::pair<const Storage*, bool>, int64_t> bytes;
    for (const Pass& pass : fuser_.passes()) {
      const Lowered& lowered = plan_for(pass).lowered;
      for (std::size_t place = 0; place < lowered.operands.size(); ++place) {
        const Pass::Operand& operand = pass.operands[lowered.operands[place]];
        if (operand.storage == nullptr) continue;
        int64_t own = itemsize(operand.dtype);
        for (std::size_t axis = 0; axis < operand.strides.size(); ++axis)
          own *= operand.gathered || operand.strides[axis] != 0 ? pass.domain.extents[axis] : 1;
        int64_t& counted = bytes[{operand.storage, place < lowered.written}];
        counted = std::min(has_pieces ? counted + own : std::max(counted, own), operand.storage->bytes);
      }
    }
    int64_t total = 0;
    for (const auto& [use, count] : bytes) total += count;
    return total;
  }

  std::uint64_t schedule_ = 0;
  Batch* batch_ = nullptr;
  Recorder* recorder_ = nullptr;  ///< Of the pass in hand.
  int64_t promised_bytes_ = 0;    ///< That the next pass will add to the retained ones.
  std::vector<Statement*> members_;
  std::vector<Statement*> survivors_;  ///< The latest is first.
  Fuser fuser_;
  std::vector<ir::Walk> walks_;
};

/// It is kept for the capacity of its lists. Nothing lets go of the lock while it runs.
Planner* planner = nullptr;

}  // namespace

bool plan(std::uint64_t schedule, bool may_leave_last, bool is_under_way, Batch& batch) {
  if (planner == nullptr) planner = new Planner;
  return planner->run(schedule, may_leave_last, is_under_way, batch);
}

void free_planner() { delete std::exchange(planner, nullptr); }

}  // namespace trine::detail
