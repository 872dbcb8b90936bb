"""What several kinds of model are built from."""
