// C's types in the declaration language. Spelling one declares the named types that it needs.
#pragma once

#include "importer/context.hpp"

namespace isthmus::importer {

struct Spelled {
  std::string text;
  bool is_function = false;

  /// A raw pointer is nullable already; a function pointer has to say so.
  [[nodiscard]] std::string or_null() const;
};

/// An enumerator's value, in digits.
[[nodiscard]] std::string value_of_enumerator(CXCursor enumerator);
/// Whether a struct, union or enum has neither a tag nor a typedef to name it.
[[nodiscard]] bool is_unnamed(CXCursor tag);

/// libclang walks a whole chain of typedefs for each question about one, so a long one is refused.
[[nodiscard]] Result<> check_typedef_chains(const std::vector<CXCursor>& declarations);

/// A failure's message is the reason for skipping whatever has that type.
class Types {
 public:
  explicit Types(Context& context);

  /// `user` is the declaration that has this type, which names a function pointer's parameters.
  [[nodiscard]] Result<Spelled> spell(CXType type, CXCursor user);
  /// Likewise, where an array or a function stands for a pointer.
  [[nodiscard]] Result<Spelled> spell_parameter(CXType type, CXCursor user);
  /// `[T]` or `[T; length]`, with `mut` if asked, for a pointer to plain values; otherwise empty.
  [[nodiscard]] std::string spell_buffer(CXType pointer, bool counts_bytes, bool is_writable,
                                         const std::string& length);
  /// Fails unless Isthmus can call a function of this type. Gives what its values hold.
  [[nodiscard]] Result<Contents> check_callable(CXType function);

  /// Writes the structs that have been named so far, and those that they name.
  void finish();

 private:
  [[nodiscard]] Result<Spelled> spell_typedef(CXType type);
  [[nodiscard]] Result<Spelled> declare_alias(CXCursor declaration);
  [[nodiscard]] Spelled spell_pointer(CXType pointee, CXCursor user);
  [[nodiscard]] Result<Spelled> spell_callback(CXType function, CXCursor user);
  [[nodiscard]] Spelled spell_complex(CXType type);
  [[nodiscard]] Spelled spell_tag(CXType type, CXCursor user);
  [[nodiscard]] std::string name_for_tag(CXCursor tag, CXCursor user);
  void write_enum(CXCursor tag, const std::string& name);
  void write_record(CXCursor tag, const std::string& name);
  [[nodiscard]] std::string field_type(const Layout& layout, std::size_t index);
  [[nodiscard]] std::string counted_field_type(const Layout& layout, CXCursor field);

  Context& context_;
  std::unordered_map<std::string, CXCursor> typedefs_;
  CursorMap<Result<Spelled>> declared_;  ///< By each one's first declaration.
  std::unordered_map<std::string_view, std::string> complexes_;
  std::deque<std::pair<CXCursor, std::string>> unwritten_;
  std::uint32_t depth_ = 0;
};

}  // namespace isthmus::importer
