"""Repair of a graph: edits are chosen on one part of the rows and confirmed on the rest."""
