#include "abi/describe.hpp"

#include <string_view>

namespace isthmus {
namespace {

std::string x86_64_register(Storage storage, std::uint32_t number) {
  constexpr std::array<std::string_view, 8> names{"rax", "rcx", "rdx", "rbx",
                                                  "rsp", "rbp", "rsi", "rdi"};
  if (storage == Storage::x87) return "st0";
  if (storage == Storage::vector) return text("xmm{}", number);
  return number < names.size() ? std::string(names[number]) : text("r{}", number);
}

std::string location(Convention convention, const Piece& piece) {
  if (piece.storage == Storage::stack) return text("stack+{}", piece.at);
  if (convention == Convention::system_v || convention == Convention::win64) {
    return x86_64_register(piece.storage, piece.at);
  }
  return text("{}{}", piece.storage == Storage::vector ? 'v' : 'x', piece.at);
}

std::string describe_value(Convention convention, const Passing& value, std::string_view pointee) {
  std::string words = value.by_address ? text("address of {} in ", pointee) : "";
  for (const Piece& piece : value.pieces()) {
    if (&piece != &value.first()) words += ", ";
    words += location(convention, piece);
  }
  if (value.mirror) words += " and " + x86_64_register(Storage::integer, *value.mirror);
  if (value.widening == Widening::to_double) words += ", as f64";
  return words.empty() ? "none" : words;
}

}  // namespace

PlacementText describe(const Placement& placement) {
  PlacementText described;
  for (const Passing& argument : placement.arguments) {
    described.arguments.push_back(describe_value(placement.convention, argument, "a copy"));
  }
  described.result = describe_value(placement.convention, placement.result, "the result");
  return described;
}

}  // namespace isthmus
