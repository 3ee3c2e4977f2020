"""Pure functions from results to text, keyboards and charts."""
