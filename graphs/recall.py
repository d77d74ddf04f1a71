"""messages -> the memory block."""

from graphs.environment import memory

graph = memory.recall_graph
