"""The modes of a mixture."""
