"""Views for the teachers who run a round, and for its raters."""
