"""Rollouts, the training loop, policies and their cache."""
