"""What can be settled about a claim without a model. `checker` applies the other modules."""
