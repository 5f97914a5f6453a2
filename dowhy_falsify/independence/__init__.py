"""Tests of conditional independence behind one batch interface, and the engine that runs them."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import InputError
from dowhy_falsify.independence.auto import AutoTest
from dowhy_falsify.independence.batch import Batch, IndependenceTest, Outcomes
from dowhy_falsify.independence.callables import SplitTest, UserTest
from dowhy_falsify.independence.engine import Engine
from dowhy_falsify.independence.findings import Findings, holm
from dowhy_falsify.independence.partial_correlation import Fisher, PartialCorrelation

__all__ = ["Batch", "Engine", "Findings", "IndependenceTest", "Outcomes", "TestChoice", "holm", "make_test"]

TestChoice: TypeAlias = str | Callable[..., Any]
"""A test's name, or a function ``(X, Y, Z) -> p``."""


class Split(NamedTuple):
    """DoWhy's two functions. Where one is None, ``otherwise`` serves."""

    pairwise: Callable[..., Any] | None
    conditional: Callable[..., Any] | None
    otherwise: TestChoice


def make_test(choice: TestChoice | Split, data: Dataset, seed: int) -> IndependenceTest:
    """Bind the chosen test to a table."""
    if callable(choice):
        return UserTest(data, seed, choice)
    match choice:
        case Split(pairwise, conditional, otherwise):
            return SplitTest(
                UserTest(data, seed, pairwise, pairwise=True)
                if pairwise
                else make_test(otherwise, data, seed),
                make_test(conditional or otherwise, data, seed),
            )
        case "auto":
            return AutoTest(data, seed)
        case "partial_correlation":
            return PartialCorrelation(data, seed)
        case "fisher":
            return Fisher(data, seed)
        case "kci" | "gcm":
            from dowhy_falsify.independence import dowhy_tests  # workers of our own tests do without DoWhy

            return (dowhy_tests.Kci if choice == "kci" else dowhy_tests.Gcm)(data, seed)
    raise InputError(
        'test must be "auto", "partial_correlation", "fisher", "kci", "gcm" or a function (X, Y, Z) -> p; '
        f"got {choice!r}."
    )
