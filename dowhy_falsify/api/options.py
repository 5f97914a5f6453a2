"""The options that the public functions share: each is declared, documented and checked once.

Those on reading the input are declared where it is read, in ``io/``.
"""

import inspect
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from dowhy.gcm import config

from dowhy_falsify.errors import InputError
from dowhy_falsify.independence import Split, TestChoice
from dowhy_falsify.io.problem import ProblemOptions
from dowhy_falsify.io.table import TableOptions

Names: TypeAlias = Hashable | Iterable[Hashable]
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(kw_only=True)
class Options(TableOptions):
    """How to test.

    Parameters
    ----------
    test : {"auto", "partial_correlation", "fisher", "kci", "gcm"} or callable
        The independence test. A function ``(X, Y, Z) -> p`` gets ``Z=None`` where nothing is conditioned on.
    min_strength : float
        A weaker dependence is negligible: it is listed, but establishes nothing.
    random_state : int or numpy.random.Generator
        Seeds everything that is drawn at random.
    n_jobs : int, optional
        The number of workers, which never changes the result. By default ``dowhy.gcm.config`` decides.
    show_progress_bar : bool, optional
        By default a bar appears after a second in a terminal or a notebook, unless ``dowhy.gcm.config``
        turns bars off.
    """

    test: TestChoice | Split = "auto"
    min_strength: float = 0.05
    random_state: Any = 0
    n_jobs: Any = None
    show_progress_bar: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.min_strength, Real) or not 0 <= float(self.min_strength) < 1:
            raise InputError(
                f"min_strength must be a number from 0 up to 1, such as 0.05; got {self.min_strength!r}."
            )
        if self.test == "fisher":  # as published, it takes the rows as independent unless told otherwise
            self.cluster, self.time = (None if own == "auto" else own for own in (self.cluster, self.time))
        self.random_state = _checked_seed(self.random_state)
        self.n_jobs = config.default_n_jobs if self.n_jobs is None else self.n_jobs
        if not is_integer(self.n_jobs) or self.n_jobs == 0:
            raise InputError(
                f"n_jobs must be a number of workers, or -1 for one per core; got {self.n_jobs!r}."
            )
        if self.show_progress_bar is None and not config.show_progress_bars:
            self.show_progress_bar = False


@dataclass(kw_only=True)
class GraphOptions(Options, ProblemOptions):
    """Those of the functions that take a graph."""


def takes(kind: type[Options]) -> Callable[[F], F]:
    """Show a function's ``**options`` one by one, in its signature and at the end of its parameters."""

    def spelled_out(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        shared = [
            inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
            for option in fields(kind)
            if option.name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
        text = "\n".join(filter(None, map(_entries, kind.__mro__)))
        function.__doc__ = (inspect.getdoc(function) or "").replace("\n\nReturns\n", f"\n{text}\n\nReturns\n")
        return function

    return spelled_out


def _entries(kind: type) -> str:
    return (inspect.getdoc(kind) or "").partition("-" * 10)[2].strip()


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def checked_level(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be a number between 0 and 1, such as 0.05; got {value!r}.")
    return float(value)


def checked_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def _checked_seed(random_state: Any) -> int:
    """One integer from which all randomness follows. None draws a fresh one, not from the global state."""
    if is_integer(random_state) and random_state >= 0:
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        generator = np.random.default_rng() if random_state is None else random_state
        return int.from_bytes(generator.bytes(4))
    raise InputError(f"random_state must be an integer from 0 up, a Generator or None; got {random_state!r}.")
