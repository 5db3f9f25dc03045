"""Decides who plays whom, plays those games here or in workers, and stores them."""
