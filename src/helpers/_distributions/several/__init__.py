"""What is asked of several targets: marginals and conditionals."""
