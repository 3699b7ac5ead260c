// The package's own list of its native functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/scalar.hpp"
#include "readers/perry/fields.hpp"

namespace isthmus::perry {

/// A parameter or a result, as the list has it.
struct ListedValue {
  enum class Form : std::uint8_t {
    nothing,
    number,
    boolean,
    string,
    json,
    pointer,
    boxed,
    buffer,
    handle,
    unexecuted
  };

  Form form = Form::nothing;
  Scalar scalar = Scalar::pointer;
  std::string name;  ///< Of the kind, for messages; of a handle, its type's.
  Span span;
  bool nullable = false;
  bool is_owned = false;
  bool has_thread = false;
  std::string finalizer;

  [[nodiscard]] bool is(Scalar wanted) const { return form == Form::number && scalar == wanted; }
};

struct ListedFunction {
  std::string name;
  Span span;
  std::vector<ListedValue> parameters;
  ListedValue result;
  bool is_faulty = false;  ///< Already reported: only its name is known.
};

[[nodiscard]] std::vector<ListedFunction> read_listing(const JsonNode& library, Fields& fields);

}  // namespace isthmus::perry
