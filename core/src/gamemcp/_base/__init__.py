"""What every other part needs: errors, results, events, folders, settings and logging."""
