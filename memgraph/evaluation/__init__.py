"""Scores a configuration on dialogues. It uses only the public interface."""
