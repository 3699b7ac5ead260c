#include "python/formats.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "model/target.hpp"

namespace isthmus::python {
namespace {

/// By `Scalar`; a space where the protocol has no letter.
constexpr std::string_view scalar_letters = "?bhil BHIL fdgg ";

std::optional<Scalar> scalar_for(char letter, bool has_native_size) {
  switch (letter) {
    case 'c':
    case 's': return Scalar::u8;
    case 'q':
    case 'n': return Scalar::i64;
    case 'Q':
    case 'N': return Scalar::u64;
    case 'l': return has_native_size ? Scalar::i64 : Scalar::i32;
    case 'L': return has_native_size ? Scalar::u64 : Scalar::u32;
    case 'g': return Target::host().scalar_named("c_longdouble");
    default: break;
  }
  const std::size_t found = letter == ' ' ? std::string_view::npos : scalar_letters.find(letter);
  return found == std::string_view::npos ? std::nullopt : std::optional(static_cast<Scalar>(found));
}

/// Compares a format with a struct as it reads. Exporters write their padding out, as `x`.
class LayoutMatcher {
 public:
  explicit LayoutMatcher(std::string_view format) : rest_(format) {}

  bool matches(const Type& type) {
    std::size_t size = 0;
    return matches_item(type, size) && rest_.empty();
  }

 private:
  bool take(std::string_view prefix) {
    const bool is_there = rest_.starts_with(prefix);
    if (is_there) rest_.remove_prefix(prefix.size());
    return is_there;
  }

  std::size_t take_number() {
    std::size_t number = 1;
    rest_ = {std::from_chars(rest_.begin(), rest_.end(), number).ptr, rest_.end()};
    return number;
  }

  void take_modes() {
    while (!rest_.empty() &&
           std::string_view("@^=<>!").find(rest_.front()) != std::string_view::npos) {
      mode_ = rest_.front();
      rest_.remove_prefix(1);
    }
  }

  std::size_t take_count() {
    std::size_t count = 1;
    take_modes();
    for (bool has_more = take("("); has_more; has_more = !take(")") && take(","))
      count *= take_number();
    take_modes();
    return count * take_number();
  }

  std::size_t take_padding() {
    std::size_t padding = 0;
    for (std::string_view before = rest_;; before = rest_) {
      const std::size_t count = take_count();
      if (!take("x")) {
        rest_ = before;
        return padding;
      }
      padding += count;
    }
  }

  /// `size` is what the format accounts for, which leaves out a struct's trailing padding.
  bool matches_item(const Type& type, std::size_t& size) {
    const Type* inner = &type;
    std::size_t count = 1;
    for (; inner->kind == TypeKind::array; inner = inner->element)
      count *= inner->fixed_length.value_or(0);
    if (take_count() != count || rest_.empty()) return false;
    if (inner->kind == TypeKind::structure) {
      const bool is_same = take("T{") && matches_members(*inner->structure, size) && take("}");
      size *= count;
      return is_same;
    }
    const char letter = rest_.front();
    const auto scalar = scalar_for(letter, mode_ == '@' || mode_ == '^');
    rest_.remove_prefix(1);
    size = type.size();
    if (inner->is_byte() && (letter == 's' || letter == 'c')) return true;
    return scalar == inner->scalar && (inner->size() == 1 || (mode_ != '>' && mode_ != '!'));
  }

  bool matches_members(const Struct& structure, std::size_t& offset) {
    offset = take_padding();
    return std::ranges::all_of(structure.members, [&](const Member& member) {
      std::size_t size = 0;
      if (member.field->bits || offset != member.offset || !matches_item(member.field->type, size))
        return false;
      // Fields of one type in another order would otherwise pass.
      if (take(":") && !(take(member.field->name) && take(":"))) return false;
      offset += size + take_padding();
      return true;
    });
  }

  std::string_view rest_;
  char mode_ = '@';
};

bool is_raw(std::string_view format) {
  return format.ends_with('x') && format.find_first_not_of("0123456789") == format.size() - 1;
}

bool is_describable(const Type& type) {
  if (type.kind == TypeKind::array) return is_describable(*type.element);
  if (type.kind != TypeKind::structure)
    return scalar_letters[static_cast<std::size_t>(type.scalar)] != ' ';
  return std::ranges::all_of(type.structure->members, [](const Member& member) {
    return !member.in_union && !member.field->bits && is_describable(member.field->type);
  });
}

/// `mode` goes between an array's shape and its letter, where NumPy wants it.
std::string described(const Type& type, std::string_view mode) {
  if (type.is_character_array()) return text("{}s", type.size());
  if (type.kind == TypeKind::array) {
    std::vector<std::string> shape;
    const Type* inner = &type;
    for (; inner->kind == TypeKind::array; inner = inner->element)
      shape.push_back(text("{}", inner->fixed_length.value_or(0)));
    return text("({}){}", join(shape, ","), described(*inner, mode));
  }
  if (type.kind != TypeKind::structure)
    return text("{}{}", mode, scalar_letters[static_cast<std::size_t>(type.scalar)]);
  std::string format = "T{";
  std::uint64_t offset = 0;
  const auto pad_to = [&](std::uint64_t next) {
    if (next > offset) format += text("{}x", next - offset);
  };
  for (const Member& member : type.structure->members) {
    pad_to(member.offset);
    format += text("{}:{}:", described(member.field->type, "^"), member.field->name);
    offset = member.offset + member.field->type.size();
  }
  pad_to(type.size());
  return format + "}";
}

}  // namespace

std::optional<Scalar> scalar_of(const Py_buffer& buffer) {
  if (buffer.format == nullptr) return Scalar::u8;
  std::string_view format = buffer.format;
  const bool is_big_endian = format.starts_with('>') || format.starts_with('!');
  if (format.size() == 2 && std::string_view("@^=<>!1").find(format[0]) != std::string_view::npos)
    format.remove_prefix(1);
  if (format.size() != 1 || (is_big_endian && buffer.itemsize != 1)) return std::nullopt;
  const auto scalar = scalar_for(format[0], buffer.itemsize == 8);
  return scalar && size_of(*scalar) == buffer.itemsize ? scalar : std::nullopt;
}

bool has_layout(const Py_buffer& buffer, const Type& element) {
  std::vector<std::uint64_t> lengths;
  const Type* inner = &element;
  for (; inner->kind == TypeKind::array; inner = inner->element)
    lengths.push_back(inner->fixed_length.value_or(0));
  const auto dimensions = static_cast<std::size_t>(buffer.ndim);
  if (buffer.format == nullptr || lengths.size() > dimensions ||
      !std::equal(lengths.begin(), lengths.end(), buffer.shape + (dimensions - lengths.size())) ||
      static_cast<std::uint64_t>(buffer.itemsize) != inner->size()) {
    return false;
  }
  if (inner->kind != TypeKind::structure) return scalar_of(buffer) == inner->scalar;
  return is_raw(buffer.format) || LayoutMatcher(buffer.format).matches(*inner);
}

std::string format_of(const Type& element) {
  return is_describable(element) ? described(element, "") : text("{}x", element.size());
}

}  // namespace isthmus::python
