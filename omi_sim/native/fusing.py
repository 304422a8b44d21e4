"""Optimises compiled code again for one use, by inlining its callees and fixing some data.

It starts from the LLVM code that numba has already made, so it takes a fraction of the time of
compiling, and the source is the same by construction. A call or a load that a pattern here fails to
match stays as it is. A callee stays a call if knowing more could let LLVM change its answers.

The result is cached under a hash of all the LLVM code that went into it.
"""

import ctypes
import itertools
import pickle
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from llvmlite import binding

from omi_sim.native import cache
from omi_sim.native.compiling import Compiled
from omi_sim.native.settings import CONTEXT, key_for, our_settings
from omi_sim.version import source_digest

_MOST_LINES = 6000  # in a callee. Inlining a larger one takes long and gains little
# Float operations whose results LLVM may change once it knows more about their inputs.
_LOOSE_FLOATS = re.compile(
    r" (fast|reassoc|contract|arcp|afn|nnan|ninf|nsz|fptosi|fptoui) |call .*(double|float)>? @"
)
_SHIFT = re.compile(r"^  (%\S+) = (shl|[al]shr)(?: nuw| nsw| exact)* i64 (\S+), (%[^\s,]+)", re.M)
# Matches shifts of vectors or of other widths, whose counts `_with_machine_shifts` does not mask.
_OTHER_SHIFT = re.compile(r"= (shl|[al]shr)( nuw| nsw| exact)* (<|i(?!64 ))[^,\n]+, %")
_CALL_BY_ADDRESS = re.compile(r"call i32 (%[^\s(]+)\(((?:ptr [^,()]+, ){3}ptr [^,()]+)\)")
_CALL_OF_A_HELPER = re.compile(r"call i32 @_ZN7omi_sim\w+\(.*\)")
_LOOP_HINTS = re.compile(r", !llvm.loop !\d+")
_ARGUMENTS = "ptr %result, ptr %error, ptr %first, ptr %second"
_libraries: dict[str, Any] = {}  # by name. A process can load each name only once


class Constants(NamedTuple):
    """Constants are words that never change, and they start at `offset` in an entry's record."""

    offset: int
    words: tuple[int, ...]


def _text_of(code: Compiled) -> str:
    """Returns a function's LLVM code as text.

    Cached code has been through bitcode, which changes its text a little. New code takes the same
    trip here, so that both give the same cache key.
    """
    bitcode = code.result.library._get_module_for_linking().as_bitcode()
    return str(binding.parse_bitcode(bitcode))


def can_inline(callee: Compiled) -> bool:
    """Returns whether a callee is small enough to inline, and is sure to give the same answers."""
    text = _text_of(callee)
    is_sure = not (_LOOSE_FLOATS.search(text) or _OTHER_SHIFT.search(text))
    return is_sure and text.count("\n") <= _MOST_LINES


def _with_machine_shifts(text: str) -> str:
    """Masks the count of each shift to six bits, as the processor does.

    Inlining can make a count constant, and for a constant of 64 or more LLVM may give any result.
    """
    counts = (f"%count.{number}" for number in itertools.count())

    def masked(found: re.Match[str]) -> str:
        (result, shift, word, places), count = found.groups(), next(counts)
        return f"  {count} = and i64 {places}, 63\n  {result} = {shift} i64 {word}, {count}"

    return _SHIFT.sub(masked, text)


def _dispatcher(callees: Sequence[Compiled], are_all: bool, name: str) -> str:
    """Returns LLVM code that replaces a call by address with a choice among the callees.

    If `are_all` is true, no other address can occur. The callees' addresses differ from process to
    process, so the code reads them from a table.
    """
    symbols = [f'@"{callee.symbol}"' for callee in callees]
    targets = symbols if are_all else [*symbols, "%address"]
    lines = [
        *(f"declare i32 {symbol}(ptr, ptr, ptr, ptr)" for symbol in symbols),
        f"@{name}.addresses = dso_local global [{len(targets)} x ptr] zeroinitializer",
        f"define internal i32 @dispatch(ptr %address, {_ARGUMENTS}) alwaysinline {{",
        # This makes LLVM finish all stores first, so that the record shows where a bot hangs.
        '  call void asm sideeffect "", "r"(ptr %first) nounwind memory(read)',
    ]
    for n, target in enumerate(targets):
        if n < len(targets) - 1:
            lines += [
                f"  %known{n} = load ptr, ptr getelementptr (ptr, ptr @{name}.addresses, i64 {n})",
                f"  %is{n} = icmp eq ptr %address, %known{n}",
                f"  br i1 %is{n}, label %to{n}, label %after{n}",
                f"to{n}:",
            ]
        call = f"call i32 {target}({_ARGUMENTS}) alwaysinline"
        lines += [f"  %status{n} = {call}", f"  ret i32 %status{n}", f"after{n}:"]
    return "\n".join([*lines, "  unreachable", "}"])


def _linked(text: str, callees: Sequence[Compiled], are_all: bool, name: str) -> Any:
    text = _CALL_BY_ADDRESS.sub(r"call i32 @dispatch(ptr \1, \2)", text)
    text = _CALL_OF_A_HELPER.sub(r"\g<0> alwaysinline", text)  # so that it sees the constants too
    module = binding.parse_assembly(text + _dispatcher(callees, are_all, name))
    for callee in callees:
        module.link_in(binding.parse_assembly(_with_machine_shifts(_text_of(callee))))
    module.get_function(name).linkage = "external"
    for function in module.functions:
        if not (function.is_declaration or function.name == name):
            # LLVM may change an internal function's arguments, and code that is loaded later would
            # still link to it by its name.
            function.name, function.linkage = f"{name}.{function.name}", "internal"
    return module


def _with_constants(text: str, name: str, constants: Constants) -> str:
    """Makes the entry read the constant words from a copy, whose values LLVM then knows."""
    start = text.index(f"@{name}(")
    stop = text.index("\n}\n", start)
    record = re.findall(r"%[^\s,)]+", text[start : text.index("\n", start)])[-1]
    field = re.compile(rf"getelementptr [a-z ]*i8, ptr {re.escape(record)}, i64 (\d+)")

    def moved(found: re.Match[str]) -> str:
        place = int(found[1]) - constants.offset
        is_inside = 0 <= place < 8 * len(constants.words)
        return f"getelementptr i8, ptr @{name}.constants, i64 {place}" if is_inside else found[0]

    return text[:start] + field.sub(moved, text[start:stop]) + text[stop:]


def _simplified(module: Any, codegen: Any) -> str:
    """Inlines what must be inlined, and drops the branches that constants rule out."""
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, codegen._pass_builder())
    return str(module)


def _built(
    name: str, entry: Compiled, callees: Sequence[Compiled], are_all: bool, constants: Constants
) -> Any:
    codegen = CONTEXT.codegen()
    words = ", ".join(f"i64 {word}" for word in constants.words)
    text = _text_of(entry).replace(f"@{entry.symbol}(", f"@{name}(")
    text = _LOOP_HINTS.sub("", text)  # so that a loop whose length becomes known is unrolled
    text += f"\n@{name}.constants = internal constant [{len(constants.words)} x i64] [{words}]\n"
    # The entry is cut down first, so that no callee is inlined into a branch that never runs.
    text = _simplified(binding.parse_assembly(_with_constants(text, name, constants)), codegen)
    text = _simplified(_linked(text, callees, are_all, name), codegen)
    library = codegen.create_library(name)
    library.enable_object_caching()
    # `add_llvm_module` would optimise each function first, which `finalize` does again.
    library._final_module.link_in(binding.parse_assembly(_with_constants(text, name, constants)))
    library.finalize()
    return library


def fuse(entry: Compiled, callees: Sequence[Compiled], are_all: bool, constants: Constants) -> int:
    """Returns the address of a faster form of an entry point.

    The entry must take a record, and call its callees by address with a view.
    """
    codegen = CONTEXT.codegen()
    with our_settings():
        texts = [_text_of(code) for code in (entry, *callees)]
        key = key_for(repr((source_digest(__name__), texts, are_all, constants)))
        name = f"omi_sim_fused_{key}"
        if name not in _libraries:
            if saved := cache.load(key):
                _libraries[name] = codegen.unserialize_library(pickle.loads(saved))
            else:
                _libraries[name] = library = _built(name, entry, callees, are_all, constants)
                cache.save(key, pickle.dumps(library.serialize_using_object_code()))
        table = codegen._engine.get_global_value_address(f"{name}.addresses")
        addresses = (ctypes.c_void_p * len(callees)).from_address(table)
        addresses[:] = [callee.address for callee in callees]
        return int(_libraries[name].get_pointer_to_function(name))
