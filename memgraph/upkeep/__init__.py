"""Direct calls beside the two subgraphs: remember, edit, forget, sweep, consolidate and move memories."""
