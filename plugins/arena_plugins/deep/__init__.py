"""What the learners that use torch share."""
