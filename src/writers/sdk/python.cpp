// A Python package: a module that holds the library's own functions, and stubs that describe them.
#include <algorithm>

#include "support/json.hpp"
#include "support/python_names.hpp"
#include "writers/sdk/surface.hpp"
#include "writers/sdk/type_speller.hpp"

namespace isthmus::sdk {
namespace {

using python::python_name;

/// The standard library comes before an installed package.
constexpr std::string_view python_modules =
    "abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit "
    "audioop base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd "
    "code codecs codeop collections colorsys compileall compression concurrent configparser "
    "contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal "
    "difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl "
    "filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext "
    "glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp importlib "
    "inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox "
    "mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis "
    "nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb "
    "pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile "
    "pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline "
    "reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal "
    "site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants "
    "sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys "
    "sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time "
    "timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo "
    "types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser "
    "winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";

constexpr std::string_view python_loader = R"(# {notice}
"""The native library {name}. Its types are in __init__.pyi."""


def __load__() -> None:
    import os
    import platform
    import sys

    try:
        import isthmus
    except ModuleNotFoundError as error:
        raise ImportError("{name} {advice}") from error

    cpu = platform.machine().lower()
    cpu = {{"amd64": "x86_64", "arm64": "aarch64"}}.get(cpu, cpu)
    system = {{"darwin": "macos", "win32": "windows"}}.get(sys.platform, sys.platform)
    target = f"{{cpu}}-{{system}}"
    folder = os.path.join(os.path.dirname(os.path.realpath(__file__)), "native", target)
    if not os.path.isdir(folder):
        raise isthmus.LinkError(f"{name} is packaged for {targets}, and not for {{target}}")
    library = isthmus.load(os.path.join(folder, "manifest.json"))

    module = sys.modules[__name__]
    module.__class__ = type(library)  # It holds the variables.
    own = {{"__name__", "__doc__", "__package__", "__loader__", "__spec__"}}
    vars(module).update({{key: value for key, value in vars(library).items() if key not in own}})


__load__()
del __load__
)";

constexpr std::string_view python_project = R"(# {notice}
[build-system]
requires = ["flit_core>=3.4"]
build-backend = "platform_wheel"
backend-path = ["build-backend"]

[project]
name = "{name}"
version = "{version}"
description = "The native library {name}, called through Isthmus"
requires-python = ">=3.11"
# It needs Isthmus, which is not listed here: pip would take someone else's package of that name.
dependencies = []

[tool.flit.sdist]
include = ["build-backend/*.py"]
)";

constexpr std::string_view python_backend = R"py(# {notice}
"""Builds with flit, which tags every wheel `any`, and retags one that holds native libraries."""

import base64
import hashlib
import re
import zipfile
from pathlib import Path

from flit_core import buildapi
from flit_core.buildapi import build_editable as build_editable
from flit_core.buildapi import build_sdist as build_sdist

PLATFORMS = {{
    "x86_64-linux": "linux_x86_64",
    "aarch64-linux": "linux_aarch64",
    "x86_64-macos": "macosx_10_9_x86_64",
    "aarch64-macos": "macosx_11_0_arm64",
    "x86_64-windows": "win_amd64",
    "aarch64-windows": "win_arm64",
}}


def retag(contents: dict[str, bytes], platforms: list[str]) -> None:
    record = next(name for name in contents if name.endswith(".dist-info/RECORD"))
    wheel = record.removesuffix("RECORD") + "WHEEL"
    tags = "".join(f"Tag: py3-none-{{each}}\n" for each in platforms)
    text = re.sub(r"Tag: .*\n", tags, contents[wheel].decode())
    contents[wheel] = text.replace("Purelib: true", "Purelib: false").encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents[wheel]).digest()).rstrip(b"=")
    entry = f"{{wheel}},sha256={{digest.decode()}},{{len(contents[wheel])}}"
    listed = re.sub(re.escape(wheel) + r",[^\r\n]*", entry, contents[record].decode())
    contents[record] = listed.encode()


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    pure = Path(wheel_directory, buildapi.build_wheel(wheel_directory, config_settings))
    if all(file.name == "manifest.json" for file in Path("{name}/native").glob("*/*")):
        return pure.name
    platforms = sorted(PLATFORMS[target] for target in "{targets}".split(", "))
    with zipfile.ZipFile(pure) as archive:
        entries = archive.infolist()
        contents = {{entry.filename: archive.read(entry) for entry in entries}}
    retag(contents, platforms)
    tagged = pure.with_name(pure.name.removesuffix("any.whl") + ".".join(platforms) + ".whl")
    with zipfile.ZipFile(tagged, "w") as archive:
        for entry in entries:
            archive.writestr(entry, contents[entry.filename])
    pure.unlink()
    return tagged.name
)py";

std::string docstring(std::string_view comment, std::string_view indent) {
  std::vector<std::string> lines = comment_lines(comment);
  for (std::string& line : lines) {
    line = replace_all(replace_all(line, "\\", "\\\\"), "\"", "\\\"");
    if (&line != lines.data() && !line.empty()) line.insert(0, indent);
  }
  if (lines.size() > 1) lines.emplace_back(indent);
  return lines.empty() ? "" : text("{}\"\"\"{}\"\"\"\n", indent, join(lines, "\n"));
}

/// In a class, a name hides the module's, and in the module a built-in one. So whatever the stub
/// refers to has a name that no declaration, field or method has.
class PythonStub final : TypeSpeller {
 public:
  explicit PythonStub(const Sdk& sdk) : surface_(sdk) {
    reserve_declared_names();
    name_classes();
    const std::string bytes = builtin("bytes");
    const std::string pointer = engine("Ptr");
    words = {.anything = imported("typing", "Any"),
             .passed_null = "None",
             .received_null = "None",
             .boolean = builtin("bool"),
             .passed_integer = imported("typing", "SupportsIndex"),
             .passed_real = builtin("float"),
             .received_real = builtin("float"),
             .passed_text = text("{} | {} | {}[{}]", builtin("str"), bytes,
                                 imported("os", "PathLike"), imported("typing", "Any")),
             .received_text = builtin("str"),
             .received_bytes = bytes,
             .pointer = pointer,
             .any_address = text("{} | {} | {}", pointer, engine("Handle"), readable()),
             .json = builtin("object"),
             .rest = "*extras: " + imported("typing", "Any")};
  }

  std::string write() {
    for (const Class& each : surface_.classes) write_class(each);
    write_types();
    Scope module;
    for (const Method* method : surface_.functions) write_function(*method, module, "");
    for (const Constant& constant : surface_.manifest.constants)
      write_attribute(constant.public_name, final_of(read(constant)), constant.doc, module);
    for (const Variable& variable : surface_.manifest.variables) {
      write_attribute(variable.public_name,
                      is_assignable(variable) ? read(variable) : final_of(read(variable)),
                      variable.doc, module);
    }
    write_unsafe_functions();
    return text("# {}\n{}\n{}{}", generated_notice, imports_.text(), aliases_.text(), body_.text());
  }

 private:
  struct Scope {
    std::string indent;
    NamePool names;
  };

  void reserve_declared_names() {
    const auto reserve = [&](const std::string& name) { names_.reserve(python_name(name)); };
    for (const Class& each : surface_.classes) {
      for (const Member& member : each.members) reserve(member.field->name);
      for (const Method* method : each.methods) reserve(std::string(method->member_name()));
    }
    const Manifest& manifest = surface_.manifest;
    for (const Method& method : manifest.methods) reserve(method.public_name);
    for (const Constant& constant : manifest.constants) reserve(constant.public_name);
    for (const Variable& variable : manifest.variables) reserve(variable.public_name);
    for (const Alias& alias : manifest.aliases) reserve(alias.public_name);
    for (const Enum& enumeration : manifest.enums) reserve(enumeration.public_name);
    for (const Status& status : manifest.statuses) reserve(status.public_name);
  }

  void name_classes() {
    for (const Class& each : surface_.classes) {
      const std::string name = python_name(each.declaration->public_name);
      if (surface_.shows(*each.declaration) && is_plain_name(name) && !names_.has(name))
        class_names[each.declaration] = name;
      if (each.declaration->manifest == &surface_.manifest) names_.reserve(name);
    }
    for (const Class& each : surface_.classes) {
      const std::string& name = each.declaration->public_name;
      if (!class_names.contains(each.declaration))
        class_names[each.declaration] = private_name(name);
      if (!each.is_handle()) record_names[each.declaration] = private_name(name + "Fields");
    }
  }

  /// With one underscore, since a class would mangle two.
  std::string private_name(std::string_view name) {
    const std::string plain = plain_name(name);
    return names_.take(text("_{}{}", plain.starts_with('_') ? "x" : "", plain));
  }

  std::string imported(const std::string& module, const std::string& name) {
    const auto [entry, is_new] = imported_.try_emplace(module + "." + name);
    if (!is_new) return entry->second;
    entry->second = names_.has(name) ? private_name(name) : names_.take(name);
    if (entry->second != name) {
      imports_.line("from {} import {} as {}", module, name, entry->second);
    } else if (module != "builtins") {
      imports_.line("from {} import {}", module, name);
    }
    return entry->second;
  }

  std::string builtin(const std::string& name) { return imported("builtins", name); }
  std::string engine(const std::string& name) { return imported("isthmus", name); }
  std::string final_of(const std::string& type) {
    return text("{}[{}]", imported("typing", "Final"), type);
  }
  std::string readable() { return imported("_typeshed", "ReadableBuffer"); }

  /// NumPy's stubs have the buffer protocol only from Python 3.12 on, and it admits `bytes`.
  std::string numpy_array() {
    if (!numpy_array_.empty()) return numpy_array_;
    numpy_array_ = private_name("Array");
    aliases_.line("class {}({}):\n    @{}\n    def __array_interface__(self) -> {}: ...\n",
                  numpy_array_, imported("typing", "Protocol"), builtin("property"),
                  words.anything);
    return numpy_array_;
  }

  std::string received_integer(const Type& /*type*/) override { return builtin("int"); }
  std::string buffer_of(const std::string& /*element*/) override { return engine("Buffer"); }

  std::string list_of(const std::string& element, bool is_passed) override {
    return text("{}[{}]", is_passed ? imported("collections.abc", "Sequence") : builtin("list"),
                element);
  }

  std::string memory_of(const Type& element, bool is_written) override {
    if (element.kind != TypeKind::scalar) return numpy_array();
    if (element.is_byte() && !is_written) return text("{} | {}", readable(), numpy_array());
    const std::string bytes =
        element.is_byte() ? text("{} | {} | ", builtin("bytearray"), imported("mmap", "mmap")) : "";
    return text("{0}{1}[{2}] | {3}[{2}] | {4}", bytes, builtin("memoryview"), words.anything,
                imported("array", "array"), numpy_array());
  }

  std::string function_of(const Callable& callable, bool is_callback) override {
    std::vector<std::string> types;
    types.reserve(callable.arguments.size());
    for (const auto& argument : callable.arguments) types.push_back(argument.type);
    return text("{}[[{}], {}]", imported("collections.abc", "Callable"), join(types, ", "),
                is_callback && callable.results.empty() ? builtin("object") : result_of(callable));
  }

  std::string abbreviate(const std::string& type) override { return alias_of("Function", type); }

  std::string alias_of(std::string_view wanted, const std::string& type) {
    std::string name = private_name(wanted);
    aliases_.line("{}: {} = {}", name, imported("typing", "TypeAlias"), type);
    return name;
  }

  std::string result_of(const Callable& callable) {
    if (callable.results.size() <= 1)
      return callable.results.empty() ? "None" : callable.results[0];
    return text("{}[{}]", builtin("tuple"), join(callable.results, ", "));
  }

  /// Empty for one that only `getattr` reaches.
  std::string claim(const std::string& declared, Scope& scope) {
    const std::string name = python_name(declared);
    if (is_plain_name(name) && !scope.names.has(name)) return scope.names.take(name);
    body_.line("{}# {} cannot be spelled here; use getattr.", scope.indent, quote_json(declared));
    return "";
  }

  /// One that cannot go by its name, and so those before it, go by position only.
  static std::string parameter_list(const Callable& callable, std::string_view receiver,
                                    std::string_view default_value = "") {
    NamePool names(callable.rest.empty() ? "" : "extras");
    std::vector<std::string> parameters;
    std::size_t positional = 0;
    for (const auto& [declared, type] : callable.arguments) {
      const std::string wanted = python_name(declared);
      const std::string name = names.take(wanted);
      parameters.push_back(text("{}: {}{}", name, type, default_value));
      if (name != wanted || declared == "_" || name.starts_with("__"))
        positional = parameters.size();
    }
    if (positional > 0)
      parameters.insert(parameters.begin() + static_cast<std::ptrdiff_t>(positional), "/");
    if (!callable.rest.empty()) parameters.push_back(callable.rest);
    if (!receiver.empty()) parameters.insert(parameters.begin(), names.take(receiver));
    return join(parameters, ", ");
  }

  void write_function(const Method& method, Scope& scope, std::string_view receiver) {
    const std::string name =
        claim(receiver.empty() ? method.public_name : std::string(method.member_name()), scope);
    if (name.empty()) return;
    Callable callable = called(method);
    if (!receiver.empty()) callable.arguments.erase(callable.arguments.begin());
    if (receiver.empty() && !scope.indent.empty())
      body_.line("{}@{}", scope.indent, builtin("staticmethod"));
    body_.line("{}def {}({}) -> {}:\n{}", scope.indent, name, parameter_list(callable, receiver),
               result_of(callable), docstring(documentation_of(method), scope.indent + "    "));
  }

  void write_attribute(const std::string& declared, const std::string& type, std::string_view doc,
                       Scope& scope) {
    if (const std::string name = claim(declared, scope); !name.empty())
      body_.add(text("{}{}: {}\n{}", scope.indent, name, type, docstring(doc, scope.indent)));
  }

  void write_field(const Member& member, Scope& scope) {
    const Field& field = *member.field;
    const std::string name = claim(field.name, scope);
    if (name.empty()) return;
    body_.add(text("    @{}\n    def {}(self) -> {}:{}", builtin("property"), name, read(member),
                   field.doc.empty() ? " ...\n" : "\n" + docstring(field.doc, "        ")));
    if (field.is_const) return;
    body_.line("    @{0}.setter\n    def {0}(self, value: {1}) -> None: ...", name,
               passed(field.type));
  }

  void write_constructors(const Class& each) {
    Callable fields;
    std::vector<std::string> entries;
    for (const Member& member : each.members) {
      const Field& field = *member.field;
      fields.arguments.push_back({field.name, passed(field.type)});
      entries.push_back(text("{}: {}", quote_json(field.name), fields.arguments.back().type));
    }
    const std::string& record = record_names.at(each.declaration);
    aliases_.line("{0} = {1}(\"{0}\", {{{2}}}, total=False)", record,
                  imported("typing", "TypedDict"), join(entries, ", "));
    for (const std::string& parameters : {text("self, fields: {}, /", passed(*each.type)),
                                          parameter_list(fields, "self", " = ...")}) {
      body_.line("    @{}\n    def __init__({}) -> None: ...", imported("typing", "overload"),
                 parameters);
    }
  }

  void write_class(const Class& each) {
    body_.add(text("\n@{}\nclass {}({}):\n{}", imported("typing", "final"),
                   class_names.at(each.declaration), engine(each.is_handle() ? "Handle" : "Struct"),
                   docstring(each.declaration->doc, "    ")));
    Scope scope{"    ", NamePool(each.is_handle() ? "close closed" : "")};
    if (each.is_handle()) {
      body_.line("    def __init__(self, only_the_library_makes_one: {}, /) -> None: ...",
                 imported("typing", "Never"));
    } else {
      write_constructors(each);
    }
    for (const Member& member : each.members) write_field(member, scope);
    for (const Method* method : each.methods) write_function(*method, scope, "self");
  }

  /// What follows a type's name and a colon, wherever it is an attribute.
  std::string annotation_of(const NamedType& named) {
    const std::string& name = named.declaration->public_name;
    if (const Declaration* made = class_of(*named.type)) {
      return text("{} = {}", imported("typing", "TypeAlias"), alias_of(name, class_names.at(made)));
    }
    const std::string own_class = private_name(name);
    const Callable convert = converter(*named.type);
    body_.line("\nclass {}({}):\n    def __call__(self, value: {}, /) -> {}: ...", own_class,
               engine("Type"), convert.arguments[0].type, convert.results[0]);
    Scope scope{"    ", NamePool()};
    for (const Constant* member : enum_members(*named.type))
      write_attribute(member->public_name, final_of(read(*member)), member->doc, scope);
    return final_of(own_class);
  }

  void write_types() {
    std::vector<std::string> annotations;
    Scope module;
    for (const NamedType& named : surface_.manifest.types) {
      const Declaration& declared = *named.declaration;
      annotations.push_back(annotation_of(named));
      const auto own = class_names.find(&declared);
      const bool is_written =
          own != class_names.end() && own->second == python_name(declared.public_name);
      if (!surface_.shows(declared) || is_written) continue;
      body_.add("\n");
      write_attribute(declared.public_name, annotations.back(), declared.doc, module);
    }
    body_.line("\nclass types:\n{}",
               docstring("Every type, even one that a function hides.", "    "));
    Scope scope{"    ", NamePool()};
    for (std::size_t index = 0; const NamedType& named : surface_.manifest.types)
      write_attribute(named.declaration->public_name, annotations[index++], "", scope);
    body_.add("\n");
  }

  void write_unsafe_functions() {
    if (surface_.unsafe_functions.empty()) return;
    body_.line("\nclass unsafe:\n{}", docstring("Nobody has stated their contracts.", "    "));
    Scope scope{"    ", NamePool()};
    for (const Method* method : surface_.unsafe_functions) write_function(*method, scope, "");
  }

  Surface surface_;
  NamePool names_{"types unsafe"};
  std::map<std::string, std::string> imported_;
  std::string numpy_array_;
  Source imports_;
  Source aliases_;
  Source body_;
};

bool is_reserved_in_python(std::string_view module) {
  return python::is_keyword(module) || is_among(module, python_modules);
}

Files write_python(const Sdk& sdk) {
  return {{"pyproject.toml", fill(python_project, sdk)},
          {"build-backend/platform_wheel.py", fill(python_backend, sdk)},
          {sdk.name + "/__init__.py", fill(python_loader, sdk)},
          {sdk.name + "/__init__.pyi", PythonStub(sdk).write()},
          {sdk.name + "/py.typed", ""}};
}

}  // namespace

const Language python_language{"python", is_reserved_in_python, "{name}/native", write_python};

}  // namespace isthmus::sdk
