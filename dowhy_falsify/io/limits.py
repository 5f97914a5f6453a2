"""Sizes past which input is refused. The docs list them too."""

from dowhy_falsify.errors import GraphError

MAX_NODES = 5_000
MAX_EDGES = 200_000
MAX_NESTING = 50
MAX_GRAPH_BYTES = 50_000_000
MAX_LAG = 400
MAX_LEVELS = 10_000


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GraphError(f"The graph has more than {limit:,} {what}, the limit. Check a smaller part of it.")
