"""The input door: graphs and tables as people have them, checked and brought to one form."""

from dowhy_falsify.io.column_types import TypedTable, typed_dataset
from dowhy_falsify.io.dummies import exclusive_sets, gather_columns
from dowhy_falsify.io.graph_reader import read_graph
from dowhy_falsify.io.graph_writer import write_graph
from dowhy_falsify.io.matching import Matching, find_column, match_columns
from dowhy_falsify.io.table_reader import read_table

__all__ = [
    "Matching",
    "TypedTable",
    "exclusive_sets",
    "find_column",
    "gather_columns",
    "match_columns",
    "read_graph",
    "read_table",
    "typed_dataset",
    "write_graph",
]
