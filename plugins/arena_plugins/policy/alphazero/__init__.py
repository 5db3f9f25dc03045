"""`alphazero`: a policy and value network learns from the searches that it guides."""
