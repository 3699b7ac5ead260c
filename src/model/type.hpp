// Types, and the declarations that name them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/scalar.hpp"
#include "support/diagnostics.hpp"

namespace isthmus {

struct Expression;
struct Manifest;
struct Method;
struct Struct;
struct Enum;
struct Handle;
struct Status;

enum class TypeKind : std::uint8_t {
  named,        ///< Only a name so far. None is left in a validated manifest.
  unit,         ///< `void`.
  scalar,       ///< Also an enum or a status.
  string,       ///< A pointer to text.
  pointer,      ///< `Ptr`.
  raw_pointer,  ///< `*T`.
  buffer,       ///< A pointer to elements.
  array,        ///< Elements in place, inside a struct or another array.
  reference,    ///< `ref T` or `mut T`: a pointer to one value.
  structure,    ///< A struct or union, by value.
  handle,
  function,  ///< A function pointer.
  encoded,   ///< A value in another runtime's form; `Type::encoding` says which.
};

enum class Encoding : std::uint8_t {
  none,
  safe_number,  ///< Of an integer: an argument lies within ±(2^53 − 1).
  // Of an `encoded` type, which is only ever a parameter or a result.
  truth,              ///< A boolean, as an integer of any width.
  header_string,      ///< A pointer to a header of lengths, which UTF-8 follows.
  json,               ///< Any value, stringified into a header string.
  integer_or_string,  ///< An integer or a header string, whichever the caller passes.
  nan_box,            ///< A tagged value in the bits of a `double`.
  unexecuted,         ///< Known by its name alone. Its function is refused when it is bound.
};

enum class Access : std::uint8_t { unstated, ref, mut };

/// One use of a type. Its pointers lead to nodes that the manifest owns.
struct Type {
  TypeKind kind = TypeKind::unit;
  Scalar scalar = Scalar::pointer;  ///< How it is stored, unless it is an array or a struct.
  Access access = Access::unstated;
  std::uint8_t unit_size = 1;  ///< Of a string: 1 for UTF-8, 2 for UTF-16, 4 for UTF-32.
  Encoding encoding = Encoding::none;
  std::uint8_t header_size = 0;  ///< Of the header strings that an encoding holds, in bytes.
  bool nullable = false;
  bool nul_terminated = false;  ///< `[T; nul]`.
  bool same_thread = false;     ///< Of a callback: C calls it only on the thread that passed it.
  /// An integer of 64 bits or more on every target, which JavaScript always gives as a `bigint`.
  bool is_big = false;
  std::uint16_t depth = 0;  ///< How far types nest inside it.
  std::string name;         ///< As written, where it was written as a name.
  Span span;

  Type* element = nullptr;                    ///< Of a buffer, array, reference or raw pointer.
  Expression* length = nullptr;               ///< The `n` of `[T; n]` and `string(n)`.
  Expression* position = nullptr;             ///< The `pos` of `[T; n from pos]`.
  std::optional<std::uint64_t> fixed_length;  ///< `length`, where it is a constant.

  const Struct* structure = nullptr;
  const Enum* enumeration = nullptr;
  const Handle* handle = nullptr;
  const Status* status = nullptr;
  Method* function = nullptr;
  Expression* raises = nullptr;  ///< Of a callback in a field or an alias; a parameter has its own.

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint32_t alignment() const;

  [[nodiscard]] bool is_integer() const {
    return kind == TypeKind::scalar && isthmus::is_integer(scalar);
  }
  /// A scalar of up to 64 bits.
  [[nodiscard]] bool is_word() const { return kind == TypeKind::scalar && size_of(scalar) <= 8; }
  [[nodiscard]] bool is_byte() const { return is_integer() && size_of(scalar) == 1; }
  /// Whether a run of them reaches the host as bytes, and not as a list.
  [[nodiscard]] bool comes_as_bytes() const {
    return is_byte() && name != "i8" && enumeration == nullptr;
  }
  /// `[c_char; 16]` in a struct: text, by C's habit.
  [[nodiscard]] bool is_character_array() const {
    return kind == TypeKind::array && element->name == "c_char";
  }
  /// Exactly the length that it states if that is a constant, and otherwise at least.
  [[nodiscard]] bool admits_length(std::uint64_t actual, std::uint64_t stated) const {
    return fixed_length ? actual == stated : actual >= stated;
  }
  /// Text that ends at its NUL.
  [[nodiscard]] bool is_c_string() const { return kind == TypeKind::string && length == nullptr; }
  /// Whether it has a `len()`.
  [[nodiscard]] bool is_sequence() const {
    return kind == TypeKind::buffer || kind == TypeKind::string;
  }
  /// Whether it holds no pointer, so that its bytes can be copied and shown freely.
  [[nodiscard]] bool is_plain() const;
  /// Whether it holds a pointer to something that has to be kept alive.
  [[nodiscard]] bool pins() const;
};

/// What every named declaration has.
struct Declaration {
  std::string name;
  std::string public_name;  ///< `name` without the file's prefix.
  std::string doc;
  Span span;                           ///< Of the name.
  const Manifest* manifest = nullptr;  ///< That declares it.
  std::uint64_t given_id = 0;          ///< What a manifest file says; see `id_of`.
};

struct Field {
  std::string name;
  std::string doc;
  Span span;
  Type type;
  bool is_const = false;              ///< Scripts cannot assign it.
  Expression* width = nullptr;        ///< The `n` of `bits(n)`.
  std::optional<std::uint32_t> bits;  ///< `width`, evaluated.

  std::uint64_t offset = 0;     ///< Of the byte that holds its first bit.
  std::uint8_t bit_offset = 0;  ///< Of a bit-field, 0 to 7, from that byte's lowest bit.

  [[nodiscard]] bool is_hidden() const { return name == "_"; }
};

/// A field that scripts see: one of the struct's own, or one that shows through a `_`.
struct Member {
  const Field* field;
  const Struct* holder;  ///< That declares it.
  std::uint64_t offset;  ///< From the start of the outer struct.
  bool in_union = false;
  bool bounds_buffer = false;  ///< It is the `count` or `pos` of a pointer field.

  [[nodiscard]] bool overlaps(const Member& other) const;
};

/// A struct or a union.
struct Struct : Declaration {
  bool is_union = false;
  bool packed = false;
  Expression* align = nullptr;            ///< The `n` of `align(n)`.
  std::uint32_t requested_alignment = 0;  ///< `align`, evaluated; 0 without it.
  std::vector<Field> fields;

  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  std::uint32_t natural_alignment = 1;  ///< What its fields need, before `align(n)`.

  bool plain = true;
  bool pins = false;
  std::uint64_t field_count = 0;  ///< Nested ones included, which bounds every walk over it.
  std::vector<Member> members;
  std::unordered_map<std::string_view, std::size_t>
      positions;  ///< In `members`, if there are many.
  Type type;      ///< This struct, by value.

  [[nodiscard]] const Member* member(std::string_view member_name) const;
};

struct Constant : Declaration {
  Expression* expression = nullptr;   ///< Constant, once validated.
  const Enum* enumeration = nullptr;  ///< That it is a member of.
};

struct Alias : Declaration {
  Type type;
};

struct Enum : Declaration {
  Type type;
  std::vector<Constant*> members;
};

enum class HandleForm : std::uint8_t {
  opaque,
  allocated,  ///< `= S`: we allocate the struct.
  in_place,   ///< `= ref S`: C allocates it.
  integer,    ///< `: c_int`.
};

struct Handle : Declaration {
  HandleForm form = HandleForm::opaque;
  Type underlying;      ///< The struct or the integer.
  std::string release;  ///< The function in `free(…)`, if any.
  bool thread_safe = false;
  bool same_thread = false;
  /// An owned one needs no release function, and one that it has takes a second, null argument.
  bool has_finalizers = false;

  Type type;  ///< This handle.
};

/// `ok`, `code`, `message` and `errno`: when a call has failed, and what to say then.
struct Success {
  std::vector<Expression*> ok;  ///< Constants, or one condition.
  Expression* code = nullptr;
  Expression* message = nullptr;
  bool from_errno = false;
};

struct Status : Declaration {
  Type type;
  Success success;
};

/// `extern var`.
struct Variable : Declaration {
  std::string symbol;
  Type type;
};

inline std::uint64_t Type::size() const {
  switch (kind) {
    case TypeKind::unit: return 0;
    case TypeKind::structure: return structure->size;
    case TypeKind::array: return element->size() * fixed_length.value_or(0);
    default: return size_of(scalar);
  }
}

inline std::uint32_t Type::alignment() const {
  switch (kind) {
    case TypeKind::unit: return 1;
    case TypeKind::structure: return structure->alignment;
    case TypeKind::array: return element->alignment();
    default: return size_of(scalar);
  }
}

inline bool Type::is_plain() const {
  switch (kind) {
    case TypeKind::structure: return structure->plain;
    case TypeKind::array: return element->is_plain();
    default: return kind == TypeKind::scalar;
  }
}

inline bool Type::pins() const {
  switch (kind) {
    case TypeKind::structure: return structure->pins;
    case TypeKind::array: return element->pins();
    case TypeKind::encoded: return false;
    default: return kind != TypeKind::scalar && kind != TypeKind::pointer;
  }
}

/// The highest integer that a `double` tells from its neighbours.
constexpr std::int64_t highest_safe_integer = (std::int64_t{1} << 53) - 1;

/// What an argument of an integer type or `bool` may be.
inline IntegerRange range_of(const Type& type) {
  if (type.encoding != Encoding::safe_number) return range_of(type.scalar);
  return {-highest_safe_integer, highest_safe_integer};
}

}  // namespace isthmus
