"""The thin modules that langgraph.json serves."""
