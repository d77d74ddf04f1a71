"""Fit memory into agents: middleware, tools and background writes."""
