"""Reads infra/template.yaml and checks it for what an emulator would let through."""
