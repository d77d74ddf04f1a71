"""The store as the only source of truth, and the per-user index derived from it."""
