"""Rating rounds, in which people rate a class's recordings to validate and calibrate the scores."""
