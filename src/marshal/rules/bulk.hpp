// `map`: which arguments are arrays, what they must hold, and where the results go.
#pragma once

#include <bit>
#include <concepts>
#include <span>

#include "marshal/bulk/run.hpp"
#include "marshal/marshaller.hpp"
#include "marshal/usual.hpp"
#include "model/spelling.hpp"

namespace isthmus {

/// What a host adds to its primitives for `map`.
template <typename A>
concept BulkHost =
    requires(A arrays, typename A::Host::Value value, const Type& element, Scratch& scratch,
             ArrayView view, const Error& error, std::size_t index) {
      // A mismatch for what is no array of the host's own, such as one of NumPy's scalars.
      { arrays.view(value, element, scratch, view) } -> std::same_as<Read>;
      arrays.raise_at(error, index);  // With that index as an attribute.
    };

// Results are buffers of ours, unless a host has these too:
//   bool has_own(const Type& element)   Whether an array of its own is what the caller expects.
//   Made make(const ColumnPlan&, const RowTable&, Scratch&, std::byte*& data)
//                                       One of the table's shape, whose elements lie in C's order.

/// For a host whose arrays are the buffers that single calls take.
template <MarshalHost H>
class ByteArrays {
 public:
  using Host = H;

  explicit ByteArrays(Host& host) : host_(host) {}

  Read view(typename Host::Value value, const Type& element, Scratch& scratch,
            ArrayView& view) const {
    if (!host_.is_buffer(value)) return Read::mismatch;
    BufferView buffer;
    const Read read = host_.read_buffer(value, element, scratch, buffer);
    if (read == Read::done) view = array_of(buffer);  // Or else it has no elements that we know.
    return read == Read::raised ? read : Read::done;
  }

 protected:
  [[nodiscard]] Host& host() const { return host_; }

  static ArrayView array_of(const BufferView& buffer) {
    const int shift = std::countr_zero(size_of(buffer.scalar.value_or(Scalar::u8)));
    return {.data = buffer.data,
            .length = static_cast<std::ptrdiff_t>(buffer.size >> shift),
            .is_writable = buffer.is_writable,
            .scalar = buffer.scalar};
  }

 private:
  Host& host_;
};

/// One `map`. A member that fails gives false, with the host's error pending.
template <typename Arrays>
class Mapper {
  static_assert(BulkHost<Arrays>);

 public:
  using Host = typename Arrays::Host;
  using Value = typename Host::Value;
  using Made = typename Host::Made;
  using Arguments = typename Host::Arguments;

  Mapper(Marshaller<Host>& marshaller, Arrays& arrays, const Plan& plan, void* address)
      : marshaller_(marshaller),
        host_(marshaller.host_),
        scratch_(marshaller.scratch_),
        arrays_(arrays),
        plan_(plan),
        address_(address),
        place_(Place::of(plan.name)) {}

  /// For a host with no keywords: whether a record of options, or a null for none, follows the
  /// function's arguments.
  [[nodiscard]] bool ends_with_options(Arguments arguments) const {
    if (arguments.size() != plan_.visible + 1) return false;
    const Value last = arguments[plan_.visible];
    return host_.is_null(last) || (host_.is_record(last) && host_.list_size(last).value_or(0) == 0);
  }

  [[nodiscard]] bool set_options(Value record) {
    return host_.is_null(record) ||
           host_.for_each_entry(
               record, [&](std::string_view name, Value value) { return set_option(name, value); });
  }

  [[nodiscard]] bool set_option(std::string_view name, Value value) {
    if (name == "threads") return host_.is_null(value) || set_threads(value);
    if (name != "out") {
      return raise(place_.fault(ErrorKind::type,
                                "`map` has no option `{}`; it has `out` and `threads`", name));
    }
    if (!host_.is_null(value)) out_ = host_.hold(scratch_, value);
    return true;
  }

  typename Host::Return map(Arguments arguments) {
    bulk_ = plan_.bulk != nullptr ? plan_.bulk.get() : marshaller_.or_raise(BulkPlan::of(plan_));
    if (bulk_ == nullptr) return host_.failed();
    if (arguments.size() != plan_.visible)
      return raise(wrong_count(plan_, arguments.size())), host_.failed();
    marshaller_.library_ = plan_.library;
    RowTable table(plan_, *bulk_, scratch_);
    const std::span<Made> results = marshaller_.make_row(bulk_->output_count);
    if (!take_arrays(table, arguments) || !take_outputs(table, results)) return host_.failed();
    if (!table.has_shape()) return marshaller_.call(plan_, address_, arguments);
    return take_singles(table, arguments) && make_outputs(table, results) && run(table)
               ? host_.give(results)
               : host_.failed();
  }

 private:
  static constexpr std::size_t most_threads = 1024;

  bool raise(const Error& error) { return marshaller_.raise(error); }
  [[nodiscard]] Place place_of(std::size_t column) const {
    return place_.parameter(*bulk_->columns[column].step->parameter);
  }

  bool set_threads(Value value) {
    Integer count;
    const Read read = host_.read_integer(value, count);
    if (read == Read::raised) return false;
    threads_ = static_cast<std::size_t>(count.bits);
    return (read == Read::done && count.is_in({1, most_threads}) && threads_ > 0) ||
           raise(
               place_.fault(read == Read::mismatch ? ErrorKind::type : ErrorKind::value,
                            "`threads` is an integer from 1 to {}, got {}", most_threads,
                            read == Read::done ? count.to_string() : marshaller_.describe(value)));
  }

  std::byte* allocate(std::size_t column, std::size_t count) {
    const ColumnPlan& planned = bulk_->columns[column];
    std::byte* room =
        Uint128{count} * planned.size > PTRDIFF_MAX
            ? nullptr
            : scratch_.try_allocate(count * planned.size, planned.element->alignment(), false);
    if (room == nullptr) raise(place_of(column).no_memory(count, planned.size));
    return room;
  }

  static bool is_lent(const Object* object) {
    return object != nullptr && (object->root->is_revocable || object->root->handle != nullptr);
  }

  /// What a handle or a callback lends may end while the loop runs, so it is read from a copy.
  bool view_own(std::size_t column, Value value, const Object& object, ArrayView& view) {
    const Type& element = *bulk_->columns[column].element;
    if (marshaller_.usable(value, place_of(column)) == nullptr) return false;
    const bool may_end = is_lent(&object);
    view = {.data = object.data,
            .length = static_cast<std::ptrdiff_t>(object.count),
            .is_writable = !may_end && !object.root->is_read_only};
    view.has_layout = object.type->kind == TypeKind::scalar
                          ? serves_in_bulk(object.type->scalar, element)
                          : is_same_type(*object.type, element);
    if (!may_end || !view.has_layout) return true;
    view.data = allocate(column, object.count);
    if (view.data != nullptr) std::memcpy(view.data, object.data, object.size());
    return view.data != nullptr;
  }

  /// A mismatch, with no error, if the value is no array.
  Read take_array(RowTable& table, std::size_t column, Value value) {
    const Type& element = *bulk_->columns[column].element;
    const bool is_output = column >= bulk_->input_count;
    ArrayView view;
    if (const Object* object = host_.object_of(value)) {
      if (!object->is_buffer) return Read::mismatch;
      if (!view_own(column, value, *object, view)) return Read::raised;
    } else if (const Read read = arrays_.view(value, element, scratch_, view); read != Read::done) {
      return read;
    }
    if (!view.has_layout && !(view.scalar && serves_in_bulk(*view.scalar, element))) {
      raise(place_of(column).fault(ErrorKind::type, "expected {}elements of `{}`, got {}",
                                   is_output ? "an `out` with " : "", spell(element),
                                   marshaller_.describe(value)));
    } else if (is_output && !view.is_writable) {
      raise(place_of(column).fault(ErrorKind::type,
                                   "expected an `out` that can be written, got {}, which is {}",
                                   marshaller_.describe(value),
                                   is_lent(host_.object_of(value)) ? "only lent" : "read-only"));
    } else if (set_array(table, column, view)) {
      return Read::done;
    }
    return Read::raised;
  }

  bool set_array(RowTable& table, std::size_t column, const ArrayView& view) {
    return table.set_array(column, view) || raise(table.wrong_shape(place_of(column), view));
  }

  bool take_list(RowTable& table, std::size_t column, Value list, std::size_t count) {
    std::byte* room = allocate(column, count);
    return room != nullptr &&
           set_array(table, column, {.data = room, .length = static_cast<std::ptrdiff_t>(count)}) &&
           marshaller_.store_items(*bulk_->columns[column].element, list, {room, count},
                                   place_of(column), nullptr);
  }

  bool take_arrays(RowTable& table, Arguments arguments) {
    for (std::size_t column = 0; column < bulk_->input_count; ++column) {
      const Value value = arguments[column];
      const Read read = take_array(table, column, value);
      if (read == Read::raised) return false;
      const auto count = read == Read::done ? std::nullopt : host_.list_size(value);
      if (count && !take_list(table, column, value, *count)) return false;
    }
    return true;
  }

  bool take_singles(RowTable& table, Arguments arguments) {
    for (std::size_t column = 0; column < bulk_->input_count; ++column) {
      if (table.has(column)) continue;
      const ColumnPlan& input = bulk_->columns[column];
      const Value value = arguments[column];
      const bool is_null = input.step->nullable && host_.is_null(value);
      std::byte* room =
          is_null ? nullptr : scratch_.allocate(input.size, input.element->alignment());
      table.set_single(column, room);
      if (is_null || (!input.is_narrowed && put_usual_scalar(host_, *input.element, value, room)))
        continue;
      const typename Host::Scope scope(host_);
      if (!marshaller_.store(*input.element, value, room, place_of(column), nullptr)) return false;
    }
    return true;
  }

  bool take_output(RowTable& table, std::size_t index, Made given, std::span<Made> results) {
    if (!given) return false;
    if (host_.is_null(given)) return true;
    const std::size_t column = bulk_->input_count + index;
    const Read read = take_array(table, column, given);
    if (read == Read::mismatch) {
      return raise(place_of(column).fault(
          ErrorKind::type,
          "expected a buffer or a typed array with at least one dimension for `out`, got {}",
          marshaller_.describe(given)));
    }
    results[index] = std::move(given);
    return read == Read::done;
  }

  bool take_outputs(RowTable& table, std::span<Made> results) {
    if (out_ == nullptr) return true;
    Made out = host_.recall(out_);
    const auto count = host_.list_size(out);
    if (!count && results.size() == 1) return take_output(table, 0, std::move(out), results);
    if (count != results.size()) {
      return raise(place_.fault(ErrorKind::type, "it has {}, so `out` is {}; got {}",
                                counted(results.size(), "result"),
                                results.empty()       ? "of no use"
                                : results.size() == 1 ? "one array"
                                                      : "a list with an array for each",
                                count ? text("a list of {}", *count) : marshaller_.describe(out)));
    }
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (!take_output(table, index, host_.list_item(out, index), results)) return false;
    }
    return true;
  }

  Made make_output(const RowTable& table, const ColumnPlan& output, std::byte*& data) {
    if constexpr (requires { arrays_.has_own(*output.element); }) {
      if (arrays_.has_own(*output.element)) return arrays_.make(output, table, scratch_, data);
    }
    Made buffer = host_.make_object(output.library, *output.element, table.count(), true);
    if (buffer) data = host_.object_of(buffer)->data;
    return buffer;
  }

  bool make_outputs(RowTable& table, std::span<Made> results) {
    for (std::size_t column = bulk_->input_count; Made & result : results) {
      if (std::byte* data = nullptr; !table.has(column)) {
        result = make_output(table, bulk_->columns[column], data);
        if (!result) return false;
        table.set_elements(column, data);
      }
      ++column;
    }
    return true;
  }

  bool run(RowTable& table) {
    if (const Result<> settled = table.settle(); !settled) return raise(settled.error());
    Call& call = marshaller_.call_;
    const RowFailure* failure =
        table.count() > 0 ? run_rows(plan_, address_, table, threads_, call) : nullptr;
    if (HostException exception = std::exchange(call.invocation.exception, nullptr))
      return host_.rethrow(exception), false;
    if (failure == nullptr) return true;
    const std::size_t index = failure->row + Host::first_index;
    const auto& error =
        scratch_.make<Error>(about(text("at index {}", index), failure->error).value());
    return arrays_.raise_at(error, index), false;
  }

  Marshaller<Host>& marshaller_;
  Host& host_;
  Scratch& scratch_;
  Arrays& arrays_;
  const Plan& plan_;
  void* address_;
  const Place place_;
  const BulkPlan* bulk_ = nullptr;
  Held out_ = nullptr;
  std::size_t threads_ = 1;
};

}  // namespace isthmus
