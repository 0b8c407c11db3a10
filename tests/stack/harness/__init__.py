"""Runs the deployed stack on MiniStack against the simulator, in simulated time."""
