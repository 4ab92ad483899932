"""Numba's compiler, set up for many small functions with short loops."""

import copy
import gc
from typing import Any

from llvmlite import ir
from numba.core import codegen, compiler, compiler_machinery, lowering, typed_passes


class _ShortLoopLower(lowering.Lower):
    """Tells LLVM that loops are short.

    Left alone it takes four vectors at a time and leaves the rest, which is often all, to scalar code.
    """

    def post_lower(self) -> None:
        module, order = self.module, {block: k for k, block in enumerate(self.function.blocks)}
        hints = [
            module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(1)]),
            module.add_metadata(["llvm.loop.vectorize.predicate.enable", ir.IntType(1)(1)]),
            module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
        ]
        for block in self.function.blocks:
            for target in getattr(block.terminator, "operands", ()):
                if isinstance(target, ir.Block) and order[target] <= order[block]:
                    loop = module.add_metadata([self.function.name + target.name])
                    loop.operands = (loop, *hints)  # LLVM knows a loop's node by its reference to itself
                    block.terminator.set_metadata("llvm.loop", loop)
        super().post_lower()


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "edgefit_lowering"
    lowering_class = _ShortLoopLower


class _KernelLibrary(codegen.JITCodeLibrary):
    """Optimised once. Numba's first round is for reference counts, of which kernels have none."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """Code that is only ever linked into a kernel, which optimises and assembles all of it in one go.

    Numba would do both for each function, and again in each of its callers: twice the compile time.
    """

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        """The real one, except that there is no machine code to tell of its Python environment."""
        stand_in = copy.copy(self._codegen)
        stand_in.set_env = lambda name, environment: None
        return stand_in


class Compiler(compiler.CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # the collector would spend an eighth of the time on the compiler's many small objects
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        library = _UnoptimisedLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, name)
            for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
