// Binds the names in expressions, checks what they combine, and evaluates the constant ones.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/evaluate.hpp"
#include "model/validation/context.hpp"

namespace isthmus::validation {
namespace {

class ConstantFolder final : public Environment {
 public:
  explicit ConstantFolder(Context& context) : context_(context) {}

  bool read(const Expression& /*expression*/, Operand& /*value*/) override { return false; }
  void reject(const Expression& expression, ErrorKind /*kind*/, std::string_view cause) override {
    context_.error(expression.span, text("`{}` {}", spell(expression), cause));
  }

 private:
  Context& context_;
};

bool is_numeric(Sort sort) { return sort == Sort::integer || sort == Sort::real; }

bool is_null(const Expression& expression) {
  return expression.is_constant && expression.sort == Sort::address;
}

std::string describe(const Expression& expression) {
  if (expression.type != nullptr) return text("of type `{}`", spell(*expression.type));
  switch (expression.sort) {
    case Sort::integer: return "an integer";
    case Sort::real: return "a real number";
    case Sort::text: return "text";
    default: return is_null(expression) ? "null" : "a pointer";
  }
}

Sort mismatch(Context& context, const Expression& found, std::string_view wanted) {
  context.error(found.span,
                text("`{}` is {}, but {} is wanted here", spell(found), describe(found), wanted));
  return Sort::faulty;
}

Sort take_value(Expression& expression, const Operand& value) {
  expression.value = value;
  expression.is_constant = true;
  return value.sort;
}

Sort take_type(Expression& expression, ExpressionKind kind, const Type& type) {
  expression.kind = kind;
  expression.type = &type;
  return sort_of(type);
}

Sort take_constant(Context& context, Expression& expression, const Constant& constant) {
  if (!define(context, constant, expression.span) || !constant.expression->is_constant) {
    return Sort::faulty;
  }
  return take_value(expression, constant.expression->value);
}

Sort report_unknown_name(Context& context, const Expression& expression, const Scope& scope) {
  const std::string& name = expression.name;
  if (context.manifest.unreadable.contains(name)) return Sort::faulty;
  if (name == "result" || name == "errno") {
    context.error(expression.span, text("`{}` has no value here", name),
                  name == "errno" ? "only `ok`, `code` and `message` can use it"
                                  : "only what is evaluated after the call can use it");
    return Sort::faulty;
  }
  NearestMatch nearest(name);
  if (scope.method != nullptr) {
    for (const Parameter& parameter : scope.method->parameters) nearest.consider(parameter.name);
  }
  context.suggest_from(context.names.constants, nearest);
  context.error(expression.span, text("unknown name `{}`", name),
                nearest.suggestion(scope.method != nullptr ? "name a parameter, or a `const`"
                                                           : "only a `const` can stand here"));
  return Sort::faulty;
}

Sort bind_name(Context& context, Expression& expression, const Scope& scope) {
  const std::string& name = expression.name;
  if (scope.method != nullptr && name != "_") {
    const auto& parameters = scope.method->parameters;
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found != parameters.end()) {
      expression.index = static_cast<std::uint32_t>(found - parameters.begin());
      return take_type(expression, ExpressionKind::parameter, found->type);
    }
  }
  if (name == "result" && scope.result != nullptr) {
    return take_type(expression, ExpressionKind::result, *scope.result);
  }
  if (name == "errno" && scope.in_status) {
    expression.kind = ExpressionKind::error_number;
    return Sort::integer;
  }
  if (const auto found = context.names.constants.find(name);
      found != context.names.constants.end()) {
    return take_constant(context, expression, *found->second);
  }
  if (const auto found = context.names.types.find(name);
      scope.in_status && found != context.names.types.end()) {
    const Type* type = define(context, found->second, expression.span);
    if (type != nullptr && type->kind == TypeKind::handle) {
      return take_type(expression, ExpressionKind::nearest_handle, *type);
    }
  }
  if (const auto found = context.names.variables.find(name);
      scope.may_call && found != context.names.variables.end()) {
    expression.variable = found->second;
    return take_type(expression, ExpressionKind::variable, found->second->type);
  }
  if (name == "null") return take_value(expression, Operand::of_address(nullptr));
  if (name == "true" || name == "false") {
    return take_value(expression, Operand::of_integer(Int128{name == "true"}));
  }
  return report_unknown_name(context, expression, scope);
}

const Struct* struct_behind(const Type* type) {
  if (type != nullptr && type->kind == TypeKind::reference) type = type->element;
  if (type != nullptr && type->kind == TypeKind::handle) type = &type->handle->underlying;
  return type != nullptr && type->kind == TypeKind::structure ? type->structure : nullptr;
}

Sort bind_field(Context& context, Expression& expression, const Scope& scope) {
  Expression& base = *expression.operands[0];
  if (const auto found = context.names.constants.find(expression.name);
      found != context.names.constants.end() && found->second->enumeration != nullptr &&
      base.kind == ExpressionKind::name && base.name == found->second->enumeration->name) {
    return take_constant(context, expression, *found->second);
  }
  if (bind(context, base, scope) == Sort::faulty) return Sort::faulty;
  const Struct* structure = struct_behind(base.type);
  if (structure == nullptr) return mismatch(context, base, "a struct");
  expression.member = structure->member(expression.name);
  if (expression.member == nullptr) {
    NearestMatch nearest(expression.name);
    for (const Member& member : structure->members) nearest.consider(member.field->name);
    context.error(expression.span, text("`{}` has no field `{}`", structure->name, expression.name),
                  nearest.suggestion());
    return Sort::faulty;
  }
  return take_type(expression, ExpressionKind::field, expression.member->field->type);
}

Sort bind_len(Context& context, Expression& expression) {
  const Expression& measured = *expression.operands[0];
  if (measured.is_constant && measured.sort == Sort::text) {
    return take_value(expression, Operand::of_integer(measured.value.length));
  }
  const bool is_buffer = measured.kind == ExpressionKind::parameter && measured.type->is_sequence();
  if (is_buffer || measured.sort == Sort::text) return Sort::integer;
  return mismatch(context, measured, "a buffer or text");
}

Sort bind_sizeof(Context& context, Expression& expression) {
  Type& type = *expression.measured;
  resolve(context, type, Position::in_place);
  if (!complete(context, type)) return Sort::faulty;
  return take_value(expression, Operand::of_integer(type.size()));
}

Sort require_all(Context& context, const Expression& expression, bool reals_too) {
  Sort sort = Sort::integer;
  for (const Expression* operand : expression.operands) {
    if (operand->sort == Sort::real && reals_too) {
      sort = Sort::real;
    } else if (operand->sort != Sort::integer) {
      return mismatch(context, *operand, reals_too ? "a number" : "an integer");
    }
  }
  return sort;
}

/// `size == -1` means what it does in C, where the constant takes the unsigned type.
void wrap_for(const Expression& other, Expression& constant) {
  const Type* type = other.type;
  if (type == nullptr || !type->is_integer() || is_signed(type->scalar) || type->size() > 8 ||
      !constant.is_constant)
    return;
  const Int128 modulus = Int128{1} << bits_of(type->scalar);
  if (constant.value.integer < 0 && constant.value.integer >= -modulus / 2)
    constant.value.integer += modulus;
}

Sort bind_equality(Context& context, Expression& left, Expression& right) {
  wrap_for(left, right);
  wrap_for(right, left);
  const auto is_address = [](const Expression& side) {
    return side.sort == Sort::address || side.sort == Sort::text ||
           (side.sort == Sort::integer && side.is_constant);
  };
  if ((is_numeric(left.sort) && is_numeric(right.sort)) ||
      (is_address(left) && is_address(right))) {
    return Sort::integer;
  }
  return mismatch(context, right, text("the same kind as `{}`", spell(left)));
}

Sort bind_operator(Context& context, const Expression& expression) {
  switch (expression.op) {
    case Operator::logical_or:
    case Operator::logical_and:
    case Operator::logical_not: return Sort::integer;
    case Operator::equal:
    case Operator::not_equal:
      return bind_equality(context, *expression.operands[0], *expression.operands[1]);
    case Operator::add:
    case Operator::subtract:
    case Operator::multiply:
    case Operator::divide:
    case Operator::negate: return require_all(context, expression, true);
    default: {
      const Sort sort = require_all(context, expression, is_comparison(expression.op));
      return sort == Sort::real ? Sort::integer : sort;
    }
  }
}

Sort bind_conditional(Context& context, const Expression& expression) {
  const Expression& then = *expression.operands[1];
  const Expression& otherwise = *expression.operands[2];
  if (is_numeric(then.sort) && is_numeric(otherwise.sort))
    return std::max(then.sort, otherwise.sort);
  const auto is_text = [](const Expression& side) {
    return side.sort == Sort::text || is_null(side);
  };
  if (is_text(then) && is_text(otherwise)) return std::min(then.sort, otherwise.sort);
  if (then.sort == Sort::address && otherwise.sort == Sort::address) return Sort::address;
  return mismatch(context, otherwise, text("the same kind as `{}`", spell(then)));
}

/// An expression has no host to hand values to, nor any host function to offer.
bool can_be_called_inline(const Method& callee) {
  const auto is_simple = [&](const Parameter& parameter) {
    return parameter.computed != nullptr ||
           (&parameter == &callee.sole_output() && parameter.direction == Direction::out &&
            parameter.type.handle == nullptr) ||
           (parameter.direction == Direction::in && parameter.ownership == Ownership::unstated &&
            parameter.type.kind != TypeKind::function);
  };
  const bool gives_handle =
      callee.result.type.kind == TypeKind::handle && callee.result.ownership == Ownership::owned;
  return !callee.is_export && !gives_handle && callee.invalidates.empty() &&
         std::ranges::all_of(callee.parameters, is_simple);
}

Sort report_unknown_callee(Context& context, const Expression& expression) {
  if (context.manifest.unreadable.contains(expression.name)) return Sort::faulty;
  NearestMatch nearest(expression.name);
  nearest.consider("len");
  nearest.consider("sizeof");
  context.suggest_from(context.names.methods, nearest);
  context.error(expression.span, text("unknown function `{}`", expression.name),
                nearest.suggestion("declare it with `extern fn`"));
  return Sort::faulty;
}

Sort bind_call(Context& context, Expression& expression, const Scope& scope) {
  const auto found = context.names.methods.find(expression.name);
  if (found == context.names.methods.end()) return report_unknown_callee(context, expression);
  const Method& callee = *found->second;
  const auto wanted =
      static_cast<std::size_t>(std::ranges::count_if(callee.parameters, &Parameter::is_visible));
  if (!scope.may_call) {
    context.error(expression.span, text("a constant cannot call `{}`", callee.name));
  } else if (!can_be_called_inline(callee)) {
    context.error(expression.span, text("an expression cannot call `{}`", callee.name),
                  "it takes a callback, changes ownership, or gives more than one value");
  } else if (expression.operands.size() != wanted) {
    context.error(expression.span,
                  text("`{}` takes {}, not {}", callee.name, counted(wanted, "argument"),
                       expression.operands.size()),
                  "pass its visible parameters: those without `= expr`");
  } else {
    auto argument = expression.operands.begin();
    for (const Parameter& parameter : callee.parameters) {
      if (parameter.is_visible()) check_assignable(context, **argument++, parameter.type);
    }
    expression.callee = &callee;
    return take_type(expression, ExpressionKind::call, callee.sole_output().type);
  }
  return Sort::faulty;
}

bool is_ruled_out(const Expression& expression, std::size_t operand) {
  if (operand == 0 || !expression.operands[0]->is_constant) return false;
  const bool holds = expression.operands[0]->value.is_true();
  if (expression.kind == ExpressionKind::conditional) return holds == (operand == 2);
  return expression.kind == ExpressionKind::binary &&
         expression.op == (holds ? Operator::logical_or : Operator::logical_and);
}

/// For the kinds whose operands are plain values.
Sort bind_combination(Context& context, Expression& expression, const Scope& scope) {
  bool is_sound = true;
  bool is_constant = true;
  for (std::size_t index = 0; index < expression.operands.size(); ++index) {
    Expression& operand = *expression.operands[index];
    Scope inner = scope;
    inner.is_skipped |= is_ruled_out(expression, index);
    if (bind(context, operand, inner) == Sort::nothing) mismatch(context, operand, "a value");
    is_sound &= operand.sort != Sort::faulty && operand.sort != Sort::nothing;
    is_constant &= operand.is_constant || is_ruled_out(expression, index);
  }
  if (!is_sound) return Sort::faulty;
  if (expression.kind == ExpressionKind::length) return bind_len(context, expression);
  if (expression.kind == ExpressionKind::call) return bind_call(context, expression, scope);

  expression.sort = expression.kind == ExpressionKind::conditional
                        ? bind_conditional(context, expression)
                        : bind_operator(context, expression);
  if (expression.sort == Sort::faulty || !is_constant || scope.is_skipped) {
    return expression.sort;
  }
  ConstantFolder folder(context);
  Operand value;
  return evaluate(expression, folder, value) ? take_value(expression, value) : Sort::faulty;
}

bool is_same_layout(const Type& one, const Type& other) {
  if (one.is_byte() && other.is_byte()) return true;
  return one.kind == other.kind && one.scalar == other.scalar && one.size() == other.size() &&
         one.structure == other.structure && one.handle == other.handle &&
         one.function == other.function && one.unit_size == other.unit_size &&
         (one.element == nullptr || is_same_layout(*one.element, *other.element));
}

/// For pointers and structs: whether the value is of the kind that `type` wants.
bool fits(const Expression& value, const Type& type) {
  if (is_null(value)) return type.scalar == Scalar::pointer && type.kind != TypeKind::structure;
  if (type.kind == TypeKind::pointer || type.kind == TypeKind::raw_pointer) {
    return value.sort != Sort::real && (value.sort != Sort::integer || value.is_constant);
  }
  if (value.sort == Sort::text && type.access != Access::mut) {
    return type.kind == TypeKind::string ? type.unit_size == 1
                                         : type.kind == TypeKind::buffer && type.element->is_byte();
  }
  if (value.type == nullptr || (type.access == Access::mut && value.type->access != Access::mut)) {
    return false;
  }
  const bool lends_struct = type.kind == TypeKind::reference && struct_behind(&type) != nullptr &&
                            struct_behind(&type) == struct_behind(value.type);
  return lends_struct || is_same_layout(*value.type, type);
}

void check_scalar(Context& context, const Expression& value, const Type& type) {
  if (is_real(type.scalar) ? !is_numeric(value.sort) : value.sort != Sort::integer) {
    mismatch(context, value, text("`{}`", spell(type)));
    return;
  }
  if (!value.is_constant) return;
  const double real = value.value.as_real();
  const bool is_in_range =
      is_real(type.scalar)
          ? type.scalar != Scalar::f32 || !std::isfinite(real) || std::abs(real) <= FLT_MAX
          : range_of(type.scalar).holds(value.value.integer);
  if (!is_in_range) {
    context.error(value.span, text("{} is out of range for `{}`", spell(value.value), spell(type)));
  }
}

}  // namespace

Sort sort_of(const Type& type) {
  if (is_faulty(type)) return Sort::faulty;
  if (type.kind == TypeKind::unit) return Sort::nothing;
  if ((type.kind == TypeKind::string && type.unit_size == 1) || type.is_character_array())
    return Sort::text;
  if (type.scalar == Scalar::pointer) return Sort::address;
  return is_real(type.scalar) ? Sort::real : Sort::integer;
}

Sort bind(Context& context, Expression& expression, const Scope& scope) {
  if (expression.sort != Sort::unbound) return expression.sort;
  if (!context.descend(expression.span)) return expression.sort = Sort::faulty;
  switch (expression.kind) {
    case ExpressionKind::literal: expression.sort = take_value(expression, expression.value); break;
    case ExpressionKind::name: expression.sort = bind_name(context, expression, scope); break;
    case ExpressionKind::field: expression.sort = bind_field(context, expression, scope); break;
    case ExpressionKind::size: expression.sort = bind_sizeof(context, expression); break;
    default: expression.sort = bind_combination(context, expression, scope); break;
  }
  context.ascend();
  return expression.sort;
}

void bind_condition(Context& context, Expression& expression, const Scope& scope) {
  if (bind(context, expression, scope) == Sort::nothing)
    mismatch(context, expression, "a condition");
}

void bind_integer(Context& context, Expression& expression, const Scope& scope) {
  const Sort sort = bind(context, expression, scope);
  if (sort == Sort::integer || sort == Sort::faulty) return;
  expression.sort = mismatch(context, expression, "an integer");
  expression.is_constant = false;
}

std::optional<std::uint64_t> constant_count(Context& context, Expression& expression) {
  bind_integer(context, expression, Scope{});
  if (!expression.is_constant) return std::nullopt;
  if (expression.value.integer >= 0 && range_of(Scalar::i64).holds(expression.value.integer)) {
    return static_cast<std::uint64_t>(expression.value.integer);
  }
  context.error(expression.span, text("{} is not a possible count", spell(expression.value)));
  return std::nullopt;
}

void bind_length(Context& context, Type& type, const Scope& scope) {
  if (type.position != nullptr) {
    context.error(type.position->span, "`from` is for the pointer fields of a struct");
  }
  if (type.length == nullptr || is_faulty(type)) return;
  bind_integer(context, *type.length, scope);
  if (type.length->is_constant) type.fixed_length = constant_count(context, *type.length);
}

bool define(Context& context, const Constant& constant, Span use) {
  return constant.expression->sort != Sort::unbound ||
         context.define(constant, use, [&] { bind(context, *constant.expression, Scope{}); });
}

void check_assignable(Context& context, const Expression& value, const Type& type) {
  if (value.sort == Sort::faulty || is_faulty(type)) return;
  if (type.kind == TypeKind::scalar) return check_scalar(context, value, type);
  if (type.kind == TypeKind::reference && type.access == Access::ref &&
      type.element->kind == TypeKind::scalar && is_numeric(value.sort)) {
    return check_scalar(context, value, *type.element);
  }
  if (value.sort == Sort::nothing || !fits(value, type)) {
    mismatch(context, value, text("`{}`", spell(type)));
  } else if (is_null(value) && !type.nullable) {
    context.error(value.span, text("a `{}` cannot be null", spell(type)), "add `?` to its type");
  } else if (value.is_constant && value.sort == Sort::text && type.kind == TypeKind::string &&
             type.length == nullptr && value.value.as_text().find('\0') != std::string::npos) {
    context.error(value.span, "a `string` cannot hold a NUL", "give it a length: `string(n)`");
  }
}

}  // namespace isthmus::validation
