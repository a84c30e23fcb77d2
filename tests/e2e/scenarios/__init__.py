"""Everyday jobs of real clients, with their expected results.

Each takes a project (a Gateway). test_tools.py runs them through the gateway, and
tests/fixtures/record runs them straight to the engine, which shows that they hold there too.
"""
