"""How a table's rows relate: groups, time order, weights and gaps."""
