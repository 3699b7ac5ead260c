#include "marshal/guest.hpp"

#include <algorithm>
#include <cstdlib>

#include "marshal/frame.hpp"
#include "runtime/given_words.hpp"

namespace isthmus {
namespace {

bool is_integer_or_string(const Parameter& value) {
  return value.type.encoding == Encoding::integer_or_string;
}

bool is_string_argument(const Plan& plan, const std::byte* record, std::uint64_t word) {
  return word != 0 && std::ranges::any_of(plan.steps, [&](const Step& step) {
           const Encoding encoding = step.parameter->type.encoding;
           const bool is_string = encoding == Encoding::header_string || encoding == Encoding::json;
           return (is_string || is_integer_or_string(*step.parameter)) &&
                  read<std::uint64_t>(record + step.offset) == word &&
                  (is_string || !given_words::has(word));
         });
}

void call_and_sort(void* function, const void* record, void* result, const void* data) {
  const auto& plan = *static_cast<const Plan*>(data);
  auto* room = static_cast<std::byte*>(result);
  plan.unsorted(function, record, result);
  const auto word = read<std::uint64_t>(room);
  const bool is_string = report_of(plan, room).made != nullptr ||
                         is_string_argument(plan, static_cast<const std::byte*>(record), word);
  if (is_integer_or_string(plan.method->result)) write(room + sizeof word, is_string);
  if (!is_string) given_words::add(word);
}

}  // namespace

void run_through(const Imports& imports, Plan& plan) {
  GuestCall& guest = plan.guest = {plan.thunk.entry, plan.thunk.data};
  const Encoding result = plan.method->result.type.encoding;
  if (result == Encoding::header_string || result == Encoding::integer_or_string)
    guest.returns = GuestCall::Returns::string;
  if (result == Encoding::nan_box) guest.returns = GuestCall::Returns::nan_box;
  guest.reports = guest.returns != GuestCall::Returns::no_string || !imports.missing.empty();
  if (guest.reports) plan.result_size = GuestReport::offset + sizeof(GuestReport);
  plan.thunk = {imports.services->run, &guest};
}

bool takes_given_words(const Manifest& manifest) {
  return std::ranges::any_of(manifest.methods, [](const Method& method) {
    return std::ranges::any_of(method.parameters, is_integer_or_string);
  });
}

void sort_result(Plan& plan, bool library_takes_given_words) {
  const Type& type = plan.method->result.type;
  const bool is_word = type.is_integer() && type.size() == 8;
  if (is_integer_or_string(plan.method->result) || (is_word && library_takes_given_words))
    plan.unsorted = std::exchange(plan.thunk, {call_and_sort, &plan});
}

bool take_report(Frame& frame) {
  const GuestReport report = report_of(frame.plan, frame.result);
  if (report.made != nullptr) frame.scratch.defer([made = report.made] { std::free(made); });
  return report.missing == nullptr ||
         frame.fail(frame.place.fault(ErrorKind::unsupported,
                                      "it called `{}` of Perry's runtime, which is not supported",
                                      report.missing));
}

}  // namespace isthmus
