"""Offline work: read data, check it, fit, calibrate, evaluate and report."""
