"""Classrooms, their teachers and memberships, and roster import."""
