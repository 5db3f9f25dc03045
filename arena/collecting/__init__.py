"""`arena collect`: from a course's download to a folder for each entrant."""
