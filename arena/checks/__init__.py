"""`arena check`: named steps that each look for one kind of trouble."""
