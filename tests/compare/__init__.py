"""Shows whether two builds of `usher` do the same in every scenario and seed."""
