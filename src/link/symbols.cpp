#include "link/symbols.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

#include <algorithm>
#include <string>

#include "link/own_definitions.hpp"

namespace isthmus {
namespace {

class SymbolName {
 public:
  explicit SymbolName(std::string_view symbol) : name_(symbol.substr(0, symbol.find('@'))) {
    // `nm` prints a default version after "@@".
    if (name_.size() < symbol.size()) version_ = symbol.substr(symbol.rfind('@') + 1);
  }

  /// Searches the library behind `handle`, then its dependencies.
  [[nodiscard]] void* address_in(void* handle) const {
    return version_.empty() ? dlsym(handle, name_.c_str())
                            : dlvsym(handle, name_.c_str(), version_.c_str());
  }

  [[nodiscard]] const char* bare() const { return name_.c_str(); }

 private:
  std::string name_;
  std::string version_;
};

const link_map* module_of(void* handle) {
  link_map* module = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&module));
  return module;
}

template <typename Detail>
const Detail* detail_at(const void* address, int request) {
  Dl_info info{};
  void* detail = nullptr;
  dladdr1(address, &info, &detail, request);
  return static_cast<const Detail*>(detail);
}

bool lies_in(void* handle, const void* address) {
  return detail_at<link_map>(address, RTLD_DL_LINKMAP) == module_of(handle);
}

bool is_variable(const void* address) {
  const auto* symbol = detail_at<Elf64_Sym>(address, RTLD_DL_SYMENT);
  return symbol != nullptr && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

/// The first definition that is in one of `libraries` itself, and not in a dependency.
void* direct_definition(std::span<const Linker::Opened> libraries, const SymbolName& name) {
  for (const Linker::Opened& library : libraries) {
    void* address = name.address_in(library.handle);
    if (address != nullptr && lies_in(library.handle, address)) return address;
  }
  return nullptr;
}

/// A library does not always use its own definition. A preloaded allocator replaces the C
/// library's `malloc` and `free`, and a program that refers to a variable holds the live copy.
void* definition_in_use(const SymbolName& name, void* own) {
  void* global = name.address_in(RTLD_DEFAULT);
  if (global == nullptr || global == own) return own;
  if (name.address_in(c_library().handle) == own) return global;
  if (!yields_to_process(name.bare(), own)) return own;
  return is_variable(own) && lies_in(dlopen(nullptr, RTLD_LAZY), global) ? global : own;
}

}  // namespace

const Linker::Opened& c_library() {
  // Never destroyed: finalizers still bind symbols while the process exits.
  static const auto* const library = [] {
    void* handle = dlopen(LIBC_SO, RTLD_NOW);
    return new Linker::Opened{module_of(handle)->l_name, handle};
  }();
  return *library;
}

void* find_symbol(std::span<const Linker::Opened> libraries, std::string_view symbol) {
  if (symbol.find('\0') != std::string_view::npos || symbol.ends_with('@')) return nullptr;
  const SymbolName name(symbol);
  void* first = nullptr;
  for (const Linker::Opened& library : libraries) {
    void* address = name.address_in(library.handle);
    if (address == nullptr) continue;
    if (first == nullptr) first = address;
    // Asking where an address lies is slow, so it is left until two definitions compete.
    if (address == first) continue;
    if (void* direct = direct_definition(libraries, name)) first = direct;
    break;
  }
  return first == nullptr ? nullptr : definition_in_use(name, first);
}

void* find_own_symbol(const Linker::Opened& library, const std::string& symbol) {
  return direct_definition({&library, 1}, SymbolName(symbol));
}

bool is_writable(const void* address) {
  const auto is_protected = [](dl_phdr_info* module, std::size_t /*size*/, void* wanted) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(wanted) - module->dlpi_addr;
    const auto protects = [&](const auto& segment) {
      const bool is_read_only = segment.p_type == PT_GNU_RELRO ||
                                (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0);
      return is_read_only && offset - segment.p_vaddr < segment.p_memsz;
    };
    return std::ranges::any_of(std::span(module->dlpi_phdr, module->dlpi_phnum), protects) ? 1 : 0;
  };
  return dl_iterate_phdr(is_protected, const_cast<void*>(address)) == 0;
}

}  // namespace isthmus
