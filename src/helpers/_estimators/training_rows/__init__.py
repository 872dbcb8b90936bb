"""What `fit` is told of each row, and which rows are held out together."""
