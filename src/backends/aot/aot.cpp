#include "backends/aot/aot.hpp"

#include "backends/capabilities.hpp"
#include "backends/sharing.hpp"

// As in stubs.cpp, but among the program's own code, so that its first callbacks map nothing.
// Those pages may be guarded, so on AArch64 too each starts with a landing pad (`hint #34` is `bti
// c`).
asm(R"(
  .pushsection .text.isthmus_linked_stubs, "ax"
  .balign 16
  .globl isthmus_linked_stubs
  .hidden isthmus_linked_stubs
isthmus_linked_stubs:
  .set .Llinked, 0
  .rept 1024
)"
#if defined(__x86_64__)
    R"(
  endbr64
  leaq isthmus_linked_slots + 40 * .Llinked(%rip), %r10
  jmpq *(%r10)
  int3
  int3
)"
#else
    R"(
  hint #34
  adrp x16, isthmus_linked_slots + 40 * .Llinked
  add x16, x16, :lo12:isthmus_linked_slots + 40 * .Llinked
  b .Lenter_slot
)"
#endif
    R"(
  .set .Llinked, .Llinked + 1
  .endr
)"
#if !defined(__x86_64__)
    R"(
.Lenter_slot:
  ldr x17, [x16]
  br x17
)"
#endif
    ".popsection");

extern "C" {
[[gnu::visibility("hidden")]] extern std::byte isthmus_linked_stubs;
[[gnu::visibility("hidden"),
  gnu::used]] constinit std::array<isthmus::Slot, 1024> isthmus_linked_slots{};
}

namespace isthmus {
namespace {

class AotBackend final : public SharingBackend {
 public:
  AotBackend(LinkedCode thunks, LinkedCode callbacks)
      : linked_thunks_(std::move(thunks)), linked_callbacks_(std::move(callbacks)) {}

  [[nodiscard]] std::string_view name() const override { return "aot"; }

  [[nodiscard]] std::span<const Capability> capabilities() const override {
    return aot_capabilities;
  }

 private:
  Result<Thunk> make_thunk(const Placement& placement) override {
    return find(linked_thunks_, placement).map([](const void* code) {
      return Thunk{reinterpret_cast<decltype(Thunk::entry)>(const_cast<void*>(code))};
    });
  }

  Result<Slot> make_entry(const Placement& placement) override {
    return find(linked_callbacks_, placement).map([](const void* code) { return Slot{code}; });
  }

  static Result<const void*> find(const LinkedCode& code, const Placement& placement) {
    if (const auto found = code.find(shape_of(placement)); found != code.end())
      return found->second;
    return fail(ErrorKind::unsupported, "this program was built with no code for its signature");
  }

  LinkedCode linked_thunks_;
  LinkedCode linked_callbacks_;
};

}  // namespace

Backend* new_aot_backend(LinkedCode thunks, LinkedCode callbacks) {
  start_with_linked_stubs(
      {&isthmus_linked_stubs, isthmus_linked_slots.data(), isthmus_linked_slots.size()});
  return new AotBackend(std::move(thunks), std::move(callbacks));
}

}  // namespace isthmus
