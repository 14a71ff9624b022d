"""Words to a query: vocabulary, grammar, times, places and refusals."""
