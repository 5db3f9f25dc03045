"""Compiles a helper only as far as inlining needs, which saves a third of a kernel's compile time.

Numba would optimise each helper and emit its machine code, and then do both again in each caller.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        # Numba compiles a function again for each set of options among its callers, so helpers
        # take the options of kernels. It has noted them by now, and this change is not passed on.
        self.state.flags.no_cpython_wrapper = True
        codegen, name = self.state.targetctx.codegen(), self.state.func_id.func_qualname
        self.state.library = _LinkOnlyLibrary(codegen, name)
        return super().define_pipelines()


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """The kernel is optimised whole, once every helper is linked into it."""

    def _finalize_final_module(self) -> None:
        """Emit only the global variables, which Numba goes on to fill."""
        self._finalized = True
        code = self._get_module_for_linking()  # Kept for callers.
        self._final_module = binding.parse_assembly("")
        self._final_module.link_in(code, preserve=True)  # This drops functions that nothing calls.
        super()._finalize_final_module()
