"""Reading scenario files, replaying them and reporting on them."""
