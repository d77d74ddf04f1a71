"""Judges supply opinions; the nodes hold the policy."""
