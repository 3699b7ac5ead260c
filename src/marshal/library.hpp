// A manifest, linked into one runtime. Its functions are bound on first use.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/backend.hpp"
#include "link/linker.hpp"
#include "marshal/plan.hpp"
#include "marshal/threads.hpp"
#include "model/manifest.hpp"
#include "support/function_ref.hpp"
#include "support/result.hpp"

namespace isthmus {

class Runtime;

/// Used under its runtime's lock. Its plans last as long as it does.
class Library : public std::enable_shared_from_this<Library> {
 public:
  /// Opens the native libraries and runs `init`, unless the manifest is linked here already.
  [[nodiscard]] static Result<std::shared_ptr<Library>> open(Runtime& runtime,
                                                             const SharedManifest& manifest);

  Library(Runtime& runtime, SharedManifest manifest, Linker linker, Backend& backend,
          bool takes_shortcuts);

  [[nodiscard]] const Manifest& manifest() const { return *manifest_; }
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] Backend& backend() const { return backend_; }
  /// This library, or the used one that holds the declaration.
  [[nodiscard]] Library& home_of(const Declaration& declaration);

  /// Binds a function, with all that its calls may need: a call never fails halfway for a symbol.
  /// For a function pointer's type, the plan has no address.
  [[nodiscard]] Result<const Plan*> plan(const Method& method);
  /// For a call with extra arguments of these types, each of which follows its type's name.
  [[nodiscard]] Result<const Plan*> variant_plan(const Method& method,
                                                 const std::vector<const Type*>& types);
  /// For host functions that C calls through `type`. `name` names them in messages.
  [[nodiscard]] Result<const Plan*> callback_plan(const Type& type, const Expression* raises,
                                                  FunctionRef<std::string()> name);
  [[nodiscard]] Result<std::byte*> address_of(const Variable& variable);
  /// Afresh, as this thread sees it. It needs no lock.
  [[nodiscard]] Result<std::byte*> find(const Variable& variable) const;
  /// Once its address has been found.
  [[nodiscard]] bool is_thread_local(const Variable& variable) const {
    return !variables_.contains(&variable);
  }

  /// Its functions that are also methods, by the handle that they take first.
  using MethodTable = std::unordered_map<const Handle*, std::vector<const Method*>>;
  [[nodiscard]] const MethodTable& handle_methods();

  /// Counts callbacks that may come from other threads, for each of the native libraries.
  void watch_callbacks(int change) {
    const auto step = static_cast<std::uint32_t>(change);
    for (Counter* watch : watches_) {
      if (is_only_thread()) {
        watch->store(watch->load(std::memory_order_relaxed) + step, std::memory_order_relaxed);
      } else {
        *watch += step;
      }
    }
  }

 private:
  using Counter = std::atomic<std::uint32_t>;
  struct Variant {
    Method method;
    std::unique_ptr<Plan> plan;  ///< Null until it has been bound.
  };

  [[nodiscard]] Result<> initialize();
  /// For a call that a declaration makes, which no policy judges as it would a script's.
  [[nodiscard]] Result<const Plan*> inner_plan(const Method& method);
  [[nodiscard]] Result<std::unique_ptr<Plan>> bind(const Method& method);
  [[nodiscard]] std::unique_ptr<Plan> start_plan(const Method& method, std::string name);
  [[nodiscard]] Result<> bind_symbol(Plan& plan);
  [[nodiscard]] Result<> bind_step(const Plan& plan, Step& step);
  [[nodiscard]] Result<> bind_callees(Plan& caller, const Expression* expression);
  [[nodiscard]] Result<const Plan*> release_plan(const std::string& name, const Type& released);
  [[nodiscard]] Library* find_home(const Manifest* manifest, std::vector<Library*>& searched);

  std::shared_ptr<Runtime> runtime_;
  SharedManifest manifest_;
  Linker linker_;
  Backend& backend_;
  bool takes_shortcuts_;
  bool takes_given_words_;
  std::vector<Counter*> watches_;  ///< One for each of the linker's libraries.
  std::vector<std::shared_ptr<Library>> uses_;
  std::optional<Error> init_failure_;
  std::uint32_t binding_depth_ = 0;

  std::unordered_map<const Method*, std::unique_ptr<Plan>> plans_;
  std::unordered_map<const Type*, std::unique_ptr<Plan>> callback_plans_;
  std::unordered_map<const Variable*, std::byte*> variables_;
  std::map<std::pair<std::string, const Handle*>, const Plan*> release_plans_;
  std::deque<Method> release_methods_;
  std::deque<Method> renamed_methods_;
  std::unordered_map<const Method*, std::map<std::vector<const Type*>, Variant>> variants_;
  std::optional<MethodTable> handle_methods_;
};

/// Calls `visit` for each method of a handle: its own library's, then those of the ones that use
/// it.
void for_each_method(Library& home, const Handle& handle,
                     FunctionRef<void(Library&, const Method&)> visit);

}  // namespace isthmus
