// Every rule for moving values between a host and C, written once for all hosts.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "marshal/call.hpp"
#include "marshal/host.hpp"
#include "marshal/library.hpp"
#include "marshal/object.hpp"
#include "marshal/place.hpp"

namespace isthmus {

class PointeeGraph;

/// The general tier. A member that fails gives false or an empty value, with the host's error
/// pending. The members are defined under `rules/`, which one file of each host instantiates.
template <MarshalHost Host>
class Marshaller {
 public:
  using Value = typename Host::Value;
  using Made = typename Host::Made;
  using Return = typename Host::Return;
  using Arguments = typename Host::Arguments;
  using Visitor = FunctionRef<bool(std::string_view name, Value value)>;
  /// Names and values, such as a dict's. It gives false if its visitor does.
  using Entries = FunctionRef<bool(Visitor)>;

  Marshaller(Host& host, Call& call) : host_(host), call_(call), scratch_(call.scratch) {}

  [[nodiscard]] Scratch& scratch() const { return scratch_; }

  // rules/calls.hpp
  Return call(const Plan& plan, void* address, Arguments arguments);
  /// The two ends of `call`, for a host that runs the middle elsewhere. The frame is on the
  /// scratch, and null after a failure.
  Frame* begin(const Plan& plan, Arguments arguments);
  Return finish(Frame& frame, Arguments arguments);
  Return fail_call(Frame& frame);
  /// Finishes a fast call whose outcome was not the usual one.
  Return resume(const FastCall& fast, Arguments arguments, std::byte* record, std::byte* result);
  /// Pins what a running fast call was given, before a callback lets a script run.
  void secure(const Plan& plan, Arguments arguments);

  // rules/extras.hpp
  /// The plan itself, unless a variadic function has been given extra arguments. `call` asks this.
  const Plan* plan_for(const Plan& plan, Arguments arguments);

  // rules/callbacks.hpp
  bool serve(Frame& frame, Value function);
  bool serve_result(Frame& frame, Value returned);

  // rules/objects.hpp
  Made constant(const Constant& constant);
  Made construct(Library& library, const Struct& structure, Entries entries);
  /// What calling a type gives: the value, checked, or a struct that copies it.
  Made convert(Library* library, const Type& type, Value value);
  /// `contents` is a count of zeroed elements, or the elements.
  Made make_buffer(Library* library, const Type& element, Value contents);
  Made get_member(Value owner, const Member& member);
  bool set_member(Value owner, const Member& member, Value value);
  /// `index` counts from 0.
  Made get_element(Value owner, std::ptrdiff_t index);
  bool set_element(Value owner, std::ptrdiff_t index, Value value);
  /// The `count` elements from `first`, `step` apart, which are all inside the buffer.
  bool set_elements(Value owner, std::ptrdiff_t first, std::ptrdiff_t step, std::size_t count,
                    Value values);
  Made get_variable(Library& library, const Variable& variable);
  bool set_variable(Library& library, const Variable& variable, Value value);

  // rules/unsafe.hpp
  Made unsafe_address(Value value);
  Made unsafe_pointer(Value value, Value offset);
  Made unsafe_read(Value address, Library* library, const Type& type, Value offset);
  bool unsafe_write(Value address, Library* library, const Type& type, Value value, Value offset);
  /// With a null `count`, one struct.
  Made unsafe_view(Value address, Library* library, const Type& type, Value count);
  /// With a null `count`, up to the NUL.
  Made unsafe_bytes(Value address, Value count, bool is_text);

 private:
  template <typename>
  friend class Mapper;  // rules/bulk.hpp

  struct Elements {
    std::byte* data = nullptr;
    std::size_t count = 0;

    /// For bytes: whether `pointer` is among them, or just past the last.
    [[nodiscard]] bool reaches(const std::byte* pointer) const {
      return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(data) <=
             count;
    }
  };

  bool raise(const Error& error) {
    host_.raise(error);
    return false;
  }
  /// Null after a failure.
  template <typename T>
  T* or_raise(Result<T*> result) {
    if (!result) raise(result.error());
    return result.value_or(nullptr);
  }
  Made refuse(const Error& error) {
    host_.raise(error);
    return {};
  }

  /// A struct or a buffer, of ours or of the host's.
  bool has_memory(Value value) {
    return host_.object_of(value) != nullptr || host_.is_buffer(value);
  }

  // rules/store.hpp: from the host into memory. `owner` takes the pins, if the type has any.
  std::string describe(Value value);
  bool mismatch(const Type& type, Value value, const Place& place);
  bool to_integer(const Type& type, const IntegerRange& range, Value value, const Place& place,
                  Integer& integer);
  bool store_real(const Type& type, Value value, std::byte* memory, const Place& place);
  bool store(const Type& type, Value value, std::byte* memory, const Place& place,
             const Value* owner);
  bool store_struct(const Type& type, Value value, std::byte* memory, const Place& place,
                    const Value* owner);
  bool store_entries(const Struct& structure, Entries entries, std::byte* memory,
                     const Place& place, const Value* owner);
  bool store_member(const Member& member, Value value, std::byte* memory, const Place& outer,
                    const Value* owner);
  bool store_array(const Type& type, Value value, std::byte* memory, const Place& place,
                   const Value* owner);
  bool store_items(const Type& element, Value list, Elements room, const Place& place,
                   const Value* owner);
  bool copy_values(Value source, const Type& type, Elements from, std::byte* to,
                   const Value* owner);

  // rules/pointers.hpp: what a pointer that the script supplies leads to.
  bool view_text(const Type& type, Value value, const Place& place, Elements& text);
  bool view_buffer(const Type& type, Value value, const Place& place, Elements& elements);
  Made as_buffer(const Type& type, Value value, const Place& place);
  Made as_target(const Type& type, Value value, const Place& place);
  Made hold_converted(const Type& type, Value value, const Place& place);
  HandleState* as_handle(const Type& type, Value value, const Place& place);
  Made copy_elements(const Type& element, Elements elements, bool is_terminated);
  bool extent_of(Value backing, Elements& bytes);
  bool store_pointer(const Type& type, Value value, std::byte* memory, const Place& place,
                     Value owner);
  Made back_pointer(const Type& type, Value value, std::byte* memory, const Place& place,
                    Made& stored);
  bool store_c_function(const Type& type, Value value, std::byte* memory);
  Made back_function(const Type& type, Value value, std::byte* memory, const Place& place);

  // rules/bounds.hpp: the counts of pointer fields.
  Int128 capacity(Value owner, const PointerSlot& slot);
  bool shared_count(Value owner, const PointerSlot& slot, Int128 own, const Place& place,
                    Int128& count);
  static void write_bounds(const PointerSlot& slot, Int128 count);
  bool check_bound(Value owner, const Member& member, std::byte* memory, const Integer& wanted,
                   const Place& place);

  // rules/load.hpp: from memory to the host, as copies.
  Made load(const Type& type, const std::byte* memory, const Place& place);
  Made load_scalar(const Type& type, const std::byte* memory, const Place& place);
  Made load_integer(const Type& type, const Integer& integer);
  Made load_slot(const PointerSlot& slot, const Place& place);
  Made load_pointee(const Type& type, std::byte* pointer, std::size_t length, const Place& place);
  Made load_text(const Type& type, Elements text, const Place& place);
  Made load_elements(const Type& element, Elements elements, const Place& place);
  Made load_struct(const Type& type, const std::byte* memory, const Place& place);
  Made load_handle(const Handle& type, std::uintptr_t value, const Place& place);
  Made borrow_handle(const Handle& type, std::uintptr_t value, const Value* lender);
  bool slot_length(const PointerSlot& slot, const Place& place, std::size_t& length);

  // rules/encoded.hpp: values in another runtime's form.
  bool store_encoded(const Type& type, Value value, std::byte* memory, const Place& place);
  Read read_any_text(Value value, const Place& place, std::string_view& text);
  bool store_header_string(const Type& type, std::string_view text, std::byte* memory,
                           const Place& place);
  bool store_box(const Type& type, Value value, std::byte* memory, const Place& place);
  Made load_encoded(const Type& type, const std::byte* memory, const Place& place);
  Made load_string_word(const Type& type, std::uint64_t bits, const Place& place);

  // rules/extras.hpp
  const Type* extra_type(const Plan& plan, Value named, std::size_t position);

  // rules/json.hpp
  bool stringify(Value value, std::string& json, const Place& place);
  Read stringify_scalar(Value value, std::string& json, const Place& place);
  bool stringify_list(Value list, std::size_t count, std::string& json, const Place& place);
  bool stringify_record(Value record, std::string& json, const Place& place);

  // rules/pointees.hpp
  Made copy_pointee(const Type& type, Elements elements, const Place& place);
  bool tie_handle(Value owner, const PointerSlot& slot, const Place& place);
  bool repoint(Value owner, const PointerSlot& slot, const Place& place, PointeeGraph*& graph,
               std::size_t node);
  /// With `is_chosen`, only those of `top`'s own pointers.
  bool copy_pointees(Value top, const Place& place,
                     const FunctionRef<bool(const PointerSlot&)>* is_chosen = nullptr);

  // rules/arguments.hpp
  bool pass(Frame& frame, const Step& step, Value value);
  bool pass_value(Frame& frame, const Step& step, Value value, std::byte* memory,
                  const Place& place);
  bool pass_buffer(const Type& type, Value value, std::byte* memory, Slot& slot,
                   const Place& place);
  bool pass_reference(const Type& type, Value value, std::byte* memory, const Place& place);
  Made pass_converted(const Type& type, Value value, std::byte* memory, Slot& slot,
                      const Place& place);
  bool pass_callback(Frame& frame, const Step& step, Value value, const Place& place);
  bool pass_kept(Frame& frame, const Step& step, Value value, const Place& place);
  Callback* lasting_callback(const Plan& plan, Value function, const Place& place);
  Callback* new_callback(const Plan& plan, Value function, Lifetime lifetime);
  void note_loan(Elements bytes);
  bool copy_from_loans(Frame& frame, Arguments arguments);
  bool use(Value top, const Place& place);
  bool use_one(Value value, const Place& place);

  // rules/calls.hpp
  bool pass_all(Frame& frame, Arguments arguments);
  bool receive_all(Frame& frame, Arguments arguments, std::span<Made> row);
  Made receive(Frame& frame, const Step& step);
  Made receive_owned(Frame& frame, const Step& step, Arguments arguments);
  Made own_handles(Frame& frame, const Step& step);
  Made own_handle(Frame& frame, const Step& step, std::uintptr_t value);
  std::span<Made> make_row(std::size_t count);

  // rules/callbacks.hpp
  Made show_parameter(Frame& frame, const Step& step);
  Made lend(Frame& frame, const Step& step, const Place& place);
  bool take_output(Frame& frame, const Step& step, Value value);
  bool fill_room(Frame& frame, const Step& step, Value value, const Place& place);
  bool give_copy(const Parameter& output, Value value, std::byte* memory, const Place& place);
  bool give_handle(const Parameter& output, Value value, std::byte* memory, const Place& place);

  // rules/objects.hpp
  Object* usable(Value owner, const Place& place);
  bool check_assignable(Value owner, const Type& type, const Place& place);
  bool is_backed(Value owner, const PointerSlot& slot);
  bool prepare_to_replace(Value owner, const PointerSlot& slot, const Place& place);
  Made get(Value owner, const PointerSlot& slot, const Place& place);
  Made get_pointer(Value owner, const PointerSlot& slot, const Place& place);
  bool set(Value owner, const PointerSlot& slot, Value value, const Place& place);
  template <typename Visit>
  auto at_element(Value owner, std::ptrdiff_t index, const Visit& access);

  // rules/unsafe.hpp
  bool address_from(Value value, const Value* offset, const Place& place, std::uintptr_t& address);
  std::byte* memory_from(Value value, const Value* offset, const Type& type, const Place& place);
  bool count_from(Value value, const Type& type, const Place& place, std::size_t& count);

  /// How a handle that C hands over without words of its own is taken.
  enum class Borrowing : std::uint8_t { refused, from_lender, for_callback };

  Host& host_;
  Call& call_;
  Scratch& scratch_;
  Library* library_ = nullptr;            ///< Whose types are being converted.
  const Parameter* parameter_ = nullptr;  ///< That is being passed.
  std::vector<Elements>* loans_ =
      nullptr;                     ///< The bytes lent for this call, if C may point at them.
  const Value* lender_ = nullptr;  ///< Null for `borrowed(forever)`.
  Borrowing borrowing_ = Borrowing::refused;
  std::uint32_t depth_ = 0;
};

}  // namespace isthmus
