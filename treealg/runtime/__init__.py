"""What any part of the library may need: errors, configured parts, threads and progress."""
