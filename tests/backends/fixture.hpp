// Short ways to make and use thunks and callbacks. A failure is a test's failure, by exception.
#pragma once

#include <array>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "abi/sketch.hpp"
#include "backends/backend.hpp"

namespace isthmus::sketch {

using enum Scalar;

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

inline Result<Thunk> thunk_for(Backend& backend, const Function& function,
                               const Target& target = Target::host()) {
  return backend.thunk(target, Types(target).signature(function));
}

inline Result<Trampoline> callback_for(Backend& backend, const Function& function,
                                       CallbackHandler handler, void* context = nullptr,
                                       const Target& target = Target::host()) {
  auto shape = backend.trampoline_shape(target, Types(target).signature(function));
  if (!shape) return failure_of(shape);
  return (*shape)->make(handler, context);
}

template <typename T>
T read_from(const void* bytes, std::size_t offset = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(bytes) + offset, sizeof value);
  return value;
}

template <typename Returned, typename Callee, typename... Arguments>
Returned call(const Thunk& thunk, Callee* callee, const Arguments&... arguments) {
  std::vector<char> record;
  [[maybe_unused]] const auto append = [&](const auto& argument) {
    const auto* bytes = reinterpret_cast<const char*>(&argument);
    record.insert(record.end(), bytes, bytes + sizeof argument);
  };
  (append(arguments), ...);
  alignas(Returned) std::array<char, align_up(sizeof(Returned), 16)> result{};
  thunk(reinterpret_cast<void*>(callee), record.data(), result.data());
  return read_from<Returned>(result.data());
}

/// A callback that adds `amount` to its first argument. It ignores `extra` more, which make a
/// shape.
inline Result<Trampoline> adder(Backend& backend, std::intptr_t amount, std::size_t extra = 0) {
  const auto add = [](void* context, const void* record, void* result) {
    *static_cast<std::int64_t*>(result) =
        read_from<std::int64_t>(record) + reinterpret_cast<std::intptr_t>(context);
  };
  return callback_for(backend, {std::vector<Sketch>(1 + extra, i64), i64}, add,
                      reinterpret_cast<void*>(amount));
}

inline std::int64_t run(const Trampoline& trampoline, std::int64_t value) {
  return reinterpret_cast<std::int64_t (*)(std::int64_t)>(trampoline.address())(value);
}

/// Whether a call reaches a new callback and comes back right, in a shape of `1 + extra` arguments.
inline bool round_trips(Backend& backend, std::size_t extra) {
  const Trampoline callback = must(adder(backend, 2, extra));
  const std::vector<std::int64_t> record(1 + extra, 40);
  alignas(16) std::array<std::int64_t, 2> result{};
  must(thunk_for(backend, {std::vector<Sketch>(1 + extra, i64), i64}))(
      callback.address(), record.data(), result.data());
  return result[0] == 42;
}

/// The process's executable mappings that can be written, or that another process can write.
inline std::string exposed_code() {
  std::ifstream maps("/proc/self/maps");
  if (!maps) throw std::runtime_error("cannot read /proc/self/maps");
  std::string exposed;
  for (std::string line; std::getline(maps, line);) {
    const std::string mode = line.substr(line.find(' ') + 1, 4);
    if (mode[2] == 'x' && (mode[1] == 'w' || mode[3] == 's')) exposed += line + '\n';
  }
  return exposed;
}

}  // namespace isthmus::sketch
