"""What a component is, what it is given, and where each type is found."""
