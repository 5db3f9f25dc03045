"""The small NumPy network that the MLP learners share. Playing one never imports torch."""
