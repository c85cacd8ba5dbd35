"""Views of the teacher's dashboard."""
