#include "python/classes.hpp"

#include <structmember.h>

#include <array>
#include <deque>
#include <unordered_map>
#include <vector>

#include "marshal/usual_plain.hpp"
#include "model/spelling.hpp"
#include "python/functions.hpp"
#include "python/host.hpp"
#include "python/pickling.hpp"
#include "support/python_names.hpp"

namespace isthmus::python {
namespace {

/// Lives in a capsule in its class's dictionary.
struct ClassDetails {
  std::shared_ptr<Library> library;
  const Declaration* declaration;
  const Type* type;
  std::vector<PyGetSetDef> fields;
  std::deque<std::string> texts;  ///< That `fields` point to.
  PyObject* python_class = nullptr;
  Ref weak_class;  ///< The collector clears this before it takes the class apart.
};

struct Registry {
  std::unordered_map<const Declaration*, ClassDetails*> by_declaration;
  std::unordered_map<const PyObject*, ClassDetails*> by_class;
  std::array<ClassDetails*, 64> recent{};  ///< Most look-ups end here, with no division.
  ClassDetails* constructed = nullptr;     ///< Last.
  PyTypeObject* struct_base = nullptr;
  PyTypeObject* handle_base = nullptr;
};

/// Never destroyed, since classes may outlive the statics.
Registry& registry = *new Registry;

void destroy_details(PyObject* capsule) {
  const std::unique_ptr<ClassDetails> details(
      static_cast<ClassDetails*>(PyCapsule_GetPointer(capsule, nullptr)));
  registry.by_class.erase(details->python_class);
  registry.constructed = nullptr;
  std::ranges::replace(registry.recent, details.get(), nullptr);
  const auto found = registry.by_declaration.find(details->declaration);
  if (found != registry.by_declaration.end() && found->second == details.get())
    registry.by_declaration.erase(found);
}

PyObject* get_field(PyObject* self, void* closure) {
  const Member& member = *static_cast<const Member*>(closure);
  Host host;
  if (Ref usual = get_usual_member(host, instance_of(self).object, member)) return usual.release();
  return marshal(
      [&](Marshaller& marshaller) { return marshaller.get_member(self, member).release(); });
}

int set_field(PyObject* self, PyObject* value, void* closure) {
  const Member& member = *static_cast<const Member*>(closure);
  if (value == nullptr) {
    PyErr_Format(PyExc_AttributeError, "the field `%s` cannot be deleted",
                 member.field->name.c_str());
    return -1;
  }
  Host host;
  const bool is_set =
      set_usual_member(host, instance_of(self).object, member, value) ||
      marshal([&](Marshaller& marshaller) { return marshaller.set_member(self, member, value); });
  return is_set ? 0 : -1;
}

std::string_view field_named(const Struct& structure, PyObject* keyword) {
  const std::string_view name = text_of(keyword);
  return name.ends_with('_') && structure.member(name) == nullptr ? declared_name(name) : name;
}

const ClassDetails& details_of(PyObject* type) {
  if (registry.constructed == nullptr || registry.constructed->python_class != type)
    registry.constructed = registry.by_class.find(type)->second;
  return *registry.constructed;
}

/// From plain values, each in its usual form. It may decline, with no error.
bool put_usual_arguments(const Struct& structure, std::span<PyObject* const> arguments,
                         std::size_t by_position, PyObject* keywords, std::byte* memory) {
  MemberFinder members(structure);
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Member* member = structure.members.data() + index;
    if (std::string_view name; index >= by_position) {
      PyObject* keyword = PyTuple_GET_ITEM(keywords, static_cast<Py_ssize_t>(index - by_position));
      member = Host::peek_text(keyword, name) ? members.find(name) : nullptr;
      if (member == nullptr || member < structure.members.data() + by_position) return false;
    }
    if (!put_usual_member(Host(), *member, arguments[index], memory)) return false;
  }
  return true;
}

/// `Vec2(1, 2)`, `Vec2(x=1, y=2)`, or from one dict or `Vec2`.
PyObject* construct_struct(PyObject* type, PyObject* const* arguments, std::size_t flagged_count,
                           PyObject* keywords) {
  const ClassDetails& details = details_of(type);
  const Struct& structure = *details.type->structure;
  const auto count = static_cast<std::size_t>(PyVectorcall_NARGS(flagged_count));
  const auto keyword_count =
      static_cast<std::size_t>(keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords));
  const bool is_whole = count == 1 && keyword_count == 0 &&
                        (PyDict_Check(arguments[0]) || as_object(Py_TYPE(arguments[0])) == type);
  if (!structure.pins && count + keyword_count <= structure.members.size()) {
    Ref made = new_struct(type, details.library.get(), structure);
    if (made == nullptr) return nullptr;
    std::byte* memory = instance_of(made).object.data;
    if (is_whole ? put_usual_plain(Host(), structure.type, arguments[0], memory)
                 : put_usual_arguments(structure, {arguments, count + keyword_count}, count,
                                       keywords, memory))
      return made.release();
  }
  const auto entries = [&](Marshaller::Visitor visit) {
    for (std::size_t index = 0; index < count + keyword_count; ++index) {
      const std::string_view name =
          index < count
              ? structure.members[index].field->name
              : field_named(structure,
                            PyTuple_GET_ITEM(keywords, static_cast<Py_ssize_t>(index - count)));
      if (const Member* member = index < count || count == 0 ? nullptr : structure.member(name);
          member != nullptr && member < structure.members.data() + count) {
        set_error(Place::of(structure.name)
                      .field(*member->field)
                      .located(ErrorKind::type, "it is given twice"));
        return false;
      }
      if (!visit(name, arguments[index])) return false;
    }
    return true;
  };
  return marshal([&](Marshaller& marshaller) {
    if (is_whole)
      return marshaller.convert(details.library.get(), structure.type, arguments[0]).release();
    if (count <= structure.members.size())
      return marshaller.construct(*details.library, structure, entries).release();
    return set_error(Place::of(structure.name)
                         .fault(ErrorKind::type, "it has {}, got {} values",
                                counted(structure.members.size(), "field"), count));
  });
}

PyObject* compare_structs(PyObject* self, PyObject* other, int op) {
  if (Py_TYPE(self) != Py_TYPE(other) || (op != Py_EQ && op != Py_NE)) Py_RETURN_NOTIMPLEMENTED;
  return Host::make_boolean(are_equal(instance_of(self).object, instance_of(other).object) ==
                            (op == Py_EQ))
      .release();
}

PyObject* copy_struct(PyObject* self, PyObject* /*unused*/) {
  return PyObject_CallOneArg(as_object(Py_TYPE(self)), self);
}

PyObject* copy_deeply(PyObject* self, PyObject* /*memo*/) {
  if (!instance_of(self).object.type->pins()) return copy_struct(self, nullptr);
  return PyErr_Format(PyExc_TypeError, "a deep copy of `%s` would share what its pointers lead to",
                      Py_TYPE(self)->tp_name);
}

/// Names and values, so that `dict(struct)` works.
PyObject* iterate_struct(PyObject* self) {
  const Ref pairs(PyList_New(0));
  for (const Member& member : instance_of(self).object.type->structure->members) {
    const Ref pair(pairs != nullptr ? Py_BuildValue("sN", member.field->name.c_str(),
                                                    get_field(self, const_cast<Member*>(&member)))
                                    : nullptr);
    if (pair == nullptr || PyList_Append(pairs, pair) < 0) return nullptr;
  }
  return pairs != nullptr ? PyObject_GetIter(pairs) : nullptr;
}

/// For `os.read(int(fd), …)`. There is no `__index__`, or a handle would pass as any integer.
PyObject* handle_as_integer(PyObject* self) {
  const HandleState& handle = state_of(self);
  if (handle.type->form != HandleForm::integer)
    return PyErr_Format(PyExc_TypeError, "`%s` is not an integer handle",
                        handle.type->name.c_str());
  Host host;
  return guarded([&] {
    return handle.is_open() ? make_word(host, handle.type->type,
                                        reinterpret_cast<const std::byte*>(&handle.value))
                                  .release()
                            : set_error(Place::of(handle.type->name).closed(handle));
  });
}

PyObject* close_handle(PyObject* self, PyObject* /*unused*/) {
  return guarded([&] {
    const Result<> closed = runtime().handles.close(state_of(self));
    return closed ? Py_NewRef(Py_None) : set_error(closed.error());
  });
}

PyObject* enter_handle(PyObject* self, PyObject* /*unused*/) {
  const HandleState& handle = state_of(self);
  return guarded([&] {
    return handle.is_open() ? Py_NewRef(self)
                            : set_error(Place::of(handle.type->name).closed(handle));
  });
}

PyObject* is_handle_closed(PyObject* self, void* /*unused*/) {
  return Host::make_boolean(!state_of(self).is_open()).release();
}

PyObject* show_handle(PyObject* self) {
  return guarded([&] { return to_str(show(state_of(self))).release(); });
}

void describe_fields(ClassDetails& details, const Struct* structure) {
  const std::span<const Member> members =
      structure != nullptr ? structure->members : std::span<const Member>();

  for (const Member& member : members) {
    const Field& field = *member.field;
    const std::string& doc = details.texts.emplace_back(
        spell(field.type) + (field.doc.empty() ? "" : "\n\n") + field.doc);
    details.fields.push_back(
        {field.name.c_str(), get_field, set_field, doc.c_str(), const_cast<Member*>(&member)});
    if (structure->member(python_name(field.name)) != nullptr) continue;
    details.fields.push_back(details.fields.back());
    details.fields.back().name = details.texts.emplace_back(python_name(field.name)).c_str();
  }
  details.fields.emplace_back();
}

/// `inspect` and `help` read the constructor's signature from its start.
std::string struct_doc(const Struct& structure) {
  std::vector<std::string> parameters;
  parameters.reserve(structure.members.size());
  for (const Member& member : structure.members)
    parameters.push_back(python_name(member.field->name) + "=0");
  return text("{}({})\n--\n\n{}", structure.public_name, join(parameters, ", "), structure.doc);
}

Class find_class(const Declaration& declaration) {
  ClassDetails*& recent =
      registry.recent[reinterpret_cast<std::uintptr_t>(&declaration) / 64 % registry.recent.size()];
  if (recent == nullptr || recent->declaration != &declaration) {
    const auto found = registry.by_declaration.find(&declaration);
    if (found == registry.by_declaration.end()) return {};
    recent = found->second;
  }
  return {follow_weak(recent->weak_class), recent->library.get()};
}

Class make_class(Library& home, const Declaration& declaration, const Type& type) {
  const bool is_struct = type.kind == TypeKind::structure;
  auto owned = std::make_unique<ClassDetails>(home.shared_from_this(), &declaration, &type);
  describe_fields(*owned, is_struct ? type.structure : type.handle->underlying.structure);
  const Ref capsule(PyCapsule_New(owned.get(), nullptr, destroy_details));
  if (capsule == nullptr) return {};
  ClassDetails& details = *owned.release();

  Ref made(as_object(make_type(
      ("isthmus." + declaration.public_name).c_str(),
      is_struct ? sizeof(Instance) + inline_size(*type.structure) : sizeof(HandleInstance),
      Py_TPFLAGS_HAVE_GC,
      {slot(Py_tp_doc, (is_struct ? struct_doc(*type.structure) : declaration.doc).c_str()),
       slot(Py_tp_getset, details.fields.data()),
       slot(Py_tp_dealloc, is_struct ? destroy_instance : destroy_handle),
       slot(Py_tp_traverse, traverse_instance), slot(Py_tp_clear, clear_instance)},
      is_struct ? registry.struct_base : registry.handle_base)));
  if (made == nullptr || !make_class_picklable(made)) return {};
  auto* python_class = reinterpret_cast<PyTypeObject*>(made.get());
  details.weak_class = Ref(PyWeakref_NewRef(made, nullptr));
  if (details.weak_class == nullptr ||
      PyDict_SetItemString(python_class->tp_dict, "__isthmus__", capsule) < 0)
    return {};
  if (is_struct) python_class->tp_vectorcall = construct_struct;
  details.python_class = made;
  registry.by_class[made] = &details;
  registry.by_declaration[&declaration] = &details;
  registry.recent = {};
  return {std::move(made), &home};
}

/// A field and an earlier method keep their names.
bool add_method(PyObject* type, Library& library, const Method& method) {
  auto* python_class = reinterpret_cast<PyTypeObject*>(type);
  const Ref name(PyUnicode_InternFromString(method.member_name().data()));
  const Ref function = name != nullptr ? new_method(library, method) : Ref();
  if (function == nullptr || PyDict_SetDefault(python_class->tp_dict, name, function) == nullptr)
    return false;
  PyType_Modified(python_class);
  return true;
}

}  // namespace

bool add_base_classes(PyObject* module) {
  static std::array struct_methods{PyMethodDef{"__copy__", copy_struct, METH_NOARGS},
                                   PyMethodDef{"__deepcopy__", copy_deeply, METH_O},
                                   PyMethodDef{"__reduce__", reduce_object, METH_NOARGS},
                                   PyMethodDef{}};
  static std::array handle_methods{
      PyMethodDef{"close", close_handle, METH_NOARGS,
                  "close($self)\n--\n\nReleases it, children first. Closing again does nothing."},
      PyMethodDef{"__reduce__", reduce_handle, METH_NOARGS},
      PyMethodDef{"__enter__", enter_handle, METH_NOARGS},
      PyMethodDef{"__exit__", close_handle, METH_VARARGS}, PyMethodDef{}};
  static std::array handle_properties{PyGetSetDef{"closed", is_handle_closed}, PyGetSetDef{}};
  static std::array handle_members{
      PyMemberDef{"__weaklistoffset__", T_PYSSIZET, sizeof(HandleInstance) - sizeof(PyObject*),
                  READONLY},
      PyMemberDef{}};
  registry.struct_base =
      make_type("isthmus.Struct", sizeof(Instance), Py_TPFLAGS_BASETYPE,
                {slot(Py_tp_doc, "A C struct or union."), slot(Py_tp_repr, show_object),
                 slot(Py_tp_iter, iterate_struct), slot(Py_tp_richcompare, compare_structs),
                 slot(Py_tp_methods, struct_methods.data()), slot(Py_bf_getbuffer, export_memory),
                 slot(Py_bf_releasebuffer, release_export)});
  registry.handle_base = make_type(
      "isthmus.Handle", sizeof(HandleInstance), Py_TPFLAGS_BASETYPE,
      {slot(Py_tp_doc, "Something of C's that has a lifetime."), slot(Py_tp_repr, show_handle),
       slot(Py_nb_int, handle_as_integer), slot(Py_tp_finalize, finalize_handle),
       slot(Py_tp_methods, handle_methods.data()), slot(Py_tp_getset, handle_properties.data()),
       slot(Py_tp_members, handle_members.data())});
  return registry.struct_base != nullptr && registry.handle_base != nullptr &&
         PyModule_AddType(module, registry.struct_base) == 0 &&
         PyModule_AddType(module, registry.handle_base) == 0;
}

Class class_of(Library& library, const Struct& structure) {
  Class found = find_class(structure);
  if (found.type != nullptr) return found;
  return guarded([&] { return make_class(library.home_of(structure), structure, structure.type); });
}

Class class_of(Library& library, const Handle& handle) {
  Class found = find_class(handle);
  if (found.type != nullptr) return found;
  found = make_class(library.home_of(handle), handle, handle.type);
  for_each_method(library.home_of(handle), handle, [&](Library& declaring, const Method& method) {
    if (found.type != nullptr && !add_method(found.type, declaring, method)) found = {};
  });
  return found;
}

bool add_methods(Library& library, const Handle& handle) {
  const Class found = find_class(handle);
  return found.type == nullptr ||
         std::ranges::all_of(library.handle_methods().at(&handle), [&](const Method* method) {
           return add_method(found.type, library, *method);
         });
}

const Type* type_of_class(PyObject* candidate, Library*& library) {
  const auto found = registry.by_class.find(candidate);
  if (found == registry.by_class.end()) return nullptr;
  library = found->second->library.get();
  return found->second->type;
}

}  // namespace isthmus::python
