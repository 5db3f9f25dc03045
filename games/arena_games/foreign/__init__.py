"""What the bridges to other libraries' games share."""
