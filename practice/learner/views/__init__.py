"""Views of the learner's pages, one module per URL namespace."""
