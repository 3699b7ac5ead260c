#include "link/library_file.hpp"

#include <elf.h>

#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include "model/target.hpp"

namespace isthmus {
namespace {

template <typename T>
bool read_at(std::ifstream& stream, std::uint64_t offset, T& value) {
  stream.seekg(static_cast<std::streamoff>(offset));
  return stream.read(reinterpret_cast<char*>(&value), sizeof value).good();
}

std::string machine_name(const Elf64_Ehdr& header) {
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return "a 32-bit CPU";
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) return "a big-endian CPU";
  if (header.e_machine == EM_X86_64) return "x86_64";
  if (header.e_machine == EM_AARCH64) return "aarch64";
  return text("ELF machine {}", header.e_machine);
}

bool holds_every_segment(std::ifstream& stream, const Elf64_Ehdr& header, std::uint64_t size) {
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_at(stream, header.e_phoff + (index * sizeof segment), segment)) return false;
    const bool inside = segment.p_offset <= size && segment.p_filesz <= size - segment.p_offset;
    if (segment.p_type == PT_LOAD && !inside) return false;
  }
  return true;
}

Result<LibraryKind> inspect_elf(std::ifstream& stream, std::uint64_t size) {
  Elf64_Ehdr header{};
  if (!read_at(stream, 0, header)) return fail(ErrorKind::link, "the file is truncated");
  const std::string machine = machine_name(header);
  const std::string ours = Target::host().cpu == Cpu::x86_64 ? "x86_64" : "aarch64";
  if (machine != ours) {
    return fail(ErrorKind::link, "wrong architecture: it is built for {}, and this process is {}",
                machine, ours);
  }
  if (!holds_every_segment(stream, header, size)) {
    return fail(ErrorKind::link, "the file is truncated");
  }
  return LibraryKind::shared;
}

}  // namespace

Result<LibraryKind> inspect_library(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) {
    const auto target = std::filesystem::read_symlink(file, error);
    if (error) return fail(ErrorKind::link, "it is not a regular file");
    return fail(ErrorKind::link, "it is a symbolic link to {}, where there is no file",
                target.native());
  }
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return fail(ErrorKind::link, "{}", std::generic_category().message(errno));

  std::string magic(8, '\0');
  stream.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  if (magic.starts_with(ELFMAG))
    return inspect_elf(stream, std::filesystem::file_size(file, error));
  return magic == "!<arch>\n" || magic == "!<thin>\n" ? LibraryKind::archive : LibraryKind::other;
}

}  // namespace isthmus
