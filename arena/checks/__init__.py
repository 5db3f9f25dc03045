"""`arena check`, whose steps each look for one kind of trouble, and `arena exam`."""
