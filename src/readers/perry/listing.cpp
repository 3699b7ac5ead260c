#include "readers/perry/listing.hpp"

#include <algorithm>
#include <array>

#include "model/limits.hpp"

namespace isthmus::perry {
namespace {

using Form = ListedValue::Form;
using JsonKind = JsonNode::Kind;

struct KindWord {
  std::string_view word;
  Form form;
  Scalar scalar = Scalar::pointer;
};

constexpr auto kind_words = std::to_array<KindWord>({
    {"void", Form::nothing},
    {"f64", Form::number, Scalar::f64},
    {"number", Form::number, Scalar::f64},
    {"f32", Form::number, Scalar::f32},
    {"i8", Form::number, Scalar::i8},
    {"i16", Form::number, Scalar::i16},
    {"i32", Form::number, Scalar::i32},
    {"i64", Form::number, Scalar::i64},
    {"isize", Form::number, Scalar::i64},
    {"u8", Form::number, Scalar::u8},
    {"u16", Form::number, Scalar::u16},
    {"u32", Form::number, Scalar::u32},
    {"u64", Form::number, Scalar::u64},
    {"usize", Form::number, Scalar::u64},
    {"buffer_len", Form::number, Scalar::u32},
    {"bool", Form::boolean, Scalar::i32},
    {"boolean", Form::boolean, Scalar::i32},
    {"string", Form::string},
    {"i64_str", Form::string},
    {"json", Form::json},
    {"ptr", Form::pointer},
    {"jsvalue", Form::boxed, Scalar::f64},
    {"js_value", Form::boxed, Scalar::f64},
    {"buffer+len", Form::buffer},
    {"handle", Form::handle},
    {"promise", Form::unexecuted},
    {"pod", Form::unexecuted},
    {"pod+count", Form::unexecuted},
});

std::string_view trimmed(std::string_view word) {
  word.remove_prefix(std::min(word.size(), word.find_first_not_of(' ')));
  return word.substr(0, word.find_last_not_of(' ') + 1);
}

/// Such as `f64`, or `handle<Canvas>`.
ListedValue read_kind_word(const JsonNode& spelled, Fields& fields) {
  const std::string_view whole = trimmed(spelled.text());
  const std::size_t open = whole.ends_with('>') ? whole.find('<') : std::string_view::npos;
  const bool has_argument = open != std::string_view::npos;
  const std::string word = lower_case(trimmed(whole.substr(0, open)));
  const auto* kind = std::ranges::find(kind_words, word, &KindWord::word);
  if (kind == kind_words.end() || (has_argument && kind->form < Form::handle)) {
    NearestMatch nearest(word);
    for (const KindWord& each : kind_words) nearest.consider(each.word);
    fields.diagnostics.error(
        spelled.span(), text("unknown kind {}", string_literal(spelled.text())),
        nearest.suggestion("the usual ones are `f64`, `i64`, `string` and `void`"));
    return {.form = Form::unexecuted};
  }
  ListedValue value{kind->form, kind->scalar, word, spelled.span()};
  if (!has_argument) return value;
  const std::string_view argument = trimmed(whole.substr(open + 1, whole.size() - open - 2));
  if (!argument.empty())
    value.name = kind->form == Form::handle ? argument : text("{}<{}>", word, argument);
  return value;
}

void read_handle_fields(const JsonNode& object, bool is_result, ListedValue& handle,
                        Fields& fields) {
  if (const JsonNode* type = fields.word(object, "type")) handle.name = type->text();
  handle.is_owned = fields.choice(object, "ownership", {"borrowed", "owned"}) == "owned";
  handle.has_thread = fields.choice(object, "thread", {"any", "main", "creator"}) != "any";
  const JsonNode* finalizer = fields.word(object, "finalizer");
  if (finalizer == nullptr || !fields.is_symbol(*finalizer)) return;
  handle.finalizer = finalizer->text();
  if (!is_result || !handle.is_owned) {
    fields.diagnostics.error(
        finalizer->span(), "only an owned result has a `finalizer`",
        is_result ? R"(add `"ownership": "owned"`)" : "give it where the handle is returned");
  }
}

ListedValue read_listed_value(const JsonNode& described, bool is_result, Fields& fields) {
  const bool is_object = described.kind() == JsonKind::object;
  const JsonNode* word =
      is_object ? fields.required(described, "kind", JsonKind::string) : &described;
  if (word == nullptr || !fields.has_kind(*word, JsonKind::string, "a kind"))
    return {.form = Form::unexecuted};
  ListedValue value = read_kind_word(*word, fields);
  value.nullable = fields.flag(described, "nullable", false);
  if (value.form == Form::handle) read_handle_fields(described, is_result, value, fields);
  if (value.form == (is_result ? Form::buffer : Form::nothing)) {
    fields.diagnostics.error(
        value.span, text("`{}` cannot be a {}", value.name, is_result ? "result" : "parameter"),
        is_result ? "have the caller pass the buffer" : "leave it out");
  }
  return value;
}

void read_listed_signature(const JsonNode& entry, ListedFunction& function, Fields& fields) {
  const std::size_t faults = fields.diagnostics.count();
  if (const JsonNode* parameters = fields.required(entry, "params", JsonKind::array)) {
    for (const JsonNode& each : *parameters) {
      if (function.parameters.size() == limits::parameters) {
        fields.diagnostics.error(
            each.span(), text("this is past the limit of {} parameters", limits::parameters));
        break;
      }
      function.parameters.push_back(read_listed_value(each, false, fields));
    }
  }
  const JsonNode* result = entry.member("returns");
  if (result == nullptr) result = fields.required(entry, "returns", JsonKind::string);
  if (result != nullptr) function.result = read_listed_value(*result, true, fields);
  function.is_faulty = fields.diagnostics.count() > faults;
}

}  // namespace

std::vector<ListedFunction> read_listing(const JsonNode& library, Fields& fields) {
  std::vector<ListedFunction> functions;
  const JsonNode* list = fields.required(library, "functions", JsonKind::array);
  if (list == nullptr) return functions;
  for (const JsonNode& entry : *list) {
    if (!fields.has_kind(entry, JsonKind::object, "each of `functions`")) continue;
    const JsonNode* name = fields.required(entry, "name", JsonKind::string);
    if (name == nullptr || !fields.is_symbol(*name)) continue;
    read_listed_signature(entry, functions.emplace_back(std::string(name->text()), name->span()),
                          fields);
  }
  return functions;
}

}  // namespace isthmus::perry
