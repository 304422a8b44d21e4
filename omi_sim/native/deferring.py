"""Makes machine code only for a function whose address is wanted, which halves compile times.

numba optimises every function that it compiles, together with all that the function calls, and
turns the result into machine code. For a helper, that work is wasted: each caller links in the
helper's LLVM code, and does it all again. A kernel may have helpers ten levels deep.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from llvmlite import binding
from numba.core import config, registry
from numba.core.codegen import JITCodeLibrary, RuntimeLinker

_ENVIRONMENT = "_ZN08NumbaEnv"  # how the name of a function's environment variable starts
_deferred: list["_DeferredLibrary"] = []  # of the compilation that is under way


def _variables(library: Any) -> list[str]:
    return [variable.name for variable in library._final_module.global_variables]


def _has_recursive_calls(library: Any) -> bool:
    """Tells whether code has recursive calls that go by addresses, valid in this process alone."""
    return any(name.startswith(RuntimeLinker.PREFIX) for name in _variables(library))


def is_portable(library: Any) -> bool:
    """Tells whether code can be cached, which it cannot if it holds addresses of this process."""
    prefixes = RuntimeLinker.PREFIX, "numba.dynamic.globals"
    return not any(name.startswith(prefixes) for name in _variables(library))


class _DeferredLibrary(JITCodeLibrary):  # type: ignore[misc]
    """This holds one function's LLVM code, and that of its callees, until its address is wanted."""

    _has_machine_code = False

    def finalize(self) -> None:
        self._raise_if_finalized()
        own_code = str(self._final_module)
        self._define_environments(own_code)
        for library in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        if "@NRT_incref(" in own_code:
            self._prune_reference_counts()
        self._finalized = True
        if hasattr(self, "_reload_init"):  # numba 0.62 has none
            self._reload_init.update(*(each._reload_init for each in self._linking_libraries))
        _deferred.append(self)
        if _has_recursive_calls(self) or self._codegen._rtlinker._unresolved:
            # The function that such a call goes to may have been compiled earlier, or come later.
            while _deferred:
                _deferred.pop().make_machine_code()

    def _optimize_functions(self, module: Any) -> None:
        """Only tidies each new function, since it is optimised in full once it has been inlined."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)

    def _prune_reference_counts(self) -> None:
        """Drops needless counting of references to lists and arrays.

        Once the function has been inlined in its caller, numba misses some of these counts.
        """
        passes, builder = self._codegen._module_pass_manager(opt=0, cost="cheap")
        passes.run(self._final_module, builder)

    def _define_environments(self, code: str) -> None:
        """Gives the function's environment variable a place in memory, since numba now sets it.

        That takes milliseconds, so it is left out for the many functions that never read theirs.
        Their code names the variable only once, to define it.
        """
        names = (name for name in _variables(self) if name.startswith(_ENVIRONMENT))
        if lines := [f'@"{x}" = common global ptr null' for x in names if code.count(x) > 1]:
            self._codegen._engine.add_module(binding.parse_assembly("\n".join(lines)))
            self._codegen._engine.finalize_object()

    def make_machine_code(self, vectorise_loops: bool = True) -> None:
        self._ensure_finalized()
        if not self._has_machine_code:
            self._has_machine_code, self._shared_module = True, None
            usual = config.LOOP_VECTORIZE
            config.LOOP_VECTORIZE = usual and vectorise_loops
            try:
                self._optimize_final_module()
            finally:
                config.LOOP_VECTORIZE = usual
            self._final_module.verify()
            self._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> Any:
        """Returns a function's address, and makes machine code only if that function is here.

        numba asks every function for the wrapper that Python would call, and a helper has none.
        """
        self._ensure_finalized()
        with contextlib.suppress(NameError):
            self._final_module.get_function(name)
            self.make_machine_code()
        return super().get_pointer_to_function(name)


def deferred_library(name: str, bitcode: bytes) -> Any:
    """Returns a library for other code to link in, from the LLVM code of a finished one."""
    library = _DeferredLibrary(registry.cpu_target.target_context.codegen(), name)
    library._final_module = library._shared_module = binding.parse_bitcode(bitcode)
    library._finalized = True
    return library


@contextlib.contextmanager
def deferring_helpers() -> Iterator[None]:
    """Has numba defer machine code. The caller must hold the compiler's lock."""
    codegen = registry.cpu_target.target_context.codegen()

    def set_environment(name: str, environment: object) -> None:
        """Skips a variable that was given no place, since numba would write to address 0."""
        if codegen._engine.get_global_value_address(name):
            type(codegen).set_env(codegen, name, environment)

    before = codegen._library_class, codegen.set_env
    codegen._library_class, codegen.set_env = _DeferredLibrary, set_environment
    try:
        yield
    finally:
        codegen._library_class, codegen.set_env = before
        if codegen._library_class is not _DeferredLibrary:
            _deferred.clear()
