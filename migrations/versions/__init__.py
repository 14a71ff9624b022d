"""One file a revision, named by its four-digit number. A released one is never changed."""
