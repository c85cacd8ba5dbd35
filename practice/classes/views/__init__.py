"""Views for classrooms, their members and self-enrolment."""
