"""Tests that run the program as a user would."""
