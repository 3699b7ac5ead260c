#include "marshal/bulk/sieve.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "marshal/bulk/plan.hpp"
#include "marshal/bulk/table.hpp"

namespace isthmus {
namespace {

using Word = std::int64_t;

/// One node's values for a block.
struct Words {
  std::byte* start;

  template <typename T>
  [[nodiscard]] T get(std::size_t row) const {
    return read<T>(start + (row * sizeof(Word)));
  }
  template <typename T>
  void set(std::size_t row, T value) const {
    static_assert(sizeof(T) == sizeof(Word));
    write(start + (row * sizeof(Word)), value);
  }
};

/// Calls `visit` with a zero of the scalar's C type, which has at most 64 bits.
template <typename Visit>
bool with_number_type(Scalar scalar, const Visit& visit) {
  switch (scalar) {
    case Scalar::i8: return visit(std::int8_t{});
    case Scalar::i16: return visit(std::int16_t{});
    case Scalar::i32: return visit(std::int32_t{});
    case Scalar::i64: return visit(std::int64_t{});
    case Scalar::u16: return visit(std::uint16_t{});
    case Scalar::u32: return visit(std::uint32_t{});
    case Scalar::u64: return visit(std::uint64_t{});
    case Scalar::f32: return visit(float{});
    case Scalar::f64: return visit(double{});
    default: return visit(std::uint8_t{});
  }
}

template <typename T>
bool load_words(Cursor from, Words to, std::size_t count) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Word>;
  Word signs = 0;
  const auto load_all = [&](auto stride) {
    for (std::size_t row = 0; row < count; ++row) {
      const auto value = static_cast<Wide>(+read<T>(from.at + (row * stride)));
      if constexpr (std::is_same_v<T, std::uint64_t>) signs |= value;
      to.set(row, value);
    }
  };
  // A stride that is known lets the compiler use vectors.
  from.stride == sizeof(T) ? load_all(std::integral_constant<std::size_t, sizeof(T)>())
                           : load_all(static_cast<std::size_t>(from.stride));
  return signs >= 0;
}

template <typename T>
bool assign_words(Words from, std::byte* to, std::size_t count) {
  bool fits = true;
  for (std::size_t row = 0; row < count; ++row) {
    if constexpr (std::is_floating_point_v<T>) {
      const auto real = from.get<double>(row);
      const bool is_held =
          sizeof(T) == sizeof(real) || std::abs(real) <= std::numeric_limits<T>::max();
      fits &= is_held;
      write(to + (row * sizeof(T)), static_cast<T>(is_held ? real : 0));
    } else {
      fits &= std::in_range<T>(from.get<Word>(row));
      write(to + (row * sizeof(T)), static_cast<T>(from.get<Word>(row)));
    }
  }
  return fits;
}

/// So that memory works while the calls do, as it would in a loop that has no blocks.
void prefetch_next_block(Cursor block, std::size_t count) {
  constexpr std::ptrdiff_t cache_line = 64;
  if (block.stride <= 0 || block.stride > cache_line) return;
  const std::size_t size = count * static_cast<std::size_t>(block.stride);
  const std::uintptr_t next = reinterpret_cast<std::uintptr_t>(block.at) + size;
  for (std::size_t at = 0; at < size; at += cache_line)
    __builtin_prefetch(reinterpret_cast<const void*>(next + at));
}

/// Two nodes' values, and where the answers go.
struct Operands {
  Words left;
  Words right;
  Words answers;
  std::size_t count;

  template <typename T, typename Function>
  [[nodiscard]] bool give(const Function& function) const {
    const Operands own = *this;  // Or each store might be one to these members.
    for (std::size_t row = 0; row < own.count; ++row)
      own.answers.set(row, function(own.left.get<T>(row), own.right.get<T>(row)));
    return true;
  }

  /// Whether it holds in every row.
  template <typename T, typename Test>
  [[nodiscard]] bool hold(const Test& test) const {
    using Pair [[gnu::vector_size(16)]] = T;
    using Mask [[gnu::vector_size(16)]] = Word;
    Mask all{-1, -1};
    for (std::size_t row = 0; row + 1 < count; row += 2) {
      Pair first;
      Pair second;
      std::memcpy(&first, left.start + (row * sizeof(T)), sizeof first);
      std::memcpy(&second, right.start + (row * sizeof(T)), sizeof second);
      all &= test(first, second);
    }
    return (all[0] & all[1]) != 0 && test(left.get<T>(count - 1), right.get<T>(count - 1));
  }

  /// `function` sets its answer, and gives whether there is none.
  template <typename Function>
  [[nodiscard]] bool give_checked(const Function& function) const {
    bool has_failed = false;
    return give<Word>([&](Word a, Word b) {
             Word answer = 0;
             has_failed |= function(a, b, answer);
             return answer;
           }) &&
           !has_failed;
  }
};

template <typename Visit>
bool with_comparison(Operator op, const Visit& visit) {
  switch (op) {
    case Operator::equal: return visit(std::equal_to());
    case Operator::not_equal: return visit(std::not_equal_to());
    case Operator::less: return visit(std::less());
    case Operator::less_equal: return visit(std::less_equal());
    case Operator::greater: return visit(std::greater());
    default: return visit(std::greater_equal());
  }
}

template <typename T>
bool compare_words(Operator op, const Operands& words) {
  return with_comparison(
      op, [&](auto test) { return words.give<T>([test](T a, T b) { return Word{test(a, b)}; }); });
}

bool calculate_reals(Operator op, const Operands& words) {
  switch (op) {
    case Operator::add: return words.give<double>(std::plus());
    case Operator::subtract: return words.give<double>(std::minus());
    case Operator::multiply: return words.give<double>(std::multiplies());
    case Operator::divide: return words.give<double>(std::divides());
    default: return compare_words<double>(op, words);
  }
}

bool calculate_integers(Operator op, const Operands& words) {
  switch (op) {
    case Operator::bit_or: return words.give<Word>(std::bit_or());
    case Operator::bit_xor: return words.give<Word>(std::bit_xor());
    case Operator::bit_and: return words.give<Word>(std::bit_and());
    case Operator::add:
      return words.give_checked(
          [](Word a, Word b, Word& sum) { return __builtin_add_overflow(a, b, &sum); });
    case Operator::subtract:
      return words.give_checked(
          [](Word a, Word b, Word& rest) { return __builtin_sub_overflow(a, b, &rest); });
    case Operator::multiply:
      return words.give_checked(
          [](Word a, Word b, Word& product) { return __builtin_mul_overflow(a, b, &product); });
    case Operator::divide:
    case Operator::remainder:
      return words.give_checked([op](Word a, Word b, Word& answer) {
        if (b == 0 || (b == -1 && a == std::numeric_limits<Word>::min())) return true;
        answer = op == Operator::divide ? a / b : a % b;
        return false;
      });
    case Operator::shift_left:
    case Operator::shift_right:
      return words.give_checked([op](Word a, Word b, Word& answer) {
        if (b < 0 || b > 62) return true;
        answer = a >> b;
        return op == Operator::shift_left && __builtin_mul_overflow(a, Word{1} << b, &answer);
      });
    default: return compare_words<Word>(op, words);
  }
}

}  // namespace

class Sieve::Compiler {
 public:
  Compiler(const Plan& plan, const BulkPlan& bulk) : plan_(plan), bulk_(bulk) {}

  std::optional<Sieve> compile() {
    for (std::uint32_t column = 0; column < bulk_.input_count; ++column) {
      const ColumnPlan& input = bulk_.columns[column];
      if (input.is_narrowed) require_range(load(*input.step, 0, *input.element), *input.element);
    }
    for (const Preparation& each : plan_.preparations) {
      if (each.kind == Preparation::Kind::require) {
        require(*plan_.method->requirements[each.index]);
      } else {
        assign(plan_.steps[each.index]);
      }
    }
    if (!is_possible_) return std::nullopt;
    constexpr std::size_t cache_share = 16 << 10;
    constexpr std::size_t longest_block = 128;
    std::size_t row_size = sieve_.nodes_.size() * sizeof(Word);
    for (const Staged& staged : sieve_.staged_) row_size += staged.size;
    sieve_.block_ = std::clamp<std::size_t>(cache_share / row_size, 1, longest_block);
    return std::move(sieve_);
  }

 private:
  struct Term {
    std::uint32_t node = 0;
    bool is_real = false;
    bool is_truth = false;  ///< It is 0 or 1.
  };

  Term give_up() {
    is_possible_ = false;
    return {};
  }

  Term emit(const Node& node, bool is_real) {
    sieve_.nodes_.push_back(node);
    return {static_cast<std::uint32_t>(sieve_.nodes_.size() - 1), is_real};
  }

  Term integer(Int128 value) {
    if (!range_of(Scalar::i64).holds(value)) return give_up();
    return emit({.kind = Kind::constant, .number = static_cast<std::uint64_t>(value)}, false);
  }

  Term real(double value) {
    return emit({.kind = Kind::constant, .number = std::bit_cast<std::uint64_t>(value)}, true);
  }

  Term as_real(Term term) {
    if (term.is_real || !is_possible_) return term;
    const Node& node = sieve_.nodes_[term.node];
    return node.kind == Kind::constant ? real(static_cast<double>(static_cast<Word>(node.number)))
                                       : emit({.kind = Kind::to_real, .left = term.node}, true);
  }

  Term as_truth(Term term) {
    return term.is_truth ? term : operation(Operator::not_equal, term, integer(0));
  }

  Term operation(Operator op, Term left, Term right) {
    if (op <= Operator::logical_and) {
      const Operator bitwise = op == Operator::logical_or ? Operator::bit_or : Operator::bit_and;
      return {operation(bitwise, as_truth(left), as_truth(right)).node, false, true};
    }
    const bool is_real = left.is_real || right.is_real;
    const Term made = emit({.kind = Kind::operation,
                            .op = op,
                            .is_real = is_real,
                            .left = (is_real ? as_real(left) : left).node,
                            .right = (is_real ? as_real(right) : right).node},
                           is_real && !is_comparison(op));
    return {made.node, made.is_real, is_comparison(op)};
  }

  std::uint32_t stage(const Step& step) {
    const LoopShape::Value& value = bulk_.shape.arguments[&step - plan_.steps.data()];
    const std::uint32_t column = value.from.value_or(0);
    auto& staged = sieve_.staged_;
    if (step.op != Op::constant && std::ranges::count(staged, column, &Staged::column) == 0)
      staged.push_back({column, value.size, value.alignment, !step.is_visible});
    return column;
  }

  Term load(const Step& step, std::uint64_t offset, const Type& type) {
    if (!type.is_word() || step.parameter->type.nullable ||
        step.parameter->direction == Direction::out)
      return give_up();
    const bool is_word = (type.scalar == Scalar::i64 || type.scalar == Scalar::f64) &&
                         step.parameter->type.kind == TypeKind::scalar && step.op != Op::constant;
    return emit({.kind = is_word ? Kind::copy : Kind::load,
                 .scalar = type.scalar,
                 .column = stage(step),
                 .number = offset},
                is_real(type.scalar));
  }

  Term add_field(const Expression& field) {
    const Type& type = field.member->field->type;
    std::uint64_t offset = 0;
    const Expression* holder = &field;
    for (; holder->kind == ExpressionKind::field; holder = holder->operands[0]) {
      if (holder->member->field->bits) return give_up();
      offset += holder->member->offset;
    }
    if (holder->kind != ExpressionKind::parameter) return give_up();
    const Term loaded = load(plan_.steps[holder->index], offset, type);
    return type.scalar == Scalar::boolean ? as_truth(loaded) : loaded;
  }

  Term add_unary(const Expression& expression) {
    const Term operand = add(*expression.operands[0]);
    if (expression.op == Operator::logical_not)
      return operation(Operator::equal, operand, integer(0));
    return operation(expression.op == Operator::negate ? Operator::multiply : Operator::bit_xor,
                     integer(-1), operand);
  }

  Term add_choice(const Expression& expression) {
    const bool is_real = expression.sort == Sort::real;
    const auto branch = [&](std::size_t index) {
      const Term term = add(*expression.operands[index]);
      return (is_real ? as_real(term) : term).node;
    };
    return emit({.kind = Kind::choice,
                 .left = branch(1),
                 .right = branch(2),
                 .condition = as_truth(add(*expression.operands[0])).node},
                is_real);
  }

  Term add(const Expression& expression) {
    if (expression.sort != Sort::integer && expression.sort != Sort::real) return give_up();
    if (const Operand& value = expression.value; expression.is_constant)
      return value.sort == Sort::real ? real(value.real) : integer(value.integer);
    switch (expression.kind) {
      case ExpressionKind::parameter: {
        const Step& step = plan_.steps[expression.index];
        return load(step, 0, step.parameter->type);
      }
      case ExpressionKind::field: return add_field(expression);
      case ExpressionKind::unary: return add_unary(expression);
      case ExpressionKind::conditional: return add_choice(expression);
      case ExpressionKind::binary: {
        const Term left = add(*expression.operands[0]);
        return operation(expression.op, left, add(*expression.operands[1]));
      }
      default: return give_up();
    }
  }

  /// A comparison that has just been emitted becomes the requirement, and so stores nothing.
  void require(Term term) {
    if (!is_possible_) return;
    const Node& last = sieve_.nodes_[term.node];
    if (last.kind != Kind::operation || !is_comparison(last.op))
      term = operation(Operator::not_equal, term, integer(0));
    sieve_.nodes_[term.node].kind = Kind::require;
  }

  void require(const Expression& condition) {
    if (condition.kind != ExpressionKind::binary || condition.op != Operator::logical_and)
      return require(add(condition));
    require(*condition.operands[0]);
    require(*condition.operands[1]);
  }

  void require_range(Term term, const Type& type) {
    const IntegerRange range = range_of(type);
    require(operation(Operator::greater_equal, term, integer(range.lowest)));
    require(operation(Operator::less_equal, term, integer(static_cast<Int128>(range.highest))));
  }

  void assign(const Step& step) {
    const Type& type = step.parameter->type;
    Term value = type.is_word() ? add(*step.parameter->computed) : give_up();
    if (is_real(type.scalar)) value = as_real(value);
    if (value.is_real != is_real(type.scalar)) give_up();
    if (type.scalar == Scalar::boolean) require_range(value, type);
    emit({.kind = Kind::assign, .scalar = type.scalar, .left = value.node, .column = stage(step)},
         false);
    // An integer would be rounded twice on its way to an `f32`, where a frame rounds it once.
    if (type.scalar == Scalar::f32 && step.parameter->computed->sort != Sort::real) {
      require(
          operation(Operator::less, operation(Operator::multiply, value, value), real(0x1p100)));
    }
  }

  const Plan& plan_;
  const BulkPlan& bulk_;
  Sieve sieve_;
  bool is_possible_ = true;
};

std::optional<Sieve> Sieve::compile(const Plan& plan, const BulkPlan& bulk) {
  return Compiler(plan, bulk).compile();
}

Sieve::Memory Sieve::make_memory(Scratch& scratch, std::size_t rows) const {
  const Memory memory{
      rows, scratch.allocate(nodes_.size() * rows * sizeof(Word), 16),
      reinterpret_cast<std::byte**>(scratch.allocate(staged_.size() * sizeof(void*), 8))};
  for (std::byte** copy = memory.copies; const Staged& staged : staged_)
    *copy++ = scratch.allocate(rows * staged.size, staged.alignment);
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (nodes_[index].kind != Kind::constant) continue;
    const Words words{memory.words + (index * rows * sizeof(Word))};
    const std::uint64_t number = nodes_[index].number;
    for (std::size_t row = 0; row < rows; ++row) words.set(row, number);
  }
  return memory;
}

bool Sieve::run(const Node& node, const Memory& memory, const Cursor* cursors,
                std::size_t count) const {
  const auto words_of = [&](std::size_t index) {
    return Words{nodes_[index].kind == Kind::copy
                     ? cursors[nodes_[index].column].at
                     : memory.words + (index * memory.rows * sizeof(Word))};
  };
  const Operands words{words_of(node.left), words_of(node.right),
                       words_of(static_cast<std::size_t>(&node - nodes_.data())), count};
  switch (node.kind) {
    case Kind::constant:
    case Kind::copy: return true;
    case Kind::load: {
      const Cursor from{cursors[node.column].at + node.number, cursors[node.column].stride};
      return with_number_type(
          node.scalar, [&]<typename T>(T) { return load_words<T>(from, words.answers, count); });
    }
    case Kind::to_real:
      return words.give<Word>([](Word value, Word) { return static_cast<double>(value); });
    case Kind::operation:
      return node.is_real ? calculate_reals(node.op, words) : calculate_integers(node.op, words);
    case Kind::choice: {
      const Words condition = words_of(node.condition);
      std::size_t row = 0;
      return words.give<Word>([&](Word chosen, Word other) {
        return condition.get<Word>(row++) != 0 ? chosen : other;
      });
    }
    case Kind::require:
      return with_comparison(node.op, [&](auto test) {
        return node.is_real ? words.hold<double>(test) : words.hold<Word>(test);
      });
    case Kind::assign:
      return with_number_type(node.scalar, [&]<typename T>(T) {
        return assign_words<T>(words.left, cursors[node.column].at, count);
      });
  }
  return false;
}

bool Sieve::passes(const Memory& memory, Cursor* cursors, std::size_t count) const {
  for (std::byte* const* copy = memory.copies; const Staged& staged : staged_) {
    if (!staged.is_computed) {
      gather(cursors[staged.column], staged.size, count, *copy);
      prefetch_next_block(cursors[staged.column], count);
    }
    cursors[staged.column] = {*copy++, staged.size};
  }
  return std::ranges::all_of(nodes_,
                             [&](const Node& node) { return run(node, memory, cursors, count); });
}

}  // namespace isthmus
