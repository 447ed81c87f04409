"""Tests. They mirror the source tree."""
