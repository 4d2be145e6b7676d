"""What jobs do besides moving rows: mail, programs, file transfers and requests."""
