#include "marshal/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "backends/capabilities.hpp"
#include "backends/record_call.hpp"
#include "link/policy.hpp"
#include "link/symbols.hpp"
#include "marshal/executable.hpp"
#include "marshal/frame.hpp"
#include "marshal/guest.hpp"
#include "marshal/pack.hpp"
#include "marshal/runtime.hpp"
#include "marshal/variadic.hpp"
#include "model/handle_methods.hpp"
#include "model/ids.hpp"
#include "model/limits.hpp"
#include "model/spelling.hpp"
#include "model/symbols.hpp"

namespace isthmus {
namespace {

/// Two manifests may describe one native library, whose callbacks then concern both.
std::atomic<std::uint32_t>* watch_for(void* native_library) {
  static std::mutex mutex;
  static auto* const watches = new std::map<void*, std::atomic<std::uint32_t>>;
  const std::lock_guard lock(mutex);
  return &(*watches)[native_library];
}

Result<bool> takes_shortcuts() {
  const char* setting = std::getenv("ISTHMUS_TIER");
  const std::string_view tier = setting == nullptr ? "" : setting;
  if (tier.empty() || tier == "fast" || tier == "general") return tier != "general";
  return fail(ErrorKind::value, "ISTHMUS_TIER is `{}`; it can be `fast` or `general`", tier);
}

/// A declared release function serves if we can call it with the value alone.
bool can_release_with(const Method& method, const Type& released) {
  const auto is_visible = [](const Parameter& parameter) { return parameter.is_visible(); };
  const auto visible = std::ranges::find_if(method.parameters, is_visible);
  return std::ranges::count_if(method.parameters, is_visible) == 1 &&
         visible->direction == Direction::in && visible->type.kind != TypeKind::structure &&
         visible->type.scalar == released.scalar && !visible->type.is_sequence();
}

void add_null_hint(Method& finalizer) {
  static auto* const null = new Expression{
      .sort = Sort::address, .is_constant = true, .value = Operand::of_address(nullptr)};
  finalizer.parameters.push_back(
      {.name = "hint", .type = {.kind = TypeKind::pointer, .nullable = true}, .computed = null});
  finalizer.preparations.push_back({Preparation::Kind::compute, 1});
}

}  // namespace

Library::Library(Runtime& runtime, SharedManifest manifest, Linker linker, Backend& backend,
                 bool takes_shortcuts)
    : runtime_(runtime.shared_from_this()),
      manifest_(std::move(manifest)),
      linker_(std::move(linker)),
      backend_(backend),
      takes_shortcuts_(takes_shortcuts),
      takes_given_words_(takes_given_words(*manifest_)) {
  for (const Linker::Opened& opened : linker_.libraries()) {
    watches_.push_back(watch_for(opened.handle));
  }
}

Result<std::shared_ptr<Library>> Library::open(Runtime& runtime, const SharedManifest& manifest) {
  if (runtime.policy) {
    if (auto admitted = runtime.policy->admit(*manifest); !admitted) return failure_of(admitted);
  }
  auto backend = choose_backend();
  if (!backend) return failure_of(backend);
  auto shortcuts = takes_shortcuts();
  if (!shortcuts) return failure_of(shortcuts);
  if (const auto found = runtime.libraries.find(manifest.get()); found != runtime.libraries.end()) {
    auto linked = found->second.lock();
    if (linked && &linked->backend_ == *backend && linked->takes_shortcuts_ == *shortcuts) {
      return linked;
    }
  }
  auto linker = Linker::open(manifest->links, manifest->links.guest
                                                  ? symbols_of(*manifest, Functions::executable)
                                                  : std::set<std::string>());
  if (!linker) return about(manifest->name, std::move(linker.error()));

  auto library =
      std::make_shared<Library>(runtime, manifest, std::move(*linker), **backend, *shortcuts);
  for (const SharedManifest& used : manifest->uses) {
    auto opened = open(runtime, used);
    if (!opened) return opened;
    library->uses_.push_back(std::move(*opened));
  }
  if (auto initialized = library->initialize(); !initialized) {
    library->init_failure_ = std::move(initialized.error());
  }
  // Swept as often as the table doubles, so that loading stays linear.
  if (std::has_single_bit(runtime.libraries.size())) {
    std::erase_if(runtime.libraries, [](const auto& entry) { return entry.second.expired(); });
  }
  runtime.libraries[manifest.get()] = library;
  return library;
}

Result<> Library::initialize() {
  for (const auto& used : uses_) {
    if (used->init_failure_) return Failure(*used->init_failure_);
  }
  static const Method no_function;
  for (const Expression* call : manifest_->initializers) {
    const std::unique_ptr<Plan> outer = start_plan(no_function, "init");
    if (auto bound = bind_callees(*outer, call); !bound) return bound;
    Scratch scratch;
    Invocation invocation{.runtime = runtime_.get(), .can_raise = false};
    if (auto ran = Frame(*outer, scratch, invocation).value_of(*call); !ran) return failure_of(ran);
  }
  return {};
}

Library* Library::find_home(const Manifest* manifest, std::vector<Library*>& searched) {
  if (manifest == manifest_.get()) return this;
  if (std::ranges::find(searched, this) != searched.end()) return nullptr;
  searched.push_back(this);
  for (const auto& used : uses_) {
    if (Library* home = used->find_home(manifest, searched)) return home;
  }
  return nullptr;
}

Library& Library::home_of(const Declaration& declaration) {
  if (declaration.manifest == manifest_.get() || declaration.manifest == nullptr) return *this;
  std::vector<Library*> searched;
  Library* home = find_home(declaration.manifest, searched);
  return home != nullptr ? *home : *this;
}

Result<const Plan*> Library::plan(const Method& method) {
  if (method.is_unsafe && runtime_->policy) return runtime_->policy->refuse_unsafe(method.name);
  return inner_plan(method);
}

Result<const Plan*> Library::inner_plan(const Method& method) {
  if (Library& home = home_of(method); &home != this) return home.inner_plan(method);
  if (init_failure_) return about(method.name + ": the library's `init` failed", *init_failure_);
  if (const auto found = plans_.find(&method); found != plans_.end()) return found->second.get();
  if (binding_depth_ > limits::nesting) {
    return fail(ErrorKind::declaration, "{}: its release and callbacks lead back to it",
                method.name);
  }
  ++binding_depth_;
  auto bound = bind(method);
  --binding_depth_;
  if (!bound) return failure_of(bound);
  return plans_.try_emplace(&method, std::move(*bound)).first->second.get();
}

Result<const Plan*> Library::variant_plan(const Method& method,
                                          const std::vector<const Type*>& types) {
  auto& variants = variants_[&method];
  auto found = variants.find(types);
  if (found == variants.end()) {
    const auto rows = backend_.capabilities();
    if (!std::ranges::find(rows, capability::extra_arguments, &Capability::name)->supported) {
      return fail(ErrorKind::unsupported,
                  "{}: the {} backend has no {}; declare their types after its `...`", method.name,
                  backend_.name(), capability::extra_arguments);
    }
    auto extended = with_extras(method, types);
    if (!extended) return failure_of(extended);
    found = variants.emplace(types, Variant{std::move(*extended)}).first;
  }
  Variant& variant = found->second;
  if (variant.plan != nullptr) return variant.plan.get();
  auto bound = bind(variant.method);
  if (!bound) return failure_of(bound);
  variant.plan = std::move(*bound);
  std::uint16_t names = 0;
  for (Step& step : std::span(variant.plan->steps).last(types.size())) step.argument += ++names;
  variant.plan->visible += names;
  return variant.plan.get();
}

std::unique_ptr<Plan> Library::start_plan(const Method& method, std::string name) {
  auto plan = std::make_unique<Plan>();
  plan->name = std::move(name);
  plan->library = this;
  plan->runtime = runtime_.get();
  plan->watch = watches_.front();
  derive_plan(*plan, method, takes_shortcuts_);
  return plan;
}

Result<std::unique_ptr<Plan>> Library::bind(const Method& method) {
  if (auto known = check_executable(method); !known) return about(method.name, known.error());
  std::unique_ptr<Plan> plan =
      start_plan(method, method.name.empty() ? spell(method) : method.name);
  Result<> bound = method.symbol.empty() ? Result<>() : bind_symbol(*plan);
  for (Step& step : plan->steps) {
    if (bound) bound = bind_step(*plan, step);
  }
  if (bound) bound = bind_step(*plan, plan->result);
  method.for_each_expression([&](const Expression* expression) {
    if (bound) bound = bind_callees(*plan, expression);
  });
  if (!bound) return about(plan->name, std::move(bound.error()));
  if (plan->thunk.entry == nullptr) {
    auto thunk = thunk_for(backend_, manifest_->target, method);
    if (!thunk) return about(plan->name, std::move(thunk.error()));
    plan->thunk = *thunk;
  }
  if (linker_.imports().services != nullptr) run_through(linker_.imports(), *plan);
  sort_result(*plan, takes_given_words_);
  choose_shortcuts(*plan);
  return plan;
}

Result<> Library::bind_symbol(Plan& plan) {
  if (manifest_->links.pack) return bind_typed(linker_, plan);
  auto address = linker_.find(plan.method->symbol);
  if (!address) return failure_of(address);
  plan.address = *address;
  const std::span opened(linker_.libraries());
  for (std::size_t index = 1; index < opened.size(); ++index) {
    if (find_symbol(opened.first(index), plan.method->symbol) != *address) {
      plan.watch = watches_[index];
    }
  }
  return {};
}

Result<> Library::bind_step(const Plan& plan, Step& step) {
  const Parameter& parameter = *step.parameter;
  const Type& type = parameter.received_type();
  const bool is_received = parameter.is_result || parameter.direction == Direction::out;
  Result<const Plan*> bound = nullptr;
  if (type.kind == TypeKind::function && !is_received && parameter.computed == nullptr) {
    bound = callback_plan(type, parameter.raises,
                          [&] { return text("callback `{}` of {}", parameter.name, plan.name); });
    step.callback = bound.value_or(nullptr);
  } else if (is_received && parameter.ownership == Ownership::owned) {
    if (!parameter.release.empty()) {
      bound = release_plan(parameter.release, type);
    } else if (!type.handle->release.empty()) {
      bound = home_of(*type.handle).release_plan(type.handle->release, type);
    }
    step.release = bound.value_or(nullptr);
  }
  return bound ? Result<>() : failure_of(bound);
}

Result<> Library::bind_callees(Plan& caller, const Expression* expression) {
  Result<const Plan*> bound = nullptr;
  for_each_node(expression, [&](const Expression& node) {
    if (bound && node.callee != nullptr && (bound = inner_plan(*node.callee)))
      caller.callees.emplace_back(node.callee, *bound);
    if (bound && node.variable != nullptr) {
      if (auto address = home_of(*node.variable).address_of(*node.variable); !address)
        bound = failure_of(address);
    }
  });
  return bound ? Result<>() : failure_of(bound);
}

Result<const Plan*> Library::release_plan(const std::string& name, const Type& released) {
  const std::pair key(name, released.handle);
  if (const auto found = release_plans_.find(key); found != release_plans_.end()) {
    return found->second;
  }
  const auto declared = std::ranges::find(manifest_->methods, name, &Method::name);
  const bool is_declared = declared != manifest_->methods.end();
  Method& method = release_methods_.emplace_back();
  const bool is_finalizer = released.handle != nullptr && released.handle->has_finalizers;
  if (is_declared && !is_finalizer && !serves_only_as_release(*declared) &&
      can_release_with(*declared, released)) {
    method = *declared;
    method.success = {};
    method.result.ownership = Ownership::unstated;
    std::erase_if(method.preparations,
                  [](const Preparation& each) { return each.kind == Preparation::Kind::require; });
  } else {
    method.name = name;
    method.symbol = is_declared ? declared->symbol : name;
    if (is_declared) method.call_kind = declared->call_kind;
    const bool is_pointer = released.scalar == Scalar::pointer;
    method.parameters.push_back({.name = "value",
                                 .type = {.kind = is_pointer ? TypeKind::pointer : TypeKind::scalar,
                                          .scalar = released.scalar,
                                          .nullable = is_pointer}});
    if (is_finalizer) add_null_hint(method);
  }
  auto bound = inner_plan(method);
  if (bound) {
    release_plans_.emplace(key, *bound);
  } else if (&method == &release_methods_.back()) {
    release_methods_.pop_back();
  }
  return bound;
}

Result<const Plan*> Library::callback_plan(const Type& type, const Expression* raises,
                                           FunctionRef<std::string()> name) {
  if (const auto found = callback_plans_.find(&type); found != callback_plans_.end()) {
    return found->second.get();
  }
  const Method& method = *type.function;
  const std::string subject = name();
  if (const Parameter* refused = method.find_unexecuted())
    return fail(ErrorKind::unsupported, "{}: {}", subject, why_unexecuted(*refused));
  if (raises == nullptr) raises = type.raises;
  std::unique_ptr<Plan> plan = start_plan(method, subject);
  plan->raises = raises;
  plan->same_thread = type.same_thread;
  const auto check_output = [&](const Parameter& output) -> Result<> {
    const Result<> checked = check_callback_output(output);
    return checked ? checked : about(subject, checked.error());
  };
  Result<> bound = check_output(method.result);
  for (Step& step : plan->steps) {
    if (bound && step.parameter->direction != Direction::in) {
      bound = check_output(*step.parameter);
    } else if (const Handle* handle = step.parameter->type.handle;
               bound && step.parameter->takes_ownership() && !handle->release.empty()) {
      bound = home_of(*handle).release_plan(handle->release, handle->type).map([&](auto* release) {
        step.release = release;
      });
    }
  }
  method.for_each_expression([&](const Expression* expression) {
    if (bound) bound = bind_callees(*plan, expression);
  });
  if (bound) bound = bind_callees(*plan, raises);
  if (!bound) return failure_of(bound);
  auto shape = backend_.trampoline_shape(manifest_->target, method.signature());
  if (!shape) return about(subject, std::move(shape.error()));
  plan->shape = *shape;
  return callback_plans_.try_emplace(&type, std::move(plan)).first->second.get();
}

Result<std::byte*> Library::find(const Variable& variable) const {
  auto address = linker_.find(variable.symbol);
  if (!address) return about(variable.name, std::move(address.error()));
  return static_cast<std::byte*>(*address);
}

Result<std::byte*> Library::address_of(const Variable& variable) {
  if (const auto found = variables_.find(&variable); found != variables_.end())
    return found->second;
  auto memory = find(variable);
  // A thread-local one lies in no library's image, and has to be looked up each time.
  if (Dl_info image{}; memory && dladdr(*memory, &image) != 0) variables_[&variable] = *memory;
  return memory;
}

const Library::MethodTable& Library::handle_methods() {
  if (handle_methods_) return *handle_methods_;
  MethodTable& table = handle_methods_.emplace();
  for (const HandleMethod& method : handle_methods_of(*manifest_))
    table[method.handle].push_back(&method.as_member(renamed_methods_));
  return table;
}

void for_each_method(Library& home, const Handle& handle,
                     FunctionRef<void(Library&, const Method&)> visit) {
  std::vector<std::shared_ptr<Library>> libraries{home.shared_from_this()};
  for (const auto& [manifest, linked] : home.runtime().libraries) {
    auto other = linked.lock();
    if (other && other.get() != &home && !manifest->uses.empty())
      libraries.push_back(std::move(other));
  }
  for (const auto& library : libraries) {
    const auto found = library->handle_methods().find(&handle);
    if (found == library->handle_methods().end()) continue;
    for (const Method* method : found->second) visit(*library, *method);
  }
}

}  // namespace isthmus
