"""A discrete-event co-simulator for UAV-assisted edge computing."""
