// How to declare a struct so that Isthmus lays it out exactly as clang does.
#pragma once

#include <deque>
#include <optional>

#include "importer/clang.hpp"
#include "model/type.hpp"

namespace isthmus::importer {

/// What a value holds, however deep.
struct Contents {
  bool has_pointers = false;
  bool has_reals = false;
  bool has_stand_ins = false;  ///< Padding that we wrote, or bytes in place of another type.

  void add(const Contents& other);
};

/// A type as memory: only the size, the alignment and the contents are meant.
struct Storage {
  Type type;
  Contents contents;
};

struct Layout {
  struct Source {
    CXCursor field = clang_getNullCursor();  ///< Null for padding.
    bool is_bytes = false;                   ///< The language has no such type.
    std::uint64_t first_bit = 0;             ///< Where C puts it.
  };

  Struct model;
  std::vector<Source> sources;  ///< One for each of the model's fields.
  Contents contents;
};

/// The language's name for an arithmetic type; empty if it has none.
[[nodiscard]] std::string_view scalar_name(CXType type);

class Layouts {
 public:
  explicit Layouts(const Target& target) : target_(target) {}

  /// Null if the record is incomplete, or past a limit.
  [[nodiscard]] const Layout* of(CXType record);
  /// Nothing if the language has no such type.
  [[nodiscard]] std::optional<Storage> storage_of(CXType type);
  /// Fails, with the reason, unless a call can pass or return it as C does.
  [[nodiscard]] Result<Contents> check_passable(CXType type);
  /// Too large to ask for its offsets: libclang walks every field, nested ones too, for each.
  [[nodiscard]] bool is_huge(CXType record);

 private:
  /// Of a struct, with the structs directly inside it.
  struct Bulk {
    std::uint64_t fields = 0;  ///< Counted no further than just past the limit.
    std::uint32_t depth = 0;
  };

  [[nodiscard]] Type array_of(Type element, std::uint64_t count);
  [[nodiscard]] Layout draft(CXType record);
  [[nodiscard]] bool find_offsets(Layout& layout, CXType record);
  [[nodiscard]] Bulk bulk_of(CXType type);
  [[nodiscard]] bool fits(Layout& layout, CXType record, bool packed) const;
  [[nodiscard]] Layout padded(const Layout& layout, CXType record);
  [[nodiscard]] std::unique_ptr<Layout> choose(CXType record);

  Target target_;
  CursorMap<std::unique_ptr<Layout>> layouts_;
  CursorMap<Bulk> bulks_;
  std::deque<Type> elements_;
  std::uint32_t depth_ = 0;
};

}  // namespace isthmus::importer
