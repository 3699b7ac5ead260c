// What a call needs, worked out once when its function is bound.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "marshal/formula.hpp"
#include "marshal/memory.hpp"
#include "model/method.hpp"
#include "runtime/imports.hpp"

namespace isthmus {

class Library;
class Runtime;
struct BulkPlan;
struct Plan;

/// How the usual argument for a parameter gets into the record, with no judgement needed.
enum class Op : std::uint8_t {
  integer,
  f64,
  f32,
  boolean,
  pointer,
  text,
  handle,
  // The rest need more than the record.
  constant,
  length,  ///< `= len(x)`.
  sized_text,
  buffer,
  struct_value,
  struct_pointer,
  out_scalar,
  inout_integer,
  scoped_callback,
  general,  ///< It has no usual case.
};

/// How the copying tier passes what no op does, or what its op has declined.
enum class Copy : std::uint8_t {
  value,    ///< In the record: a number of 128 bits, or a struct from a dict.
  pointee,  ///< `ref` or `inout`.
  list,
  wide_text,
  out_value,
  new_handle,
  // The rest need the other arguments first.
  out_run,
  computed,
  none,
};

/// One parameter, or the result.
struct Step {
  Op op = Op::general;
  Copy copy = Copy::none;
  Scalar scalar = Scalar::pointer;
  bool nullable = false;
  bool is_big = false;
  bool is_writable = false;
  bool is_invalidated = false;
  bool is_visible = false;
  bool is_bytes = false;             ///< Its elements reach the host as bytes.
  bool is_shown = false;             ///< To a callback's function.
  std::uint16_t argument = 0;        ///< Its position among the visible ones.
  std::uint32_t offset = 0;          ///< In the record.
  std::uint32_t alignment_mask = 0;  ///< Of `element`,
  std::uint64_t size = 0;            ///< and its size.
  WordRange range;
  union {
    std::uint64_t bits = 0;  ///< Of a constant.
    std::uint32_t measured;  ///< The parameter that a length is of.
    const Handle* handle;
    const Type* element;  ///< Of a buffer; the struct.
  };
  const Parameter* parameter = nullptr;
  const Plan* release = nullptr;   ///< Of an owned value that we receive.
  const Plan* callback = nullptr;  ///< Of a function that we pass.
};

/// The tiers, from the fastest. Each fast one runs the ops of those before it.
enum class Tier : std::uint8_t {
  no_arguments,
  integers,
  values,
  memory,
  guarded,  ///< Scripts may run meanwhile, so it locks its handles and lends nothing that can move.
  general,
};

/// How a fast tier gives the result.
enum class Yield : std::uint8_t { nothing, integer, f64, other };

/// What a fast tier has room for on its stack.
namespace fast_limits {
constexpr std::size_t parameters = 32;
constexpr std::size_t record = 512;
constexpr std::size_t result = 256;
constexpr std::size_t strings = 4096;  ///< With their headers.
constexpr std::size_t outputs = 3;
constexpr std::size_t copies = 2048;  ///< Little, since callbacks may nest deeply.
constexpr std::size_t copied_outputs = 8;
constexpr std::size_t guarded_handles = 3;
constexpr std::size_t shown = 6;  ///< To a callback's function.
}  // namespace fast_limits

struct Plan {
  // What every fast call reads.
  Thunk thunk;
  void* address = nullptr;  ///< Null for a function pointer's type.
  Runtime* runtime = nullptr;
  /// The native library's live callbacks that may come from other threads.
  const std::atomic<std::uint32_t>* watch = nullptr;
  std::vector<Step> steps;
  std::size_t visible = 0;
  bool has_status = false;
  std::array<std::int64_t, 2> ok_pair{};
  Step result;

  Tier tier = Tier::general;
  Yield yield = Yield::other;
  bool takes_shortcuts = true;  ///< False where `ISTHMUS_TIER=general` asks for none.
  bool blocking = false;
  bool reads_errno = false;
  bool has_checks = false;  ///< It reads `errno`, or has a formula before or after the call.
  bool returns_result = false;
  bool needs_preparing = true;
  bool checks_lengths = false;
  bool revisits_lengths = false;  ///< It checks some, or has one ahead of its buffer.
  bool has_mut_pointers = false;  ///< C may write pointers into a script's own struct.
  bool receives_owned = false;
  bool changes_lifetimes = false;    ///< It invalidates, or
  bool gives_or_keeps = false;       ///< has `consumed`, `kept` or `released`.
  bool takes_handle_simply = false;  ///< A handle that is ready and idle needs no other check.
  bool can_be_guarded = false;
  bool needs_guard = false;
  bool has_copying_tier = false;
  bool serves_fast = false;  ///< As a callback.
  std::uint32_t record_size = 0;
  std::uint32_t result_size = 0;  ///< With the room that a thunk needs.
  std::uint32_t result_alignment = 16;
  std::vector<std::uint32_t> outputs;          ///< The parameters that are returned.
  std::vector<Preparation> preparations;       ///< Those that no op covers.
  std::vector<std::int64_t> ok_values;         ///< If `ok` lists integers.
  std::vector<const Handle*> message_handles;  ///< The types that its status names.

  std::vector<std::optional<Formula>> requirements;
  std::optional<Formula> result_length;
  std::optional<Formula> ok_condition;
  const Step* new_handle = nullptr;  ///< That the copying tier gives.
  struct Formulas {
    std::optional<Formula> before;  ///< Its `= expr`, or the length of its `out` memory.
    std::optional<Formula> used;
  };
  std::vector<Formulas> formulas;  ///< By parameter; empty if none has a preparation.
  /// What its expressions call, so that they can be evaluated without the host's lock.
  std::vector<std::pair<const Method*, const Plan*>> callees;

  GuestCall guest;                ///< What `thunk` wraps, if the library imports from us.
  Thunk unsorted;                 ///< What `sort_result` has wrapped.
  bool has_encoded_tier = false;  ///< Only where `tier` is the general one.

  std::shared_ptr<const void> thunk_data;        ///< Of a pack's typed binding.
  mutable std::shared_ptr<const BulkPlan> bulk;  ///< Made when it is first mapped.

  const Method* method = nullptr;
  Library* library = nullptr;
  std::string name;

  // For a callback.
  const TrampolineShape* shape = nullptr;
  const Expression* raises = nullptr;
  std::uint32_t shown = 0;
  bool same_thread = false;

  /// Keeps the plan's library alive.
  [[nodiscard]] std::shared_ptr<const Plan> share() const;
  [[nodiscard]] bool is_ok(std::int64_t status) const {
    // Not `find`, whose unrolling costs more than these few values do.
    for (const std::int64_t ok : ok_values) {
      if (ok == status) return true;
    }
    return false;
  }
  /// Of a result as its thunk has left it.
  [[nodiscard]] bool passes_status(const std::byte* status) const {
    return !has_status || is_ok(read<std::int64_t>(status));
  }
  /// Likewise, for a plan with at most two successful values.
  [[nodiscard]] bool passes_pair(const std::byte* status) const {
    return !has_status || read<std::int64_t>(status) == ok_pair[0] ||
           read<std::int64_t>(status) == ok_pair[1];
  }
  [[nodiscard]] bool is_watched() const { return watch->load(std::memory_order_relaxed) != 0; }
  [[nodiscard]] bool must_unlock() const { return blocking || is_watched(); }
};

/// Fills in all that follows from the declaration alone.
void derive_plan(Plan& plan, const Method& method, bool takes_shortcuts);

/// Chooses the tier of a function whose callees and releases are bound.
void choose_shortcuts(Plan& plan);

}  // namespace isthmus
