"""Pick the few labels to show for each request, and learn from clicks on those alone."""
