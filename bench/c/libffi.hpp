// A build of libffi, loaded by path so that several can be timed in one process.
#pragma once

#include <dlfcn.h>
#include <ffi.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "model/signature.hpp"
#include "support/text.hpp"

namespace isthmus::bench {

/// What it prepares lasts for the process.
class Libffi {
  void* library_;

  template <typename T>
  T* find(const char* symbol) const {
    return reinterpret_cast<T*>(dlsym(library_, symbol));
  }

 public:
  using Handler = void(ffi_cif*, void* result, void** arguments, void*);

  Libffi(std::string title, const char* path)
      : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)), name(std::move(title)) {
    if (library_ == nullptr) throw std::runtime_error(text("cannot load {}", path));
    if (plan_alloc != nullptr) name += ", call plans";
  }

  [[nodiscard]] ffi_cif* prepare(const Signature& signature) const {
    auto* types = new std::vector<ffi_type*>;
    for (const AbiType& parameter : signature.parameters) types->push_back(type_of(parameter));
    auto* cif = new ffi_cif;
    check(prep_cif(cif, FFI_DEFAULT_ABI, static_cast<unsigned>(types->size()),
                   type_of(signature.result.value()), types->data()));
    return cif;
  }

  [[nodiscard]] void* closure(ffi_cif* cif, Handler* handler) const {
    void* code = nullptr;
    auto* made = static_cast<ffi_closure*>(closure_alloc(sizeof(ffi_closure), &code));
    check(prep_closure(made, cif, handler, nullptr, code));
    return code;
  }

  std::string name;
  decltype(ffi_call)* call = find<decltype(ffi_call)>("ffi_call");
  /// Null before libffi had call plans.
  void* (*plan_alloc)(ffi_cif*) = find<void*(ffi_cif*)>("ffi_call_plan_alloc");
  void (*plan_invoke)(void*, void (*)(), void*, void**) =
      find<void(void*, void (*)(), void*, void**)>("ffi_call_plan_invoke");
  decltype(ffi_prep_cif)* prep_cif = find<decltype(ffi_prep_cif)>("ffi_prep_cif");
  decltype(ffi_closure_alloc)* closure_alloc =
      find<decltype(ffi_closure_alloc)>("ffi_closure_alloc");
  decltype(ffi_prep_closure_loc)* prep_closure =
      find<decltype(ffi_prep_closure_loc)>("ffi_prep_closure_loc");

 private:
  static void check(ffi_status status) {
    if (status != FFI_OK) throw std::runtime_error("libffi refused a signature");
  }

  [[nodiscard]] ffi_type* type_of(const AbiType& type) const {
    if (type.structure == nullptr) {
      if (is_real(type.scalar)) {
        return find<ffi_type>(type.scalar == Scalar::f32 ? "ffi_type_float" : "ffi_type_double");
      }
      const char sign = is_signed(type.scalar) ? 's' : 'u';
      return find<ffi_type>(text("ffi_type_{}int{}", sign, 8 * type.size()).c_str());
    }
    auto* members = new std::vector<ffi_type*>;
    for (const Field& field : type.structure->fields)
      members->push_back(type_of({field.type.scalar}));
    members->push_back(nullptr);
    return new ffi_type{.type = FFI_TYPE_STRUCT, .elements = members->data()};
  }
};

}  // namespace isthmus::bench
