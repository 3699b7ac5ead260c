#include "node/value_functions.hpp"

#include "marshal/usual.hpp"
#include "model/absent.hpp"

namespace isthmus::node {
namespace {

/// The first two values are a library and a type's address, or 0 and what the script gave.
template <napi_value (*work)(const Request&, Library*, const Type&)>
napi_value with_type(const Request& request) {
  auto* library = request[0].as<Library>();
  const std::string_view name = request.text_at(1);
  const Type* type = library != nullptr ? request[1].as<const Type>() : built_in_type(name);
  if (type == nullptr)
    return request.refuse(
        unknown_type(request.text_at(2), name, request.host.describe(request[1])));
  return work({request.marshaller, request.host, request.values.subspan(3)}, library, *type);
}

napi_value construct(const Request& request, Library* library, const Type& type) {
  if (request.values.size() == 1)
    return request.give(request.marshaller.convert(library, type, request[0]));
  if (request.values.empty() && type.kind == TypeKind::structure)
    return request.give(request.host.make_object(library, type, 1, false));
  return request.refuse(Place::of(type.name).fault(
      ErrorKind::type, "expected one object or value, got {}", request.values.size()));
}

napi_value make_buffer(const Request& request, Library* library, const Type& type) {
  return request.give(request.marshaller.make_buffer(library, type, request[0]));
}

napi_value size_of_type(const Request& request, Library* /*library*/, const Type& type) {
  const Object* object = Host::object_of(request[0]);
  return request.host.api().number(object != nullptr ? object->size() : type.size());
}

napi_value unsafe_read(const Request& request, Library* library, const Type& type) {
  return request.give(request.marshaller.unsafe_read(request[0], library, type, request[1]));
}

napi_value unsafe_write(const Request& request, Library* library, const Type& type) {
  return request.done(
      request.marshaller.unsafe_write(request[0], library, type, request[1], request[2]));
}

napi_value unsafe_view(const Request& request, Library* library, const Type& type) {
  return request.give(request.marshaller.unsafe_view(request[0], library, type, request[1]));
}

napi_value unsafe_address(const Request& request) {
  return request.give(request.marshaller.unsafe_address(request[0]));
}

napi_value unsafe_pointer(const Request& request) {
  return request.give(request.marshaller.unsafe_pointer(request[0], request[1]));
}

template <bool is_text>
napi_value unsafe_bytes(const Request& request) {
  return request.give(request.marshaller.unsafe_bytes(request[0], request[1], is_text));
}

napi_value get_constant(const Request& request) {
  return request.give(request.marshaller.constant(request.at<const Constant>(0)));
}

napi_value get_variable(const Request& request) {
  return request.give(
      request.marshaller.get_variable(request.at<Library>(0), request.at<const Variable>(1)));
}

/// Raises for a name that the library's header has.
napi_value refuse_absent(const Request& request) {
  const Manifest& manifest = request.at<Library>(0).manifest();
  std::string why = is_imported(manifest) ? explain_absent(manifest, request.text_at(1)) : "";
  return why.empty() ? request.done(true) : request.refuse({ErrorKind::attribute, std::move(why)});
}

napi_value set_variable(const Request& request) {
  return request.done(request.marshaller.set_variable(request.at<Library>(0),
                                                      request.at<const Variable>(1), request[2]));
}

napi_value get_member(const Request& request) {
  const Member& member = request.at<const Member>(1);
  const Value usual = get_usual_member(request.host, *Host::object_of(request[0]), member);
  return request.give(usual ? usual : request.marshaller.get_member(request[0], member));
}

napi_value set_member(const Request& request) {
  const Member& member = request.at<const Member>(1);
  return request.done(
      set_usual_member(request.host, *Host::object_of(request[0]), member, request[2]) ||
      request.marshaller.set_member(request[0], member, request[2]));
}

napi_value refuse_field(const Request& request) {
  const Struct& structure = *Host::object_of(request[0])->type->structure;
  return request.refuse(
      Place::of(structure.name).unknown_field(ErrorKind::attribute, structure, request.text_at(1)));
}

/// The package has checked that it is a whole number.
std::ptrdiff_t index_at(const Request& request, std::size_t index) {
  return static_cast<std::ptrdiff_t>(request[index].number());
}

napi_value get_element(const Request& request) {
  return request.give(request.marshaller.get_element(request[0], index_at(request, 1)));
}

napi_value set_element(const Request& request) {
  return request.done(request.marshaller.set_element(request[0], index_at(request, 1), request[2]));
}

napi_value count_elements(const Request& request) {
  return request.host.api().number(request.at<Object>(0).count);
}

napi_value copy_bytes(const Request& request) {
  const Object& object = request.at<Object>(0);
  if (!object.is_usable() || !object.type->is_plain())
    return request.refuse(
        {ErrorKind::type, "bytes: the buffer holds pointers, or is no longer valid"});
  const auto size = static_cast<std::ptrdiff_t>(object.type->size());
  const auto* bytes = reinterpret_cast<const char*>(object.data);
  return request.give(request.host.make_bytes(
      {bytes + (index_at(request, 1) * size), bytes + (index_at(request, 2) * size)}));
}

napi_value show_value(const Request& request) {
  const HandleState* handle = Host::handle_of(request[0]);
  return request.host.api().string(
      handle != nullptr ? show(*handle) : show(request.at<Object>(0), {"null", "true", "false"}));
}

napi_value are_objects_equal(const Request& request) {
  return request.host.api().boolean(request[0].tag() == Tag::object &&
                                    request[1].tag() == Tag::object &&
                                    are_equal(request.at<Object>(0), request.at<Object>(1)));
}

napi_value close_handle(const Request& request) {
  const Result<> closed = request.runtime().handles.close(request.at<HandleState>(0));
  return closed ? request.done(true) : request.refuse(closed.error());
}

napi_value is_handle_closed(const Request& request) {
  return request.host.api().boolean(!request.at<HandleState>(0).is_open());
}

napi_value handle_number(const Request& request) {
  const auto& handle = request.at<HandleState>(0);
  if (!handle.is_open()) return request.refuse(Place::of(handle.type->name).closed(handle));
  return request.give(make_word(request.host, handle.type->underlying,
                                reinterpret_cast<const std::byte*>(&handle.value)));
}

// These run while values are being put in the exchange, so they leave it alone.

template <bool retains>
napi_value with_memory(napi_env env, napi_callback_info info) {
  napi_value store = nullptr;
  std::size_t count = 1;
  void* data = nullptr;
  napi_get_cb_info(env, info, &count, &store, nullptr, nullptr);
  napi_get_arraybuffer_info(env, store, &data, nullptr);
  return retains ? retain_memory(Api(env), store) : Api(env).address(data);
}

/// Gives a struct that a wrapper made its header: `(header, data, library, struct, root)`.
napi_value place_header(napi_env env, napi_callback_info info) {
  std::array<napi_value, 5> given{};
  std::size_t count = given.size();
  napi_get_cb_info(env, info, &count, given.data(), nullptr, nullptr);
  std::array<Value, 5> addresses;
  std::ranges::transform(given, addresses.begin(), [&](napi_value each) {
    double number = 0;
    napi_get_value_double(env, each, &number);
    return Value::of_number(number);
  });
  const auto [header, data, library, structure, root] = addresses;
  Object& object = place_object(header.as<void>(), library.as<Library>(),
                                structure.as<Struct>()->type, 1, false);
  object.data = data.as<std::byte>();
  object.root = root.as<Object>();
  return nullptr;
}

/// `(address, object, core)`, for a handle that has outlived the nursery.
napi_value watch_new_handle(napi_env env, napi_callback_info info) {
  std::array<napi_value, 3> given{};
  std::size_t count = given.size();
  void* runtime = nullptr;
  napi_get_cb_info(env, info, &count, given.data(), nullptr, &runtime);
  return marshal(*static_cast<NodeRuntime*>(runtime), [&](Marshaller& /*marshaller*/, Host& host) {
    watch_handle(host.runtime(), *host.classify(given[0]).as<HandleBox>(), given[1], given[2]);
    return nullptr;
  });
}

}  // namespace

std::span<const NativeFunction> value_functions() {
  static constexpr auto table = std::to_array<NativeFunction>({
      {"construct", entry<with_type<construct>>},
      {"buffer", entry<with_type<make_buffer>>},
      {"sizeof", entry<with_type<size_of_type>>},
      {"read", entry<with_type<unsafe_read>>},
      {"write", entry<with_type<unsafe_write>>},
      {"view", entry<with_type<unsafe_view>>},
      {"address", entry<unsafe_address>},
      {"pointer", entry<unsafe_pointer>},
      {"bytes", entry<unsafe_bytes<false>>},
      {"string", entry<unsafe_bytes<true>>},
      {"getConstant", entry<get_constant>},
      {"getVariable", entry<get_variable>},
      {"setVariable", entry<set_variable>},
      {"refuseAbsent", entry<refuse_absent>},
      {"getMember", entry<get_member>},
      {"setMember", entry<set_member>},
      {"refuseField", entry<refuse_field>},
      {"getElement", entry<get_element>},
      {"setElement", entry<set_element>},
      {"count", entry<count_elements>},
      {"copyBytes", entry<copy_bytes>},
      {"show", entry<show_value>},
      {"equal", entry<are_objects_equal>},
      {"close", entry<close_handle>},
      {"isClosed", entry<is_handle_closed>},
      {"handleNumber", entry<handle_number>},
      {"addressOf", with_memory<false>},
      {"watchHandle", watch_new_handle},
      {"placeHeader", place_header},
      {"retain", with_memory<true>},
  });
  return table;
}

}  // namespace isthmus::node
