format: jb-book
root: book/index
parts:
  - caption: The mean
    chapters:
      - file: book/00_introduction
      - file: book/primer_probability
      - file: book/primer_neural_networks
      - file: book/01_conditional_mean
      - file: book/02_inverse_problems
  - caption: Trees
    chapters:
      - file: book/03_regression_trees
      - file: book/04_tree_regressors
  - caption: Mixture density networks
    chapters:
      - file: book/05_mixture_density_networks
      - file: book/06_loss_and_gradient
      - file: book/07_training
      - file: book/08_robot_arm
  - caption: In practice
    chapters:
      - file: book/09_when_training_fails
      - file: book/10_judging_distributions
      - file: book/11_distributional_trees
      - file: book/12_your_data
  - caption: Going further
    chapters:
      - file: book/13_counts_zeros_and_angles
      - file: book/14_decisions
      - file: book/15_sequences_and_images
      - file: book/16_other_ways
      - file: book/17_few_rows
  - caption: The manual
    chapters:
      - file: docs/installing
      - file: book/how_do_i
      - file: docs/your-table
      - file: docs/storing-models
      - file: book/api
      - file: docs/benchmarks
      - file: CHANGELOG
  - caption: Appendices
    chapters:
      - file: book/teachers
      - file: docs/homework
      - file: book/examination
      - file: book/notation
      - file: book/glossary
      - file: book/bibliography
      - file: book/data
