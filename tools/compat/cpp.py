"""Lists the C++ SDK's include paths, and the documented declarations that libclang finds there."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clang.cindex import AccessSpecifier, CursorKind, Diagnostic, Index, TranslationUnit, TypeKind

# Everything public in these counts as documented. The rest of the headers is only what they need.
_DOCUMENTED = re.compile(
    r"orrery::(client|rpc|fields::(FromJson|ToJson)|EntityId|LoadScene|LoadedScene|Pose|ReasonOf"
    r"|SceneOptions|Transform)(::.+)?|ORRERY_(ASSIGN_OR_RETURN|RETURN_IF_ERROR)"
)
_CLASSES = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.CLASS_TEMPLATE)
_FUNCTIONS = (
    CursorKind.CONSTRUCTOR,
    CursorKind.CXX_METHOD,
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
)
_NAMES = (CursorKind.ENUM_CONSTANT_DECL, CursorKind.MACRO_DEFINITION, CursorKind.VAR_DECL)


def installed_headers(build: Path) -> set[str]:
    """cmake/Install.cmake writes the list as it installs them."""
    return set((build / "sdk-headers.txt").read_text().split())


def documented_interface(root: Path, build: Path) -> set[str]:
    """What `#include <orrery/sdk.h>` declares."""
    folders = [root, root / "client/sdk", build / "proto/generated"]
    unit = Index.create().parse(
        str(root / "client/sdk/orrery/sdk.h"),
        ["-xc++", "-std=c++20", *(f"-I{folder}" for folder in folders)],
        options=TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
        | TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    errors = [str(found) for found in unit.diagnostics if found.severity >= Diagnostic.Error]
    if errors:
        raise SystemExit("\n".join(errors))
    return set(_declarations(unit.cursor, ""))


def _declarations(scope: Any, prefix: str) -> Iterator[str]:
    fields = 0
    for cursor in scope.get_children():
        name = prefix + cursor.spelling
        if cursor.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED):
            continue
        if cursor.kind == CursorKind.NAMESPACE:
            if name.startswith("orrery") and name != "orrery::v1":
                yield from _declarations(cursor, name + "::")
        elif not _DOCUMENTED.fullmatch(name):
            continue
        elif cursor.kind in (*_CLASSES, CursorKind.ENUM_DECL) and cursor.is_definition():
            yield name
            yield from _declarations(cursor, name + "::")
        elif cursor.kind in _FUNCTIONS:
            yield from _calls(name, cursor)
        elif cursor.kind == CursorKind.FIELD_DECL:
            # Braced initialisers depend on the order of the fields.
            fields += 1
            yield f"{name} is field {fields}: {cursor.type.spelling}"
        elif cursor.kind == CursorKind.TYPE_ALIAS_DECL:
            yield f"{name} = {cursor.underlying_typedef_type.spelling}"
        elif cursor.kind in _NAMES:
            yield name


def _calls(name: str, function: Any) -> Iterator[str]:
    """One line for each number of arguments that the function takes."""
    parameters = [child for child in function.get_children() if child.kind == CursorKind.PARM_DECL]
    required = sum(all(token.spelling != "=" for token in p.get_tokens()) for p in parameters)
    suffix = " const" * function.is_const_method() + " static" * function.is_static_method()
    if function.kind != CursorKind.CONSTRUCTOR:
        # A deduced type is private, and its spelling may hold a line number.
        is_deduced = function.result_type.kind == TypeKind.AUTO
        suffix += f" -> {'auto' if is_deduced else function.result_type.spelling}"
    for count in range(required, len(parameters) + 1):
        yield f"{name}({', '.join(p.type.spelling for p in parameters[:count])}){suffix}"
