"""The write subgraph: score_importance -> check_novelty -> increment_and_distill."""
