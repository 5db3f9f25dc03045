"""Plays the games that a run lacks, here or in workers, and stores them."""
