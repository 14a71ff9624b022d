"""Finding people and faces in a picture."""
