#include "signatures/shrink.hpp"

#include <algorithm>
#include <utility>

namespace isthmus::signatures {
namespace {

using sketch::Function;
using sketch::Sketch;

template <typename T>
void erase_at(std::vector<T>& items, std::size_t index) {
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(index));
}

bool has_member(const Sketch& type) {
  const auto is_member = [](const Sketch& part) { return !part.bits || !part.unnamed; };
  return type.kind != TypeKind::structure || std::ranges::any_of(type.parts, is_member);
}

std::vector<Sketch> simpler_types(const Sketch& type, bool is_field) {
  std::vector<Sketch> simpler;
  for (const Sketch& part : type.parts) {
    if (part.bits || (part.kind == TypeKind::array && !is_field)) continue;
    simpler.emplace_back(part).unnamed = false;
  }
  if (type.packed) simpler.emplace_back(type).packed = false;
  if (type.is_union) simpler.emplace_back(type).is_union = false;
  if (type.alignment != 0) simpler.emplace_back(type).alignment = 0;
  if (type.length > 1) simpler.emplace_back(type).length /= 2;
  if (type.unnamed && type.bits != 0U) simpler.emplace_back(type).unnamed = false;
  if (type.bits) simpler.emplace_back(type.scalar);
  for (std::size_t index = 0; index < type.parts.size(); ++index) {
    if (type.parts.size() > 1) erase_at(simpler.emplace_back(type).parts, index);
    for (Sketch& part : simpler_types(type.parts[index], true)) {
      simpler.emplace_back(type).parts[index] = std::move(part);
    }
  }
  std::erase_if(simpler, [](const Sketch& each) { return !has_member(each); });
  return simpler;
}

}  // namespace

std::vector<Function> simpler_functions(const Function& function) {
  std::vector<Function> simpler;
  if (function.variadic_from) simpler.emplace_back(function).variadic_from.reset();
  if (function.result) simpler.emplace_back(function).result.reset();
  for (std::size_t index = function.parameters.size(); index-- > 0;) {
    Function shorter = function;
    erase_at(shorter.parameters, index);
    if (shorter.variadic_from && index < *shorter.variadic_from) --*shorter.variadic_from;
    if (shorter.variadic_from != 0U) simpler.push_back(std::move(shorter));
  }
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    for (Sketch& type : simpler_types(function.parameters[index], false)) {
      simpler.emplace_back(function).parameters[index] = std::move(type);
    }
  }
  if (function.result) {
    for (Sketch& type : simpler_types(*function.result, false)) {
      simpler.emplace_back(function).result = std::move(type);
    }
  }
  return simpler;
}

}  // namespace isthmus::signatures
