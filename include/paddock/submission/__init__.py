"""What a user submits: the model of it, the shapes it arrives in, and the names it is given."""
