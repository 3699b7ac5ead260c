// Where each argument and the result travel under one calling convention.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/signature.hpp"
#include "model/target.hpp"
#include "support/result.hpp"

namespace isthmus {

/// A register's number in the CPU's own encoding.
using Register = std::uint8_t;

enum class Storage : std::uint8_t { integer, vector, x87, stack };

/// Some of a value's bytes, in one place.
struct Piece {
  Storage storage = Storage::integer;
  std::uint32_t at = 0;      ///< A register, or an offset from the stack pointer at the call.
  std::uint32_t offset = 0;  ///< In the value.
  std::uint32_t size = 0;    ///< After any widening.
};

/// How a narrow scalar fills its one piece.
enum class Widening : std::uint8_t { none, sign, zero, to_double };

/// How one value travels. Bytes that are in no piece are padding.
struct Passing {
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
  Widening widening = Widening::none;
  /// The one piece is an address: of a private copy of an argument, or of room for the result.
  bool by_address = false;
  /// An integer register that the caller also fills with this floating-point value.
  std::optional<Register> mirror;

  [[nodiscard]] std::span<const Piece> pieces() const { return {pieces_.data(), piece_count_}; }
  [[nodiscard]] const Piece& first() const { return pieces_.front(); }
  void add(const Piece& piece) { pieces_[piece_count_++] = piece; }

 private:
  std::uint8_t piece_count_ = 0;
  std::array<Piece, 4> pieces_;
};

/// Calls read this from the record to the registers, and callbacks the other way.
struct Placement {
  Convention convention = Convention::system_v;
  std::vector<Passing> arguments;
  Passing result;                ///< Without pieces if there is none.
  std::uint32_t stack_size = 0;  ///< A multiple of 8, with Win64's home area.
  std::uint32_t stack_alignment = 16;
  std::uint8_t vectors_used = 0;  ///< System V tells a variadic callee this, in `al`.
};

/// The integer registers that take arguments, in order.
[[nodiscard]] std::span<const Register> argument_registers(Convention convention);

/// The stack that a Win64 caller leaves for the callee, below the arguments.
constexpr std::uint32_t win64_home_size = 32;

/// Fails for a scalar that the target lacks, and for a value of no size or one past the limit.
[[nodiscard]] Result<Placement> place(const Target& target, const Signature& signature);

}  // namespace isthmus
