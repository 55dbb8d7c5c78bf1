"""The turn loop: what the model is shown, and what is made of its answer."""
