#include "readers/header/exchange.hpp"

#include <charconv>
#include <type_traits>

namespace isthmus::header {
namespace {

/// Moves values to words, or back. So one list of members serves both ways.
class Exchange {
 public:
  Exchange() = default;
  explicit Exchange(std::span<const std::string> words) : unread_(words) {}

  void pass(std::string& word) {
    if (!unread_) return written.push_back(std::move(word));
    is_whole &= !unread_->empty();
    if (!is_whole) return;
    word = unread_->front();
    unread_ = unread_->subspan(1);
  }

  template <typename Number>
    requires std::is_scalar_v<Number>
  void pass(Number& value) {
    auto number = static_cast<std::size_t>(value);
    std::string digits = std::to_string(number);
    pass(digits);
    if (!unread_) return;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    value = static_cast<Number>(number);
  }

  template <typename Item>
  void pass(std::vector<Item>& list) {
    std::size_t count = list.size();
    pass(count);
    for (std::size_t index = 0; index < count && is_whole; ++index)
      pass(unread_ ? list.emplace_back() : list[index]);
  }

  void pass(Skipped& skipped) { pass_all(skipped.name, skipped.reason); }

  void pass(Request& request) {
    Options& options = request.options;
    pass_all(request.includes, request.compiler_flags, request.target.cpu, request.target.system,
             request.is_survey, request.is_for_load, options.prefixes, options.only,
             options.exclude, options.nonblocking, options.macros, options.shims);
  }

  void pass(Result<Imported>& answer) {
    bool has_failed = !answer;
    pass(has_failed);
    if (has_failed && answer) answer = Failure(Error{});
    if (has_failed) return pass_all(answer.error().kind, answer.error().message);
    pass_all(answer->declarations, answer->safe, answer->unsafe, answer->skipped,
             answer->shim_source, answer->files);
  }

  Words written;
  bool is_whole = true;

 private:
  template <typename... Values>
  void pass_all(Values&... values) {
    (pass(values), ...);
  }

  std::optional<std::span<const std::string>> unread_;
};

template <typename Value>
Words written_as_words(Value& value) {
  Exchange exchange;
  exchange.pass(value);
  return std::move(exchange.written);
}

template <typename Value>
std::optional<Value> read_from_words(std::span<const std::string> words) {
  Exchange exchange(words);
  std::optional<Value> value(std::in_place);
  exchange.pass(*value);
  if (!exchange.is_whole) value.reset();
  return value;
}

}  // namespace

Words words_of(Request request) { return written_as_words(request); }

Words words_of(Result<Imported> answer) { return written_as_words(answer); }

std::optional<Request> request_in(std::span<const std::string> words) {
  return read_from_words<Request>(words);
}

std::optional<Result<Imported>> answer_in(std::span<const std::string> words) {
  return read_from_words<Result<Imported>>(words);
}

}  // namespace isthmus::header
