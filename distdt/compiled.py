"""How distdt compiles with Numba: kernels release the GIL and are cached by content.

A *kernel* may be called from Python. A *subroutine* may be called only from compiled code, which
makes it much quicker to compile.

Numba's own cache is tied to a file's path and misses edits to a callee in another file. Every Ray
job unpacks the package to a new path, so ours is keyed by source text instead.
"""

import functools
import hashlib
import logging
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba.core import caching, cgutils
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import intrinsic

from distdt import interrupts
from distdt.errors import InputError

if numba.config.DISABLE_JIT:
    raise InputError("distdt's kernels run only when compiled. Unset NUMBA_DISABLE_JIT.")

Function = TypeVar("Function", bound=Callable[..., Any])

_CHECKSUM_BYTES = 32

# Widens an integer in compiled code, where it is the same type as `int`; this tells mypy so.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, allocates: bool = True, inline: bool = False, fastmath: bool | set[str] = False
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None,
    /,
    *,
    allocates: bool = True,
    inline: bool = False,
    fastmath: bool | set[str] = False,
) -> Any:
    """Compile a function on first call.

    `allocates=False` drops reference counting, which otherwise dominates short calls with array
    arguments. Such a kernel may neither create nor return an array.
    """

    def decorate(function: Any) -> Any:
        dispatcher = _jit(function, _nrt=allocates, forceinline=inline, fastmath=fastmath)
        dispatcher._cache = _ContentCache(function)
        return dispatcher

    return decorate if function is None else decorate(function)


@overload
def subroutine(function: Function, /) -> Function: ...
@overload
def subroutine(*, inline: bool = False) -> Callable[[Function], Function]: ...
def subroutine(function: Any = None, /, *, inline: bool = False) -> Any:
    """Compile a function that allocates nothing and that Python never calls."""
    decorate = functools.partial(_jit, _nrt=False, forceinline=inline, no_cpython_wrapper=True)
    return decorate if function is None else decorate(function)


def pasted(function: Function) -> Function:
    """Compile a function only as a part of its one caller.

    Numba optimises a subroutine anew with each caller above it, which for a large one is slow.
    """
    return _jit(function, inline="always")


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Ray's arrays are read-only, and Numba compiles those separately."""
    view = array.view()
    view.setflags(write=False)
    return view


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in an integer, as int64. For compiled code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, numba.int64)

    return numba.int64(word), generate


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """The place of an integer's lowest set bit, as int64. For compiled code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero_is_undefined = context.get_constant(numba.boolean, False)
        zeros = builder.cttz(arguments[0], zero_is_undefined)
        return context.cast(builder, zeros, word, numba.int64)

    return numba.int64(word), generate


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to load `array.flat[place]` into the cache. Any place is safe. For compiled code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return numba.void(array, numba.int64), generate


@intrinsic
def poll_interrupt(_: Any) -> Any:
    """`interrupts.check_interrupt` for compiled code. It takes the GIL, so call it seldom."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        module = python.import_module(
            context.insert_const_string(builder.module, interrupts.__name__)
        )
        result = cgutils.alloca_once_value(builder, module)
        with builder.if_then(cgutils.is_not_null(builder, module)):
            builder.store(python.call_method(module, "check_interrupt"), result)
            python.decref(module)
        has_raised = cgutils.is_null(builder, builder.load(result))
        python.decref(builder.load(result))
        python.gil_release(gil)
        with builder.if_then(has_raised, likely=False):
            context.call_conv.return_exc(builder)

    return numba.void(), generate


def _jit(function: Any, **options: Any) -> Any:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    # Left alone, Numba compiles a callee once more for each constant that is passed to it.
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, keywords: typed(
        tuple(map(numba.types.unliteral, types)), keywords
    )
    return dispatcher


@functools.cache
def _source_digest(module_name: str) -> str:
    """A hash of a module, its constants, and the modules whose compiled code it can call."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for name, value in vars(module).items():
        if isinstance(value, numba.core.dispatcher.Dispatcher | numba.core.extending._Intrinsic):
            if value.__module__ != module_name:
                digest.update(_source_digest(value.__module__).encode())
        elif hasattr(value, "_fields"):  # Numba tells named tuples apart only by their types
            digest.update(repr(value._fields).encode())
        elif name.isupper() and isinstance(value, int | float | np.generic):
            digest.update(repr(value).encode())
    return digest.hexdigest()[:16]


class _ContentLocator(caching._CacheLocator):
    def __init__(self, function: Any) -> None:
        self._module = function.__module__
        self._digest = _source_digest(self._module)

    @classmethod
    def from_function(cls, function: Any, _: str) -> "_ContentLocator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(_cache_folder() / f"{self._module}-{self._digest}")

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return numba.__version__ + ("-boundscheck" if numba.config.BOUNDSCHECK else "")


class _ContentCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = (_ContentLocator,)


class _CheckedFiles:
    """A file for each signature, under a checksum: damaged machine code would crash the process."""

    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(pickled) if checksum == hashlib.sha256(pickled).digest() else None

    def save(self, key: Any, compiled: Any) -> None:
        pickled, path = dumps(compiled), self._path(key)
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            draft.write_bytes(hashlib.sha256(pickled).digest() + pickled)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        # A type's `name` says all of it, where its repr may leave out a field.
        signature, *machine_and_code = key
        text = repr([[kind.name for kind in signature], machine_and_code])
        return Path(f"{self._stem}.{hashlib.sha256(text.encode()).hexdigest()[:24]}.kernel")


class _ContentCache(caching.FunctionCache):
    _impl_class = _ContentCacheImpl

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path, self._impl.filename_base))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, which takes 0.4 s and is not needed to load.
        rtsys.initialize(context)
        compiled = None
        with suppress(OSError):
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # with nowhere to write, the kernel still runs
            super().save_overload(signature, compiled)


@functools.cache
def _cache_folder() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("distdt") / "kernels")


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling kernels for this machine; later runs reuse them.")
