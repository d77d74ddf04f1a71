"""messages -> decisions."""

from graphs.environment import memory

graph = memory.write_graph
