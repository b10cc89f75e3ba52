"""A policy that exits without an answer, so that its run fails."""
