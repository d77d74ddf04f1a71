from memgraph.recall.filter_ttl import filter_ttl
from memgraph.recall.pack_budget import pack_budget
from memgraph.recall.rank import rank
from memgraph.session import Setup
from memgraph.state import Graph, RecallInput, RecallOutput, chain

NODES = (filter_ttl, rank, pack_budget)


def build(setup: Setup) -> Graph:
    return chain("recall", [setup.node(node) for node in NODES], RecallInput, RecallOutput)
