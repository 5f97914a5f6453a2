"""Random graphs, data and simulated experts, as in Eulig et al. (2025, section 5 and appendix A)."""

from dowhy_falsify.simulate.covariance import from_covariance
from dowhy_falsify.simulate.example import garden_example
from dowhy_falsify.simulate.experts import edge_expert, node_expert, relabelled
from dowhy_falsify.simulate.graphs import random_dag
from dowhy_falsify.simulate.mechanisms import sample_data

__all__ = [
    "edge_expert",
    "from_covariance",
    "garden_example",
    "node_expert",
    "random_dag",
    "relabelled",
    "sample_data",
]
