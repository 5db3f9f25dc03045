"""Runs Kaggle ConnectX submissions unchanged."""
