"""The store, the runners and the budget."""
