"""The recall subgraph: filter_ttl -> rank -> pack_budget. It never calls a chat model."""
