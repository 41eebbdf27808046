"""Readers of reference data, in the formats that its publishers use."""
