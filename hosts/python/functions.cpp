#include "python/functions.hpp"

#include <structmember.h>

#include <algorithm>
#include <array>
#include <vector>

#include "marshal/fast.hpp"
#include "marshal/fast_encoded.hpp"
#include "model/spelling.hpp"
#include "python/host.hpp"
#include "python/pickling.hpp"
#include "support/python_names.hpp"

namespace isthmus::python {
namespace {

/// It has the shape of both a vectorcall and a `METH_FASTCALL | METH_KEYWORDS` function.
using Entry = PyObject* (*)(PyObject* self, PyObject* const* arguments, std::size_t flagged_count,
                            PyObject* keywords);

struct BindingDetails {
  std::shared_ptr<Library> library;
  const Method* method;
  std::string doc;
};

/// The `self` of a builtin, or a method by itself.
struct Binding {
  PyObject base;
  Entry entry;
  const Plan* plan;
  void* address;
  PyMethodDef definition;
  BindingDetails* details;
};

PyTypeObject* binding_type = nullptr;

Binding& binding_of(PyObject* self) { return *reinterpret_cast<Binding*>(self); }

std::string parameter_name(const Parameter& parameter, std::size_t position) {
  return parameter.name == "_" ? text("_{}", position + 1) : python_name(parameter.name);
}

/// Puts keyword arguments in their places among the positional ones.
Result<> place_keywords(const Plan& plan, Host::Arguments given, PyObject* keywords,
                        std::span<PyObject*> placed) {
  const Place place = Place::of(plan.name);
  const auto keyword_count = static_cast<std::size_t>(PyTuple_GET_SIZE(keywords));
  if (given.size() > placed.size()) return Failure(wrong_count(plan, given.size() + keyword_count));
  std::copy_n(given.items, given.size(), placed.begin());
  for (std::size_t index = 0; index < keyword_count; ++index) {
    const std::string_view name =
        text_of(PyTuple_GET_ITEM(keywords, static_cast<Py_ssize_t>(index)));
    auto step = std::ranges::find_if(
        plan.steps, [&](const Step& each) { return each.parameter->name == name; });
    if (step == plan.steps.end()) {
      step = std::ranges::find_if(plan.steps, [&](const Step& each) {
        return parameter_name(*each.parameter, each.argument) == name;
      });
    }
    if (step == plan.steps.end()) return Failure(unknown_parameter(plan, name));
    if (!step->is_visible || placed[step->argument] != nullptr) {
      return Failure(place.parameter(*step->parameter)
                         .located(ErrorKind::type, step->is_visible
                                                       ? "it is given twice"
                                                       : "the caller does not pass it"));
    }
    placed[step->argument] = given[given.size() + index];
  }
  for (const Step& step : plan.steps) {
    if (step.is_visible && placed[step.argument] == nullptr) {
      return Failure(place.parameter(*step.parameter).located(ErrorKind::type, "it is missing"));
    }
  }
  return {};
}

[[gnu::noinline]] PyObject* call_with_keywords(PyObject* self, Host::Arguments given,
                                               PyObject* keywords) {
  return guarded([&] {
    const Binding& binding = binding_of(self);
    if (PyTuple_GET_SIZE(keywords) == 0)
      return binding.entry(self, given.items, given.size(), nullptr);
    const std::size_t count = binding.plan->visible;
    Scratch scratch;
    auto* placed =
        reinterpret_cast<PyObject**>(scratch.allocate(count * sizeof(PyObject*), 8, true));
    const Result<> is_placed = place_keywords(*binding.plan, given, keywords, {placed, count});
    return is_placed ? binding.entry(self, placed, count, nullptr) : set_error(is_placed.error());
  });
}

/// `call` gets the arguments by position.
template <PyObject* (*call)(const Binding&, Host::Arguments)>
[[gnu::always_inline]] inline PyObject* entry_to(PyObject* self, PyObject* const* items,
                                                 std::size_t flagged_count, PyObject* keywords) {
  const Host::Arguments arguments{items,
                                  static_cast<std::size_t>(PyVectorcall_NARGS(flagged_count))};
  if (keywords != nullptr) [[unlikely]]
    return call_with_keywords(self, arguments, keywords);
  return call(binding_of(self), arguments);
}

template <Tier tier, Yield yield, OpShape shape>
struct FastEntry {
  [[gnu::always_inline]] static PyObject* run(const Binding& binding, Host::Arguments arguments) {
    return FastTier<Host, tier, yield, shape>::call({}, *binding.plan, arguments);
  }
  static PyObject* call(PyObject* self, PyObject* const* items, std::size_t count,
                        PyObject* keywords) {
    return entry_to<run>(self, items, count, keywords);
  }
};

PyObject* run_encoded(const Binding& binding, Host::Arguments arguments) {
  return EncodedTier<Host>::call({}, *binding.plan, arguments);
}

PyObject* run_copying(const Binding& binding, Host::Arguments arguments) {
  Host host;
  return call_by_copying(host, *binding.plan, arguments);
}

PyObject* run_general(const Binding& binding, Host::Arguments arguments) {
  return Host::call_generally({}, *binding.plan, binding.address, arguments);
}

Entry entry_for(const Plan& plan) {
  if (plan.tier != Tier::general) return shaped_entry<FastEntry>(plan);
  if (plan.has_copying_tier) return entry_to<run_copying>;
  return plan.has_encoded_tier ? entry_to<run_encoded> : entry_to<run_general>;
}

void set_entry(Binding& binding, Entry entry) {
  binding.entry = entry;
  binding.definition.ml_meth = as_method(entry);
}

PyObject* first_entry(PyObject* self, PyObject* const* items, std::size_t count,
                      PyObject* keywords) {
  Binding& binding = binding_of(self);
  return guarded([&] {
    const auto plan = binding.details->library->plan(*binding.details->method);
    if (!plan) return set_error(plan.error());
    binding.plan = *plan;
    binding.address = binding.plan->address;
    set_entry(binding, entry_for(**plan));
    return binding.entry(self, items, count, keywords);
  });
}

/// Loading makes one for every function, and a comment can be long, so it is copied once.
std::string documentation_after(std::string opening, const Method& method) {
  opening += spell(method);
  if (method.doc.empty()) return opening;
  opening.reserve(opening.size() + 2 + method.doc.size());
  opening.append("\n\n").append(method.doc);
  return opening;
}

std::string documentation(const Method& method) { return documentation_after({}, method); }

std::string parameter_list(const Method& method) {
  std::vector<std::string> names;
  for (const Parameter& parameter : method.parameters) {
    if (parameter.is_visible()) names.push_back(parameter_name(parameter, names.size()));
  }
  return text("({})", join(names, ", "));
}

Ref new_binding(Library& library, const Method& method) {
  auto details = std::make_unique<BindingDetails>(library.shared_from_this(), &method);
  Binding* binding = PyObject_New(Binding, binding_type);
  if (binding == nullptr) return {};
  binding->details = details.release();
  binding->definition = {.ml_name = method.name.empty() ? "fn" : method.public_name.c_str(),
                         .ml_flags = METH_FASTCALL | METH_KEYWORDS};
  set_entry(*binding, first_entry);
  return Ref(as_object(binding));
}

/// `inspect` and `help` read the signature from the start of a builtin's docstring.
Ref as_builtin(const Ref& self, PyObject* module_name) {
  if (self == nullptr) return {};
  Binding& binding = binding_of(self);
  const Method& method = *binding.details->method;
  binding.details->doc =
      documentation_after(binding.definition.ml_name + parameter_list(method) + "\n--\n\n", method);
  binding.definition.ml_doc = binding.details->doc.c_str();
  return Ref(PyCFunction_NewEx(&binding.definition, self, module_name));
}

void destroy_binding(PyObject* self) {
  delete binding_of(self).details;
  free_instance(self);
}

PyObject* bind_to_handle(PyObject* self, PyObject* handle, PyObject* /*type*/) {
  return handle == nullptr ? Py_NewRef(self) : PyMethod_New(self, handle);
}

template <std::string (*describe)(const Method&)>
PyObject* describe_binding(PyObject* self, void* /*unused*/) {
  return guarded([&] { return to_str(describe(*binding_of(self).details->method)).release(); });
}

std::string name_of_method(const Method& method) { return method.public_name; }

PyObject* reduce_binding(PyObject* self, PyObject* /*unused*/) {
  const Binding& binding = binding_of(self);
  const bool is_builtin = binding.definition.ml_doc != nullptr;
  return reduce_function(*binding.details->library, *binding.details->method, is_builtin);
}

}  // namespace

bool make_binding_type() {
  static std::array methods{PyMethodDef{"__reduce__", reduce_binding, METH_NOARGS}, PyMethodDef{}};
  static std::array members{
      PyMemberDef{"__vectorcalloffset__", T_PYSSIZET, offsetof(Binding, entry), READONLY},
      PyMemberDef{}};
  static std::array properties{PyGetSetDef{"__doc__", describe_binding<documentation>},
                               PyGetSetDef{"__name__", describe_binding<name_of_method>},
                               PyGetSetDef{"__qualname__", describe_binding<name_of_method>},
                               PyGetSetDef{"__text_signature__", describe_binding<parameter_list>},
                               PyGetSetDef{}};
  binding_type =
      make_type("isthmus.Function", sizeof(Binding),
                Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
                {slot(Py_tp_dealloc, destroy_binding), slot(Py_tp_call, PyVectorcall_Call),
                 slot(Py_tp_descr_get, bind_to_handle), slot(Py_tp_members, members.data()),
                 slot(Py_tp_getset, properties.data()), slot(Py_tp_methods, methods.data())});
  return binding_type != nullptr;
}

bool is_binding(PyObject* value) { return Py_TYPE(value) == binding_type; }

const Plan* Host::callable_of(Value value, void*& address) {
  PyObject* self = PyCFunction_CheckExact(value) ? PyCFunction_GET_SELF(value) : nullptr;
  if (self == nullptr || !is_binding(self) || !binding_of(self).details->method->name.empty())
    return nullptr;
  address = binding_of(self).address;
  return binding_of(self).plan;
}

Result<const Plan*> plan_of(PyObject* value, void*& address) {
  PyObject* self = PyCFunction_CheckExact(value) ? PyCFunction_GET_SELF(value) : value;
  if (self == nullptr || !is_binding(self)) return nullptr;
  const Binding& binding = binding_of(self);
  if (binding.entry != first_entry) return address = binding.address, binding.plan;
  auto plan = binding.details->library->plan(*binding.details->method);
  if (plan) address = (*plan)->address;
  return plan;
}

Ref new_function(Library& library, const Method& method, PyObject* module_name) {
  return as_builtin(new_binding(library, method), module_name);
}

Ref new_method(Library& library, const Method& method) { return new_binding(library, method); }

Ref new_callable(const Plan& plan, void* address) {
  const Ref self = new_binding(*plan.library, *plan.method);
  if (self == nullptr) return {};
  Binding& binding = binding_of(self);
  binding.plan = &plan;
  binding.address = address;
  binding.definition.ml_doc = plan.name.c_str();
  set_entry(binding, entry_to<run_general>);
  return Ref(PyCFunction_New(&binding.definition, self));
}

}  // namespace isthmus::python
