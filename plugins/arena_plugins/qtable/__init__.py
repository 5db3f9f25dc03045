"""`q-table`: Q-learning with a row of action values for each observation."""
