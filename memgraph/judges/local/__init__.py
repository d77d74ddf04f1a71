"""The judge and the embedder that need no key: one small model. See MODEL_CARD.md."""
