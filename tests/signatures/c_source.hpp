// The C side of a signature: a callee, a caller, and questions about its structs' layouts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "abi/sketch.hpp"

namespace isthmus::signatures {

/// C takes every value that it sends from one array, and puts every value that it gets in another.
constexpr std::size_t exchange_size = std::size_t{64} << 10;

/// An argument or the result.
struct Value {
  AbiType type;
  std::size_t cell = 0;            ///< Its offset in both arrays.
  std::vector<std::uint8_t> mask;  ///< Its bits that are not padding.

  /// C puts such a value in its cell as 64 bits, which shows whether it came properly extended.
  [[nodiscard]] bool is_narrow() const {
    return type.structure == nullptr && type.size() < 8 && type.scalar != Scalar::f32;
  }
};

/// A `sizeof`, `_Alignof` or `offsetof`, and our answer.
struct Fact {
  std::string question;
  std::uint64_t answer;
};

/// A struct in which one bit-field is all ones, and where we say that field is.
struct Probe {
  std::string type;
  std::string path;
  std::uint64_t size;
  std::uint64_t first_bit;
  std::uint32_t bits;
};

class Case {
 public:
  /// `number` keeps its C names apart from those of the other cases in a file.
  Case(const Target& target, const sketch::Function& function, std::size_t number);

  /// Its typedefs and prototype.
  [[nodiscard]] std::string declaration() const;
  [[nodiscard]] std::string definition() const;

  sketch::Types types;
  Signature signature;
  std::vector<Value> values;  ///< The arguments, and then any result.
  std::vector<Fact> facts;
  std::vector<Probe> probes;

 private:
  void add_value(const sketch::Sketch& sketch);
  std::string declare(const Type& type, const std::string& name, const std::string& path,
                      std::uint64_t offset);
  std::string declare_field(const Field& field, const std::string& path, std::uint64_t offset);
  [[nodiscard]] std::string parameter_list() const;
  [[nodiscard]] std::string result_name() const;
  [[nodiscard]] std::string taken(std::size_t index) const;
  [[nodiscard]] std::string put(std::size_t index, const std::string& expression) const;
  [[nodiscard]] std::string callee() const;
  [[nodiscard]] std::string caller() const;

  std::size_t number_;
  std::size_t fields_named_ = 0;
  std::string typedefs_;
  std::vector<std::string> type_names_;  ///< One for each value.
};

/// What the C file exports for each case, in the array `cases`. It also exports `sent` and `got`.
struct CompiledCase {
  void* callee;
  void* caller;  ///< It takes the function to call.
  const std::uint64_t* answers;
  const std::uint8_t* const* probes;
};

[[nodiscard]] std::string c_file(std::span<const Case> cases);

}  // namespace isthmus::signatures
