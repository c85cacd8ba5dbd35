"""The learner's pages: homework, drills, the assessment test and progress."""
