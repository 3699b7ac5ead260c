// The sizes past which declarations are refused. All are far above real use.
#pragma once

#include <cstdint>

namespace isthmus::limits {

constexpr std::uint64_t file_size = std::uint64_t{64} << 20;
/// A manifest spends about ten times the bytes on each declaration.
constexpr std::uint64_t json_size = std::uint64_t{1} << 30;
/// Of types, and of expressions.
constexpr std::uint32_t nesting = 256;
/// Of functions whose expressions call one another.
constexpr std::uint32_t call_depth = 16;
/// Of declarations that are each defined by a later one.
constexpr std::uint32_t definition_depth = 1024;
/// In one struct, with those of the structs inside it.
constexpr std::uint64_t fields = 1 << 20;
constexpr std::uint32_t parameters = 4096;
/// In one `ok`. Each function of a status has a copy of them.
constexpr std::uint32_t ok_values = 256;
/// Each name is compared with all of them.
constexpr std::uint32_t prefixes = 256;
constexpr std::uint64_t struct_size = std::uint64_t{1} << 31;
constexpr std::uint32_t alignment = 4096;
/// Of one function's arguments, and of its result: these are copied to the native stack.
constexpr std::uint64_t by_value_size = std::uint64_t{64} << 10;
constexpr std::uint32_t use_depth = 32;
/// In one line of a TOML file, and in all its long keys together.
constexpr std::uint32_t toml_dots = 4096;
/// In a header's macro, with those of the macros that it names.
constexpr std::uint64_t macro_tokens = 1 << 14;
/// A header's struct is compared with clang's up to this product of its own fields and all of them.
constexpr std::uint64_t compared_fields = 1 << 24;

}  // namespace isthmus::limits
