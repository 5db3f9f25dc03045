"""Small pieces that agents of any kind share."""
