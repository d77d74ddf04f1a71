from memgraph.session import Setup
from memgraph.state import Graph, WriteInput, WriteOutput, chain
from memgraph.write.check_novelty import check_novelty
from memgraph.write.increment_and_distill import increment_and_distill
from memgraph.write.score_importance import score_importance

NODES = (score_importance, check_novelty, increment_and_distill)


def build(setup: Setup) -> Graph:
    return chain("write", [setup.node(node) for node in NODES], WriteInput, WriteOutput)
