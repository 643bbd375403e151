#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <trine/plugin.h>

#include "backends/cuda/bundle_kernels.hpp"
#include "backends/cuda/device/bundle.hpp"

namespace trine::cuda {

/// A command that has its own kernel, or else a bundle.
struct ScriptLaunch {
  const trine_script_command* command = nullptr;

  std::size_t first_word = 0;
  std::uint32_t kernel = 0;
  unsigned page_words = 0;
  unsigned pages_of_a_block = 0;
  std::array<unsigned, 2> grid{};
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  /// The run of `EncodedScript::tables` that fills its table.
  std::uint32_t first_parameter = 0;
  std::uint32_t parameter_count = 0;
};

/// Words as a bundle reads them.
struct RelativeWords {
  std::size_t size() const { return constants.size(); }
  /// New words are zero.
  void resize(std::size_t size);
  void append(const RelativeWords& other, std::size_t begin, std::size_t end);

  std::vector<u64> constants;
  std::vector<unsigned char> entries;
};

struct EncodedScript {
  std::vector<ScriptLaunch> launches;
  RelativeWords pages;
  std::vector<std::uint32_t> tables;  ///< The numbers of parameters.
};

/// Packs commands into steps, pages and bundles; device/bundle.hpp has the layout. It begins another of each
/// whenever one is full, which only orders commands that could have run side by side.
class BundleWriter {
 public:
  explicit BundleWriter(std::uint32_t parameter_count) : parameters_(parameter_count) {}

  /// Whether a table has room for all of the command's parameters.
  bool can_bundle(const trine_script_command& command);

  /// The following steps run in turn, in one block.
  void begin_chain();
  /// The following commands are independent. A block takes tasks up to this many warps, or one larger one.
  void begin_level(int warps_of_a_block = most_step_warps);
  /// The task is worth sharing among `blocks`.
  void add_task(const trine_script_command& command, CodePlace code, const TaskHeader& header,
                int blocks = 1);
  void end_step();
  /// Adds a page of Arguments to the level.
  void add_arguments(const trine_script_command& command, CodePlace code, const Geometry& geometry);
  void add_alone(const trine_script_command& command);

  EncodedScript finish() &&;

 private:
  struct Parameter {
    unsigned char entry = 0;       ///< In the open bundle's table; 0 if it has none.
    std::uint64_t last_count = 0;  ///< The latest call of `count_parameters` that met it.
  };
  /// What the bundle that is being written has so far.
  struct OpenBundle {
    std::uint32_t kernel = 0;
    std::uint32_t parameter_count = 0;
    unsigned threads = 0;
    bool has_states = false;
    int height = 0;  ///< Of the grid.
    std::int64_t busy_blocks = 0;
    std::int64_t partial_words = 0;
    std::int64_t tickets = 0;
  };

  /// Of the command's distinct parameters: all, or those that the open table lacks.
  std::size_t count_parameters(const trine_script_command& command, bool only_new);
  /// Ends the bundle unless it has this kernel, and room in its table.
  void make_room(const trine_script_command& command, std::uint32_t kernel);
  /// Whether a further page with this many blocks would leave too much of the grid idle.
  bool is_wasteful(int blocks) const;
  void count_blocks(int blocks);
  template <class Record>
  std::size_t append_record(const Record& record);
  void append_words(const trine_script_command& command);
  void end_page();
  void end_bundle();

  EncodedScript script_;
  std::vector<Parameter> parameters_;
  std::uint64_t counts_ = 0;
  bool is_chain_ = false;
  int warps_of_a_block_ = most_step_warps;

  OpenBundle bundle_;
  /// Its finished pages, which have yet to be padded to one size.
  RelativeWords pages_;
  std::vector<std::size_t> page_ends_;

  // The open page. Its assignments count from the first of its commands' words.
  std::vector<Assignment> assignments_;
  RelativeWords commands_;
  int page_blocks_ = 0;
  int step_warps_ = 0;  ///< 0 if no step is open.
};

}  // namespace trine::cuda
