"""What only one source has, and the documented tables as views of the long ones."""
