"""The copy in memory that a search filters and scores."""
