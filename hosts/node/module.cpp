// The addon's entry point, and its functions that load, describe and call. Only the package calls
// any of the addon's, so they trust the addresses that they are given; `shapes.d.ts` lists their
// parameters.
#include <cstddef>

#include "load_options.hpp"
#include "marshal/exit.hpp"
#include "node/async_call.hpp"
#include "node/bulk.hpp"
#include "node/copying.hpp"
#include "node/descriptions.hpp"
#include "node/fast.hpp"
#include "node/packs.hpp"
#include "node/value_functions.hpp"
#include "packs/registry.hpp"
#include "readers/read.hpp"

namespace isthmus::node {
namespace {

template <bool is_text>
napi_value open_library(const Request& request) {
  const std::string_view given = request.text_at(0);
  LoadOptions reader(request.host, request.marshaller.scratch());
  const header::Options* options = is_text ? nullptr : reader.read(given, request[1]);
  if (!is_text && options == nullptr) return Host::failed();
  const auto manifest = is_text ? read_declarations(given)
                                : read_manifest(std::string(given), Target::host(), *options);
  if (!manifest) return request.refuse(manifest.error());
  if ((*manifest)->pack) {
    const auto pack = LinkedPack::open(request.runtime(), *manifest, ".js");
    return pack ? describe_pack(request.runtime(), *pack) : request.refuse(pack.error());
  }
  const auto library = Library::open(request.runtime(), *manifest);
  if (!library) return request.refuse(library.error());
  watch_exit(**library);
  return describe_library(request.runtime(), **library);
}

napi_value intern_name(const Request& request) {
  return request.host.api().address(packs::intern(request.text_at(0)).c_str());
}

napi_value bind(const Request& request) {
  const auto plan = request.at<Library>(0).plan(request.at<const Method>(1));
  return plan ? describe_plan(request.runtime(), **plan) : request.refuse(plan.error());
}

/// The second value is a `Ptr` to the function, unless the plan has an address of its own.
void* function_of(const Request& request) {
  void* address = request.at<const Plan>(0).address;
  Host::peek_pointer(request[1], address);
  return address;
}

napi_value call(const Request& request) {
  return request.marshaller.call(request.at<const Plan>(0), function_of(request),
                                 request.values.subspan(2));
}

napi_value start_call(const Request& request) {
  const Host::Arguments arguments = request.values.subspan(4);
  const Plan* plan = request.marshaller.plan_for(request.at<const Plan>(0), arguments);
  if (plan == nullptr) return Host::failed();
  call_async(request.runtime(), *plan, function_of(request), {request[2].js(), request[3].js()},
             arguments);
  return request.done(true);
}

napi_value type_description(const Request& request) {
  return describe_type(request.runtime(), request.at<Library>(0), request.at<const Type>(1));
}

napi_value struct_description(const Request& request) {
  return describe_struct(request.runtime(), request.at<Library>(0), request.at<const Struct>(1));
}

napi_value handle_description(const Request& request) {
  return describe_handle(request.runtime(), request.at<Library>(0), request.at<const Handle>(1));
}

napi_value plan_description(const Request& request) {
  return describe_plan(request.runtime(), request.at<const Plan>(0));
}

napi_value make_fast_entries(const Request& request) {
  return make_entries(request.runtime(), request.at<const Plan>(0), request[1].as<void>());
}

napi_value make_entry(const Request& request) {
  return make_copying_entry(request.runtime(), request.at<const Plan>(0));
}

napi_value check_layout(const Request& request) {
  InPlace& in_place = request.runtime().in_place;
  DirectCall::is_frame = request.host.classify(request[2].js()).number() >= 14;
  in_place.check(request.host.api(), request[0].js(), request[1].js());
  return request.host.api().boolean(in_place.is_checked());
}

napi_value start(const Request& request) {
  request.runtime().take_helpers(request[0].js());
  return request.done(true);
}

napi_value begin_exit(const Request& request) {
  request.runtime().begin_exit();
  return request.done(true);
}

napi_value name_error_kind(napi_env env, napi_callback_info info) {
  void* runtime = nullptr;
  napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &runtime);
  const std::uint8_t kind = static_cast<NodeRuntime*>(runtime)->exchange->error_kind;
  return Api(env).string(class_name(static_cast<ErrorKind>(kind)));
}

constexpr auto library_functions = std::to_array<NativeFunction>({
    {"start", entry<start>},
    {"beginExit", entry<begin_exit>},
    {"load", entry<open_library<false>>},
    {"declare", entry<open_library<true>>},
    {"intern", entry<intern_name>},
    {"callBinding", call_binding},
    {"bind", entry<bind>},
    {"call", entry<call, attempt>},
    {"callAsync", entry<start_call>},
    {"map", map_function},
    {"makeUsualMap", make_usual_map},
    {"describeType", entry<type_description>},
    {"describeStruct", entry<struct_description>},
    {"describeHandle", entry<handle_description>},
    {"describePlan", entry<plan_description>},
    {"makeEntries", entry<make_fast_entries>},
    {"makeCopyingEntry", entry<make_entry>},
    {"checkLayout", entry<check_layout>},
    {"nameErrorKind", name_error_kind},
});

napi_value describe_layout(Api api) {
  napi_value tags = api.object({});
  for (std::size_t index = 0; index < tag_names.size(); ++index)
    napi_set_named_property(api.env(), tags, tag_names[index], api.number(index));
  const auto cell = [&](std::size_t offset) { return api.number(offset / sizeof(Cell)); };
  return api.object(
      {{"tags", tags},
       {"reply", cell(offsetof(Exchange, reply))},
       {"values", cell(offsetof(Exchange, values))},
       {"mostValues", api.number(most_values)},
       {"outcomes", api.object({{"replied", api.number(static_cast<int>(Outcome::replied))},
                                {"returned", api.number(static_cast<int>(Outcome::returned))},
                                {"thrown", api.number(static_cast<int>(Outcome::thrown))}})},
       {"outcomeByte", api.number(offsetof(Exchange, outcome))},
       {"errorKindByte", api.number(offsetof(Exchange, error_kind))},
       {"codeWord", api.number(offsetof(Exchange, code))},
       {"reasonWord", api.number(offsetof(Exchange, reason_at))},
       {"needsWatchByte", api.number(offsetof(HandleBox, needs_watch))},
       {"lowBits", api.number(DirectCall::low_bits)},
       {"area", describe_area(api)},
       {"headerSize", api.number(object_header_size)},
       {"callsWord", api.number(offsetof(Object, calls))},
       {"isReadOnlyByte", api.number(offsetof(Object, is_read_only))},
       {"isDeadByte", api.number(offsetof(Object, is_dead))}});
}

/// Each evaluation of the package gets a runtime of its own: a test runner may evaluate it again
/// for every file, and still share the addon.
napi_value make_runtime(napi_env env, napi_callback_info /*info*/) {
  NodeRuntime& runtime = NodeRuntime::start(env);
  const Api api = runtime.api;
  napi_value addon = api.object({{"exchange", runtime.exchange_buffer()},
                                 {"layout", describe_layout(api)},
                                 {"version", api.string(ISTHMUS_VERSION)}});
  for (const auto table : {std::span<const NativeFunction>(library_functions), value_functions()}) {
    for (const auto& [name, function] : table)
      napi_set_named_property(env, addon, name, api.function(function, &runtime));
  }
  return addon;
}

}  // namespace
}  // namespace isthmus::node

NAPI_MODULE_INIT() {
  const isthmus::node::Api api(env);
  napi_set_named_property(env, exports, "makeRuntime",
                          api.function(isthmus::node::make_runtime, nullptr));
  return exports;
}
