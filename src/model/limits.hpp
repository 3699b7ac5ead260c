// The sizes past which declarations are refused. All are far above real use.
#pragma once

#include <cstdint>

namespace isthmus::limits {

constexpr std::uint64_t file_size = std::uint64_t{64} << 20;
/// Of types and expressions, and of declarations that are defined by one another.
constexpr std::uint32_t nesting = 128;
constexpr std::uint32_t parameters = 4096;
constexpr std::uint64_t struct_size = std::uint64_t{1} << 31;
constexpr std::uint32_t alignment = 4096;
/// Of one function's arguments, and of its result: these are copied to the native stack.
constexpr std::uint64_t by_value_size = std::uint64_t{64} << 10;
constexpr std::uint32_t use_depth = 32;

}  // namespace isthmus::limits
