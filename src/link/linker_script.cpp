#include "link/linker_script.hpp"

#include <algorithm>

namespace isthmus {
namespace {

/// Takes a word, a quoted name or a parenthesis off the front of `rest`; empty at the end.
std::string_view take_token(std::string_view& rest) {
  const auto take = [&](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  };
  take(rest.find_first_not_of(" \t\r\n,;"));
  while (rest.starts_with("/*")) {
    take(rest.find("*/", 2));
    take(2);
    take(rest.find_first_not_of(" \t\r\n,;"));
  }
  if (rest.starts_with('"')) {
    take(1);
    const std::string_view name = take(rest.find('"'));
    take(1);
    return name;
  }
  return take(std::max<std::size_t>(1, rest.find_first_of(" \t\r\n,;()")));
}

}  // namespace

std::vector<std::string> linker_script_inputs(std::string_view script) {
  std::vector<std::string> inputs;
  if (script.find('\0') != std::string_view::npos) return inputs;
  std::size_t depth = 0;
  bool lists_inputs = false;
  for (auto token = take_token(script); !token.empty(); token = take_token(script)) {
    if (token == "(") {
      ++depth;
    } else if (depth == 0) {
      lists_inputs = token == "INPUT" || token == "GROUP";
    } else if (token == ")") {
      --depth;
    } else if (lists_inputs && token != "AS_NEEDED") {
      inputs.emplace_back(token);
    }
  }
  return inputs;
}

}  // namespace isthmus
